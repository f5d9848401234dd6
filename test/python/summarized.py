"""What the tests of summaries, rights and faults share."""

import gzip
import os
import time
from collections import Counter, namedtuple
from contextlib import suppress
from pathlib import Path

from samples import isd_line, write

PATIENCE_S = 120

Refreshed = namedtuple("Refreshed", "read unchanged removed rows")
Files = namedtuple("Files", "read skipped from_summary")


def refresh(db, source="t"):
    return Refreshed(*db.row("SELECT * FROM ncdc.refresh(%s)", (source,)))


def summarize(db, settings="", source="t"):
    """Makes or changes a summary that only this test refreshes, and refreshes it."""
    arguments = ", ".join(filter(None, ["%s", "every => NULL", settings]))
    db.execute(f"SELECT ncdc.summarize({arguments})", (source,))
    return refresh(db, source)


def scans(db, query, parameters=None):
    """The foreign scans of EXPLAIN ANALYZE."""
    nodes = [db.value(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}", parameters)[0]["Plan"]]
    for node in nodes:
        nodes.extend(node.get("Plans", []))
    return [node for node in nodes if node["Node Type"] == "Foreign Scan"]


def plain_answer(db, query):
    """The rows, in any order, without pushdown or the index."""
    with db.connection.transaction(force_rollback=True):
        db.execute("SET LOCAL ncdc_fdw.pushdown = off; SET LOCAL ncdc_fdw.use_summaries = off")
        return Counter(db.rows(query))


def files_used(db, query):
    """How the query treats the files, after checking that it gives the plain route's answer."""
    assert Counter(db.rows(query)) == plain_answer(db, query)
    (scan,) = scans(db, query)
    return Files(scan["Files Read"], scan["Files Skipped"], scan["Files From Summary"])


def wait_until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def endless_gzip():
    """Some megabytes that inflate to more ISD reports than any test waits for."""
    hours = "".join(isd_line(f"2011-03-04 {hour:02}:00", hour) for hour in range(24))
    return gzip.compress(hours.encode() * 1000) * 400


def write_years(folder, years=(1950, 1951, 1952)):
    """A file for each year, with its own station. The year 195n has n.0 and 1n.0 degrees."""
    for year in years:
        n = year % 10
        station = f"10000{n}-99999"
        write(
            folder / f"{year}.txt",
            isd_line(f"{year}-01-15 06:00", 10 * n, station=station),
            isd_line(f"{year}-07-15 15:00", 100 + 10 * n, station=station),
        )


def open_files(pid):
    names = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            names.append(os.readlink(descriptor))
    return names


def private_kb(pid):
    (line,) = (s for s in Path(f"/proc/{pid}/status").read_text().split("\n") if "RssAnon" in s)
    return int(line.split()[1])


def segments(pid):
    return Path(f"/proc/{pid}/maps").read_text().count("/PostgreSQL.")
