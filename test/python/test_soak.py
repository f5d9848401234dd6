"""Clients query while files change and the worker refreshes, for NCDC_SOAK_SECONDS."""

import gzip
import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Database
from samples import isd_line, write, zipped
from summarized import open_files, private_kb, wait_until

SECONDS = float(os.environ.get("NCDC_SOAK_SECONDS", "4"))
CLIENTS = 16
YEARS = range(1990, 2002)

# Each gives year, rows, and the lowest and highest temperature.
BY_YEAR = "SELECT year, count(*), min(temp_c), max(temp_c) FROM {} GROUP BY year"
QUERIES = [
    BY_YEAR.format("t"),
    BY_YEAR.format("t WHERE wind_speed_ms > 0"),
    BY_YEAR.format("(SELECT year, temp_c FROM t OFFSET 0) AS plain"),
]
SUMMARY = "SELECT year, readings, min_temp_c, max_temp_c FROM t_yearly"


def rows_in(version):
    return [3, 40, 7000][version % 3] + version


def publish(folder, year, version):
    """A year's file, all of whose reports have the version for their temperature in tenths."""
    text = isd_line(f"{year}-01-01", version).encode() * rows_in(version)
    forms = [text, text, gzip.compress(text, 1), zipped({"member": text})]
    write(folder / f"{year}.tmp", forms[version % 4]).replace(folder / str(year))


class Soak:
    def __init__(self, database, folder):
        self.database = database
        self.folder = folder
        self.published = dict.fromkeys(YEARS, 0)
        self.end = time.monotonic() + SECONDS

    def change_files(self):
        rng = random.Random(0)
        while time.monotonic() < self.end:
            year = rng.choice(YEARS)
            publish(self.folder, year, self.published[year] + 1)
            self.published[year] += 1
            # This keeps the versions below 60 degrees.
            time.sleep(max(0.05, SECONDS / 4000))

    def check(self, db, query):
        before = dict(self.published)
        rows = sorted(db.rows(query))
        assert [row[0] for row in rows] == list(YEARS)
        for year, count, lowest, highest in rows:
            version = int(highest * 10)
            assert (lowest, count) == (highest, rows_in(version)), query
            assert (0 if query == SUMMARY else before[year]) <= version <= self.published[year] + 1

    def query(self, client):
        """Returns the server process's descriptors and memory after each round of queries."""
        db = Database(self.database)
        db.use_workers(2 if client % 4 == 0 else 0)
        usage = []
        with db.connection:
            while time.monotonic() < self.end or len(usage) < 4:
                for query in [*QUERIES, SUMMARY]:
                    self.check(db, query)
                usage.append(usage_of(db.connection.info.backend_pid))
        return usage


def usage_of(pid):
    """The database's own files are left out, since a process opens them as it comes to them."""
    held = [name for name in open_files(pid) if "/base/" not in name and "/pg_" not in name]
    return len(held), private_kb(pid)


@pytest.mark.skipif(sys.platform != "linux", reason="looks at the server in /proc")
def test_soak(db, folder):
    for year in YEARS:
        publish(folder, year, 0)
    db.attach(folder)
    db.execute("SELECT ncdc.summarize('t', '1 s')")
    wait_until(lambda: db.rows(SUMMARY))
    launcher = db.value("SELECT pid FROM pg_stat_activity WHERE backend_type = 'ncdc_fdw launcher'")
    launcher_usage = [usage_of(launcher)]

    soak = Soak(db.name, folder)
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        changes = pool.submit(soak.change_files)
        usages = list(pool.map(soak.query, range(CLIENTS)))
        changes.result()
    launcher_usage.append(usage_of(launcher))

    for usage in [*usages, launcher_usage]:
        early, late = usage[: len(usage) // 2], usage[len(usage) // 2 :]
        assert max(files for files, _ in late) <= max(files for files, _ in early)
        assert min(kb for _, kb in late[-10:]) <= max(kb for _, kb in early) + 4096

    latest = "SELECT year, (max_temp_c * 10)::integer FROM t_yearly"
    wait_until(lambda: dict(db.rows(latest)) == soak.published)
    assert db.column("SELECT error FROM ncdc.refreshes WHERE state <> 'ok'") == []
