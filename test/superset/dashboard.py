"""Builds the dashboard through Superset's API, loads it in Chromium, and checks what arrives.

scripts/superset runs this, with the path of the screenshot, once both servers have started.
"""

import json
import math
import os
import shutil
import subprocess
import sys

import requests
from charts import CHARTS, ROWS, SUMMARIES
from requests.adapters import HTTPAdapter, Retry
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

SITE = f"http://{os.environ['SUPERSET_ADDRESS']}"
PATIENCE_S = 300

# Keeps what each chart is sent, under the chart's id.
RECORDER = """
window.answers = {};
const plainFetch = window.fetch;
window.fetch = async (address, request) => {
    const response = await plainFetch(address, request);
    if (String(address).includes('/api/v1/chart/data'))
        window.answers[JSON.parse(request.body).form_data.slice_id] = await response.clone().json();
    return response;
};
"""


class Superset:
    def __init__(self):
        self.session = requests.Session()
        self.session.trust_env = False
        while_starting = Retry(total=None, connect=8, read=0, backoff_factor=0.5)
        self.session.mount(SITE, HTTPAdapter(max_retries=while_starting))
        login = {"username": "admin", "password": os.environ["ADMIN_PASSWORD"], "provider": "db"}
        token = self.call("POST", "security/login", **login)["access_token"]
        self.session.headers["Authorization"] = f"Bearer {token}"
        self.session.headers["X-CSRFToken"] = self.call("GET", "security/csrf_token/")["result"]

    def call(self, method, path, **body):
        address = f"{SITE}/api/v1/{path}"
        response = self.session.request(method, address, json=body or None, timeout=PATIENCE_S)
        if not response.ok:
            sys.exit(f"{method} {path}: {response.text}")
        return response.json()

    def create(self, kind, **body):
        return self.call("POST", f"{kind}/", **body)["id"]


def arrange(ids):
    """The dashboard's tree of rows and charts."""

    def node(kind, name, children=(), **meta):
        return {name: {"type": kind, "id": name, "children": list(children), "meta": meta}}

    rows = [f"ROW-{number}" for number in range(len(ROWS))]
    tree = node("ROOT", "ROOT_ID", ["GRID_ID"]) | node("GRID", "GRID_ID", rows)
    for row, (height, *charts) in zip(rows, ROWS, strict=True):
        names = [f"CHART-{ids[chart.title]}" for chart in charts]
        tree |= node("ROW", row, names, background="BACKGROUND_TRANSPARENT")
        for name, chart in zip(names, charts, strict=True):
            tree |= node("CHART", name, chartId=ids[chart.title], width=chart.width, height=height)
    return tree | {"DASHBOARD_VERSION_KEY": "v2"}


def build():
    """Returns the dashboard's id, and the charts' by their titles."""
    superset = Superset()
    password, port = os.environ["DASHBOARD_PASSWORD"], os.environ["PGPORT"]
    uri = f"postgresql://dashboard:{password}@127.0.0.1:{port}/postgres"
    database = superset.create("database", database_name="ncdc", sqlalchemy_uri=uri)
    datasets = {
        table: superset.create("dataset", database=database, schema="public", table_name=table)
        for table in sorted({chart.table for chart in CHARTS})
    }
    title = "Ridership and weather (made-up sample)"
    dashboard = superset.create("dashboard", dashboard_title=title, published=True)
    ids = {
        chart.title: superset.create(
            "chart",
            slice_name=chart.title,
            viz_type=chart.settings["viz_type"],
            datasource_type="table",
            datasource_id=datasets[chart.table],
            params=json.dumps(chart.settings | {"datasource": f"{datasets[chart.table]}__table"}),
            dashboards=[dashboard],
        )
        for chart in CHARTS
    }
    superset.call("PUT", f"dashboard/{dashboard}", position_json=json.dumps(arrange(ids)))
    return dashboard, ids


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--hide-scrollbars",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-size=1280,1500",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]:
        options.add_argument(argument)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def load(dashboard, picture):
    """Returns what Superset sent to each chart, by its id as text."""
    with open_browser() as browser:
        wait = WebDriverWait(browser, PATIENCE_S)
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": RECORDER})
        browser.get(f"{SITE}/login/?next=/superset/dashboard/{dashboard}/?standalone=1")
        browser.find_element(By.ID, "username").send_keys("admin")
        browser.find_element(By.ID, "password").send_keys(os.environ["ADMIN_PASSWORD"] + "\n")

        def answers():
            return browser.execute_script("return window.answers") or {}

        def is_still(_):
            """Charts are drawn, and then grow into place."""
            before, is_still.picture = is_still.picture, browser.get_screenshot_as_png()
            spinners = browser.find_elements(By.CLASS_NAME, "loading")
            return before == is_still.picture and not spinners

        is_still.picture = None
        wait.until(lambda _: len(answers()) == len(CHARTS))
        WebDriverWait(browser, PATIENCE_S, poll_frequency=2).until(is_still)
        browser.save_screenshot(picture)
        alerts = [alert.text for alert in browser.find_elements(By.CSS_SELECTOR, "[role=alert]")]
        if any(alerts):
            sys.exit(f"the dashboard shows errors: {alerts}")
        return answers()


def psql(*statements):
    commands = [part for statement in statements for part in ("-c", statement)]
    return subprocess.check_output(["psql", "-XAtq", *commands], text=True).splitlines()


def comparable(cell):
    if cell in (None, ""):
        return math.inf
    try:
        return float(cell)
    except ValueError:
        return cell


def same(a, b):
    return a == b or (isinstance(a, float) and isinstance(b, float) and math.isclose(a, b))


def verdict(chart, answer):
    if "result" not in answer:
        return f"FAILED: {answer}"
    result = answer["result"][0]
    plain = [f"SET ncdc_fdw.{route} = off" for route in ("pushdown", "use_summaries", "use_cache")]
    lines = psql(*plain, chart.check)
    expected = sorted(list(map(comparable, line.split("|"))) for line in lines)
    # The heatmap adds a column of ranks, for its colours.
    names = result["colnames"][: len(expected[0])]
    shown = sorted([comparable(row[name]) for name in names] for row in result["data"])
    if len(shown) != len(expected) or not all(
        len(a) == len(b) and all(map(same, a, b)) for a, b in zip(shown, expected, strict=True)
    ):
        return f"FAILED: it shows {shown[:3]}..., and psql gives {expected[:3]}..."
    if chart.table in SUMMARIES:
        return f"{len(shown)} rows right"
    if not any("Pushed Aggregate" in line for line in psql(f"EXPLAIN {result['query']}")):
        return f"FAILED: right, but not pushed: {result['query']}"
    return f"{len(shown)} rows right, pushed"


def main(picture):
    dashboard, ids = build()
    answers = load(dashboard, picture)
    verdicts = {chart.title: verdict(chart, answers[str(ids[chart.title])]) for chart in CHARTS}
    for title, text in verdicts.items():
        print(f"{title:40} {text}")
    print(f"The screenshot is {picture}")
    return any(text.startswith("FAILED") for text in verdicts.values())


sys.exit(main(sys.argv[1]))
