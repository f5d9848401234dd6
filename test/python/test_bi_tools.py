"""The SQL that BI tools send is wholly pushed, and gives the answers of an ordinary table."""

import subprocess
from datetime import date
from decimal import Decimal
from pathlib import Path
from random import Random

import pytest
from datasets import copy_to_heap, summarize, write_dataset
from plans import foreign_scans, text_rows

ZONES = ["UTC", "America/Denver", "Asia/Kolkata"]
JDBC_DRIVER = Path("/usr/share/java/postgresql.jar")
TOP = Path(__file__).resolve().parents[2]

METABASE = [
    """SELECT DATE_TRUNC('year', "isd"."observed_at") AS "observed_at", MAX("isd"."temp_c") AS "max"
       FROM "isd"
       WHERE ("isd"."observed_at" >= timestamp with time zone '2011-01-01 00:00:00.000-07:00')
         AND ("isd"."observed_at" < timestamp with time zone '2019-01-01 00:00:00.000-07:00')
       GROUP BY DATE_TRUNC('year', "isd"."observed_at")
       ORDER BY DATE_TRUNC('year', "isd"."observed_at") ASC""",
    """SELECT CAST(DATE_TRUNC('month', "isd"."date") AS date) AS "date", AVG("isd"."temp_c")
       FROM "isd"
       WHERE ("isd"."date" >= DATE_TRUNC('year', (NOW() + (INTERVAL '-100 year'))))
         AND ("isd"."date" < DATE_TRUNC('year', NOW()))
       GROUP BY CAST(DATE_TRUNC('month', "isd"."date") AS date)
       ORDER BY CAST(DATE_TRUNC('month', "isd"."date") AS date) ASC""",
    """SELECT CAST(extract(year from "isd"."observed_at") AS integer) AS "year", COUNT(*) AS "count"
       FROM "isd"
       WHERE CAST("isd"."observed_at" AS date) BETWEEN date '2011-11-06' AND date '2012-01-01'
       GROUP BY CAST(extract(year from "isd"."observed_at") AS integer) ORDER BY 1 ASC""",
    """SELECT (CAST(DATE_TRUNC('week', ("isd"."observed_at" + (INTERVAL '1 day'))) AS date)
               + (INTERVAL '-1 day')) AS "observed_at", MIN("isd"."temp_c") AS "min"
       FROM "isd" WHERE ("isd"."station" <> '543210-99999') OR ("isd"."station" IS NULL)
       GROUP BY 1 ORDER BY 1 ASC""",
    """SELECT FLOOR(("isd"."temp_c" / 7.5)) * 7.5 AS "temp_c", COUNT(*) AS "count"
       FROM "isd" WHERE DATE_TRUNC('month', "isd"."observed_at") = '2011-11-01'
       GROUP BY FLOOR(("isd"."temp_c" / 7.5)) * 7.5 ORDER BY 1 ASC""",
    """SELECT "source"."station" AS "station", MAX("source"."temp_c") AS "max"
       FROM (SELECT "isd"."station" AS "station", "isd"."temp_c" AS "temp_c", "isd"."year" AS "year"
             FROM "isd") AS "source"
       WHERE "source"."year" = 2012 GROUP BY "source"."station" ORDER BY 1 ASC LIMIT 1000""",
]

SUPERSET = [
    """SELECT DATE_TRUNC('year', observed_at) AS observed_at, max(temp_c) AS "MAX(temp_c)"
       FROM isd
       WHERE observed_at >= TO_TIMESTAMP('2011-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
         AND observed_at < TO_TIMESTAMP('2019-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
       GROUP BY DATE_TRUNC('year', observed_at) ORDER BY "MAX(temp_c)" DESC LIMIT 10000""",
    """SELECT DATE_TRUNC('month', date) AS date, station AS station, AVG(temp_c) AS "AVG(temp_c)"
       FROM (SELECT * FROM isd) AS virtual_table
       WHERE date >= TO_DATE('2011-06-01', 'YYYY-MM-DD') AND date < TO_DATE('2013', 'YYYY')
         AND station IN ('543210-99999', 'A00017-12345')
       GROUP BY DATE_TRUNC('month', date), station LIMIT 10000""",
    """SELECT DATE_TRUNC('day', started_at) AS started_at, COUNT(*) AS count FROM bike
       WHERE started_at >= TO_TIMESTAMP('2011-11-06 01:30:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
       GROUP BY DATE_TRUNC('day', started_at) ORDER BY count DESC LIMIT 10000""",
    """SELECT DISTINCT report_type AS column_values FROM isd WHERE year IN (2011) LIMIT 10000""",
]

GRAFANA = [
    """SELECT floor(extract(epoch from observed_at)/21600)*21600 AS "time", avg(temp_c)
       FROM isd WHERE observed_at BETWEEN '2011-11-05T07:12:31.5Z' AND '2012-03-01T00:00:00Z'
       GROUP BY 1 ORDER BY 1""",
    """SELECT floor(extract(epoch from date)/31536000)*31536000 AS "time", station AS metric,
              max(temp_c)
       FROM isd WHERE date BETWEEN '1919-01-01T00:00:00Z' AND '2012-12-31T23:59:59Z'
       GROUP BY 1, 2 ORDER BY 1, 2""",
    """SELECT floor(extract(epoch from started_at)/3600)*3600 AS "time", count(*) FROM bike
       WHERE extract(epoch from started_at) BETWEEN 1320500000 AND 1330000000
       GROUP BY 1 ORDER BY 1""",
]

POWER_BI = [
    """select "_"."year", "_"."a0", "_"."a1"
       from (select "rows"."year" as "year", max("rows"."temp_c") as "a0", count(1) as "a1"
             from (select "_"."year", "_"."temp_c" from "isd" "_"
                   where "_"."date" >= date '2011-01-01' and "_"."date" < date '2019-01-01') "rows"
             group by "year") "_"
       where not "_"."a0" is null or not "_"."a1" is null limit 1000001""",
    """select "_"."station" from (select "station" from "isd" "_"
                                  where "_"."observed_at" < timestamp '2012-01-01 00:00:00'
                                  group by "station") "_"
       order by "_"."station" limit 101""",
    """select sum(cast("rows"."duration_s" as decimal)) as "a0", count("rows"."duration_s") as "a1"
       from (select "_"."duration_s" from "bike" "_" where "_"."is_member") "rows" """,
]

TOOLS = {"metabase": METABASE, "superset": SUPERSET, "grafana": GRAFANA, "power_bi": POWER_BI}


@pytest.fixture
def tables(db, folder):
    for format in ("isd", "bike"):
        write_dataset(folder / format, format, Random(format))
        db.attach(folder / format, name=format)
        copy_to_heap(db, format)


def heap_rows(db, query, parameters=None):
    db.execute("SET search_path = heap")
    rows = text_rows(db.execute(query, parameters))
    db.execute("RESET search_path")
    assert rows, query
    return rows


@pytest.mark.parametrize("summarized", [False, True])
@pytest.mark.parametrize("tool", TOOLS)
def test_queries_are_pushed_and_right(db, tables, tool, summarized):
    if summarized:
        summarize(db, "isd")
        summarize(db, "bike")
    for zone in ZONES:
        db.execute(f"SET timezone = '{zone}'")
        for query in TOOLS[tool]:
            assert text_rows(db.execute(query)) == heap_rows(db, query), (zone, query)
            (scan,) = foreign_scans(db, query)
            assert {"Pushed Filter", "Pushed Aggregate"} <= scan.keys(), (zone, query)


@pytest.mark.parametrize("key", ["date_trunc('year', date)", "extract(year FROM date)"])
def test_spellings_of_by_year_use_the_summary(db, tables, key):
    summarize(db, "isd")
    query = f"SELECT {key}, max(temp_c) FROM isd WHERE date >= date '2011-01-01' GROUP BY 1"
    (scan,) = foreign_scans(db, query, analyze=True)
    assert (scan["Files Read"], scan["Files Skipped"], scan["Files From Summary"]) == (0, 6, 9)


def test_psycopg_statement_stays_pushed_once_prepared(db, tables):
    query = """SELECT date_trunc('month', observed_at), avg(temp_c) FROM isd
               WHERE year = ANY (%s) AND date > %s AND temp_c > %s GROUP BY 1"""
    db.connection.prepare_threshold = 5
    db.connection.execute("SET plan_cache_mode = force_generic_plan")
    runs = [([2011, 2012], date(2011, run + 1, 1), Decimal(run) / 2) for run in range(12)]
    answers = []
    for run, parameters in enumerate(runs):
        db.execute(f"SET timezone = '{ZONES[run % 3]}'")
        answers.append(text_rows(db.execute(query, parameters)))

    db.connection.prepare_threshold = None
    name = db.value("SELECT name FROM pg_prepared_statements WHERE generic_plans > 5")
    (scan,) = foreign_scans(db, f"EXECUTE {name} ('{{2011}}', '2011-01-01', 0)")
    assert "$3" in scan["Pushed Filter"]
    assert "Pushed Aggregate" in scan
    for run, parameters in enumerate(runs):
        db.execute(f"SET timezone = '{ZONES[run % 3]}'")
        assert answers[run] == heap_rows(db, query, parameters)


@pytest.fixture(scope="module")
def java_classes(tmp_path_factory):
    if not JDBC_DRIVER.exists():
        pytest.skip("the JDBC driver is not installed")
    classes = tmp_path_factory.mktemp("classes")
    sources = [TOP / "test/python/Dashboard.java", TOP / "bench/clients/UnixSockets.java"]
    subprocess.run(["javac", "-d", classes, *sources], check=True)
    return classes


@pytest.fixture
def jdbc(db, tables, java_classes):
    """Runs Dashboard.java, and returns the rows of each of its results."""

    def run(*arguments):
        info = db.connection.info
        command = ["java", "-cp", f"{JDBC_DRIVER}:{java_classes}", "Dashboard"]
        command += [f"{info.host}/.s.PGSQL.{info.port}", db.name, info.user, *arguments]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        results = output.split("\f")[:-1]
        return [[tuple(line.split("\t")) for line in result.splitlines()] for result in results]

    return run


def test_jdbc_lists_tables_columns_and_comments(db, jdbc):
    summarize(db, "isd")
    tables, columns = jdbc("catalog", "public", "isd")
    assert sorted(tables) == [
        ("bike", "FOREIGN TABLE"),
        ("isd", "FOREIGN TABLE"),
        ("isd_yearly", "TABLE"),
    ]
    assert [name for name, *_ in columns] == [
        column.name for column in db.execute("SELECT * FROM isd LIMIT 0").description
    ]
    described = {name: (type, comment) for name, type, comment in columns}
    assert described["observed_at"][0] == "timestamptz"
    assert described["temp_c"][0] == "numeric"
    assert "Celsius" in described["temp_c"][1]
    assert "null" not in [comment for _, comment in described.values()]


def test_jdbc_queries_under_a_row_limit_and_a_fetch_size(db, jdbc):
    queries = [query for tool in TOOLS.values() for query in tool]
    statements = []
    for zone in ZONES:
        for schema in ("public", "heap"):
            statements += [f"SET timezone = '{zone}'; SET search_path = {schema}", *queries]
    results = jdbc("run", *statements)
    assert len(results) == 2 * len(ZONES) * len(queries)
    for start in range(0, len(results), 2 * len(queries)):
        for place, query in enumerate(queries, start):
            assert sorted(results[place]) == sorted(results[place + len(queries)]), query


def test_jdbc_statement_past_its_fifth_run(db, jdbc):
    query = """SELECT station, max(temp_c)::text FROM {} WHERE year = ? AND temp_c < ?
               GROUP BY station ORDER BY station"""
    runs = [(year, limit) for year in (1919, 2011, 2012, 2018) for limit in (-3.5, 0, 12.25)]
    *answers, plan = jdbc("prepare", query.format("isd"), *(f"{a},{b}" for a, b in runs))
    assert answers == [db.rows(query.format("heap.isd").replace("?", "%s"), run) for run in runs]
    assert any("Pushed Aggregate" in line for (line,) in plan)
    assert any("Pushed Filter" in line and "$2" in line for (line,) in plan)
