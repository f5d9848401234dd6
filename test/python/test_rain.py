"""Rain depends on earlier reports, and must still be the same however a file is read."""

import gzip
import random
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest
from reference_rules import with_rain
from samples import isd_line, tarred, write

# The share of amounts above 0. Where it always rains, no earlier report can be left out.
STATIONS = {"100010-99999": 0.02, "100020-99999": 1, "100030-99999": 0.3, "100040-99999": 0.005}
COLUMNS = "temp_c, precip_mm, precip_hours, precip_1h_mm"
CONDITIONS = {
    "true": lambda report: True,
    "temp_c > 39": lambda report: report["temp_c"] > 39,
    "station = '100020-99999' AND observed_at >= '2011-05-01'": lambda report: (
        report["station"] == "100020-99999" and report["observed_at"].month >= 5
    ),
}


def invented_reports():
    chance = random.Random(16)
    for station, wetness in STATIONS.items():
        at = datetime(2011, 1, 1, tzinfo=timezone.utc)
        for _ in range(5000):
            at += timedelta(minutes=chance.choice([0, 7, 20, 53, 60, 60, 180]))
            if wetness < 1 and chance.random() < 0.001:
                at += timedelta(hours=chance.choice([-2, 40]))
            kind = chance.choice(["FM-15"] * 6 + ["FM-12", "FM-16", "SAO", "SOD"])
            periods = chance.sample([1, 1, 3, 6, 12, 24], chance.choice([0, 1, 1, 2]))
            yield {
                "station": station,
                "observed_at": at,
                "kind": kind,
                "temp_c": Decimal(chance.randint(0, 400)) / 10,
                "amounts": [
                    (n, Decimal(chance.randint(1, 9 * n) * (chance.random() < wetness)) / 10, kind)
                    for n in periods
                ],
            }


def fixed_width(report):
    groups = "".join(
        f"AA{number}{hours:02}{int(depth * 10):04}91"
        for number, (hours, depth, _) in enumerate(report["amounts"], 1)
    )
    return isd_line(
        report["observed_at"],
        int(report["temp_c"] * 10),
        station=report["station"],
        report_type=report["kind"],
        tail=f"ADD{groups}REMMET400{'.' * 400}",
    )


def csv_row(report):
    """With a line break in its remarks, so that a block's first line may start no record."""
    groups = [f'"{hours:02},{int(depth * 10):04},9,1"' for hours, depth, _ in report["amounts"]]
    return (
        f"{report['station']},{report['observed_at']:%FT%T},{report['kind']},"
        f'"{int(report["temp_c"] * 10):+05},1",{",".join([*groups, "", ""][:2])},'
        f'"{"." * 150}\n{"." * 20}"\n'
    )


@pytest.fixture(scope="module")
def reports():
    return list(invented_reports())


@pytest.fixture(scope="module")
def expected(reports):
    return list(with_rain(map(dict, reports)))


def content_of(packing, reports):
    if packing == "csv":
        return "STATION,DATE,REPORT_TYPE,TMP,AA1,AA2,REM\n" + "".join(map(csv_row, reports))
    if packing == "tar":
        return tarred(
            {s: "".join(fixed_width(r) for r in reports if r["station"] == s) for s in STATIONS}
        )
    text = "".join(map(fixed_width, reports))
    return gzip.compress(text.encode(), 1) if packing == "gzip" else text


def assert_rain(db, expected):
    for workers in 0, 3:
        db.use_workers(workers)
        for condition, holds in CONDITIONS.items():
            rows = [tuple(r[name] for name in COLUMNS.split(", ")) for r in expected if holds(r)]
            query = f"SELECT {COLUMNS} FROM t WHERE {condition}"
            assert rows
            assert sorted(db.rows(query), key=sort_key) == sorted(rows, key=sort_key), condition
            assert db.row(f"SELECT sum(precip_mm), sum(precip_hours) FROM t WHERE {condition}") == (
                sum(row[1] or 0 for row in rows),
                sum(row[2] or 0 for row in rows),
            )


def sort_key(row):
    return [-1 if cell is None else cell for cell in row]


@pytest.mark.parametrize("packing", ["plain", "csv", "gzip", "tar"])
def test_filters_and_workers_change_no_row(db, folder, reports, expected, packing):
    db.attach(write(folder / "reports", content_of(packing, reports)))
    assert_rain(db, expected)


def test_blocks_that_the_index_skips_change_no_row(db, folder, reports, expected):
    db.attach(write(folder / "reports", content_of("plain", reports)))
    db.execute("SELECT ncdc.summarize('t', every => NULL)")
    db.execute("SELECT ncdc.refresh('t')")
    plan = db.column(f"EXPLAIN ANALYZE SELECT precip_mm FROM t WHERE {list(CONDITIONS)[-1]}")
    assert "Blocks Skipped" in "".join(plan)
    assert_rain(db, expected)


def test_the_cache_changes_no_row(db, folder, reports, expected):
    db.attach(write(folder / "reports", content_of("plain", reports)))
    db.use_workers(3)
    db.execute("SELECT ncdc.cache('t', every => NULL)")
    db.execute("SELECT ncdc.refresh('t')")
    assert "Files From Cache: 1" in "".join(db.column("EXPLAIN ANALYZE SELECT precip_mm FROM t"))
    assert_rain(db, expected)


def test_each_file_starts_afresh(db, folder):
    for name, hour in ("a", 6), ("b", 9):
        write(folder / name, isd_line(f"2011-03-04 {hour:02}:00", tail="ADDAA106004091"))
    db.attach(folder)
    assert db.rows("SELECT precip_mm, precip_hours FROM t") == [(4, 6), (4, 6)]
