"""Real public files, against published figures and a separate reader."""

import csv
from collections import Counter, defaultdict
from datetime import datetime
from decimal import Decimal

import pytest
import reference_reader as reference
from psycopg.rows import dict_row
from reference_rules import with_rules

NEEDED_OPTIONS = {
    "bike/citibike/JC-202001-citibike-tripdata.csv": ({"on_error": "ignore"}, "spreadsheet"),
    "bike/helsinki/trips.csv": ({"on_error": "ignore"}, "line"),
    "bike/divvy/Divvy_Trips_2019_Q3.csv": ({"date_order": "dmy"}, "date_order"),
}
ONLY_A_SIDECAR = "bike/citibike/JC-202301-citibike-tripdata.csv.zip"
TRIP_FIGURES = """
    SELECT count(*), count(duration_s), min(duration_s), max(duration_s), sum(duration_s),
           date_trunc('second', min(started_at)), date_trunc('second', max(started_at))
    FROM t"""

# Between them these have every oddity of the fixed-width layout.
ISD_FILES = [
    "010060-99999-2014",
    "010230-99999-2021",
    "035480-99999-1943",
    "720538-00164-2021",
    "723030-13714-1973",
    "725650-03017-1994.gz",
    "725650-03017-2004.gz",
    "725650-03017-2012.gz",
    "hadoop-book/1901.gz",
]


def table_of(path):
    return list(csv.reader(path.read_text().splitlines()[1:], delimiter="\t"))


def all_rows(db):
    with db.connection.cursor(row_factory=dict_row) as cursor:
        rows = cursor.execute("SELECT * FROM t").fetchall()
    for row in rows:
        del row["file"]
    return rows


def assert_same_rows(got, expected, path):
    assert expected
    for place, (mine, theirs) in enumerate(zip(got, expected, strict=True)):
        assert mine == theirs, f"{path}, row {place + 1}"


@pytest.fixture(autouse=True)
def in_file_order(db):
    db.use_workers(0)


@pytest.mark.parametrize("pushdown", ["on", "off"])
def test_weather_figures(db, real_data, pushdown):
    expected = defaultdict(list)
    for file, format, column, *figures in table_of(real_data / "expected-weather.tsv"):
        expected[file, format, column].append(tuple(figures))
    db.execute(f"SET ncdc_fdw.pushdown = {pushdown}")
    for (file, format, column), years in expected.items():
        db.attach(real_data / file)
        assert db.value("SELECT format FROM ncdc.inspect(%s)", [str(real_data / file)]) == format
        year = "extract(year FROM observed_at)" if format == "isd" else "year"
        rows = db.rows(
            f"SELECT {year}, count(*), count({column}), min({column}), max({column}), sum({column})"
            " FROM t GROUP BY 1 ORDER BY 1"
        )
        assert [tuple("" if v is None else str(v) for v in row) for row in rows] == years, file


def trip_figures(real_data):
    return {
        file: (
            *(int(cell) if cell else None for cell in cells[:5]),
            *(datetime.fromisoformat(cell) if cell else None for cell in cells[5:]),
        )
        for file, *cells in table_of(real_data / "expected-bike.tsv")
        if file != ONLY_A_SIDECAR
    }


@pytest.mark.parametrize("pushdown", ["on", "off"])
def test_trip_figures(db, real_data, pushdown):
    db.execute(f"SET ncdc_fdw.pushdown = {pushdown}")
    for file, figures in trip_figures(real_data).items():
        db.attach(real_data / file)
        if file in NEEDED_OPTIONS:
            options, cause = NEEDED_OPTIONS[file]
            assert cause in db.error(TRIP_FIGURES)[1], file
            db.attach(real_data / file, **options)
        assert db.row(TRIP_FIGURES) == figures, file


def test_a_zip_with_only_a_sidecar_is_an_error(db, real_data):
    db.attach(real_data / ONLY_A_SIDECAR, "bike")
    assert "passed over" in db.error(TRIP_FIGURES)[1]


@pytest.mark.parametrize("workers", [0, 2])
def test_systems_in_one_folder_add_up(db, real_data, workers):
    figures = trip_figures(real_data).values()
    db.use_workers(workers)
    db.attach(real_data / "bike", on_error="ignore", date_order="dmy")
    assert db.row("SELECT count(*), count(duration_s), sum(duration_s) FROM t") == tuple(
        sum(row[i] or 0 for row in figures) for i in (0, 1, 4)
    )


def test_words(db, real_data):
    path = real_data / "text/1342-0.txt"
    db.attach(path, "words")
    counts = dict(db.rows("SELECT word, count(*) FROM t GROUP BY word"))
    assert (sum(counts.values()), len(counts), counts["the"]) == (124592, 13638, 4205)
    words = path.read_bytes().removeprefix("\ufeff".encode()).split()
    assert counts == Counter(word.decode() for word in words)


@pytest.mark.parametrize("file", ISD_FILES)
def test_every_isd_column(db, real_data, file):
    path = real_data / "noaa/isd" / file
    db.attach(path)
    rows = all_rows(db)
    expected = [
        reference.isd_report(line, row["additional"] or {})
        for line, row in zip(reference.lines_of(path), rows, strict=True)
    ]
    assert_same_rows(rows, list(with_rules(expected)), path)


@pytest.mark.parametrize(
    ("pattern", "read"),
    [
        ("isd-csv/*", reference.isd_csv),
        ("gsod-op/*", reference.gsod_op),
        ("gsod-csv/*/*", reference.gsod_csv),
        ("isd-lite/*", reference.isd_lite),
        ("ghcnd-dly/USC*", reference.ghcn_dly),
        ("ghcnd-csv/1800.csv", reference.ghcn_csv),
        ("ghcnh/*.psv", reference.ghcn_hourly),
        ("isd-history/isd-history.csv", reference.isd_history_csv),
        ("isd-history/isd-history.txt", reference.isd_history_text),
        ("isd-history/ish-history.txt", reference.ish_history_text),
        ("ghcnh/ghcnh-station-list.txt", reference.ghcn_station_list),
    ],
)
def test_every_column(db, real_data, pattern, read):
    paths = sorted((real_data / "noaa").glob(pattern))
    assert paths
    for path in paths:
        db.attach(path)
        assert_same_rows(all_rows(db), list(read(path)), path)


def test_denver_daily_extremes_exceed_the_hourly_ones(db, real_data):
    db.attach(real_data / "noaa/isd/725650-03017-2012.gz")
    assert db.row("SELECT max(temp_c), max(high_c) FROM t") == (Decimal("39.4"), Decimal("40.6"))


@pytest.mark.parametrize("options", [{}, {"timezone": "America/Denver"}])
def test_denver_has_one_daily_report_for_each_local_day(db, real_data, options):
    db.attach(real_data / "noaa/isd/725650-03017-2015.gz", **options)
    reports = db.rows(
        "SELECT observed_at::date - local_date, count(*) FROM t"
        " WHERE report_type = 'SOD' GROUP BY 1"
    )
    assert [days_behind for days_behind, _ in reports] == [1]


def test_isd_lite_has_the_temperatures_of_isd(db, real_data):
    query = "SELECT station, observed_at, temp_c FROM t ORDER BY 1, 2"
    db.attach(real_data / "noaa/isd/hadoop-book/1901.gz")
    full = db.rows(query)
    db.attach(real_data / "noaa/isd-lite/*-1901.gz")
    assert len(full) == 6565
    assert db.rows(query) == full


def test_failed_downloads(db, real_data):
    db.attach(real_data / "noaa/lookalikes", "isd")
    _, message = db.error("SELECT count(*) FROM t")
    assert "1945_02413099999.csv" in message
    assert "HTML" in message
