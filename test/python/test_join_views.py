"""The hourly, daily and monthly views of ncdc.create_views."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from samples import isd_line, write

STATIONS = ["543210-99999", "543220-99999"]


def create_views(db):
    return db.column("SELECT ncdc.create_views('t')::text")


@pytest.mark.parametrize("zone", [None, "America/Denver", "Asia/Kolkata", "Australia/Lord_Howe"])
def test_joins_never_add_rows(db, folder, zone):
    """The reports span both clock changes, and the stations drift across hours of longitude."""
    chance = random.Random(1)
    lines = [
        isd_line(
            start + timedelta(minutes=chance.randrange(4 * 24 * 60)),
            station=chance.choice(STATIONS),
            report_type=chance.choice(["FM-12", "FM-15", "FM-16", "SOD"]),
            longitude=chance.choice([-97400, -97600, None]),
        )
        for start in (datetime(2011, 3, 11), datetime(2011, 4, 1), datetime(2011, 11, 4))
        for _ in range(1500)
    ]
    db.attach(write(folder / "a", *lines), timezone=zone)
    assert create_views(db) == ["t_hourly", "t_daily", "t_monthly"]
    db.execute("CREATE TABLE reports AS SELECT * FROM t")
    for view, condition in [
        ("t_hourly", "v.observed_at = date_trunc('hour', r.observed_at)"),
        ("t_hourly", "v.local_time = date_trunc('hour', r.local_time)"),
        ("t_daily", "v.local_date = r.local_date"),
    ]:
        join = f"reports r LEFT JOIN {view} v ON v.station = r.station AND {condition}"
        assert db.value(f"SELECT count(*) FROM {join}") == len(lines), condition
    assert db.value("SELECT sum(reports) FROM t_hourly") == sum("SOD" not in s for s in lines)


def test_the_values_of_an_hour_and_a_day(db, folder):
    lines = [
        isd_line("2011-07-04 18:15", 200, tail="ADDAA101000591"),
        isd_line("2011-07-04 18:55", 220, tail="ADDAA101001591"),
        isd_line("2011-07-05 03:55", 150, tail="ADDAA101002091"),
        isd_line("2011-07-05 18:55", 300, tail="ADDAA101001091"),
        isd_line(
            "2011-07-06 06:59",
            None,
            report_type="SOD",
            tail="ADDAA124004491KA1240M+03111KA2240N+01221",
        ),
    ]
    db.attach(write(folder / "a", *lines), timezone="America/Denver")
    create_views(db)
    assert db.row("SELECT local_time, temp_c, precip_mm FROM t_hourly ORDER BY 1 LIMIT 1") == (
        *(datetime(2011, 7, 4, 12), 21, Decimal("1.5")),
    )
    assert db.rows("SELECT date, temp_c, high_c, low_c, precip_mm FROM t_daily ORDER BY 1") == [
        (date(2011, 7, 4), 18, 22, 15, Decimal("3.5")),
        (date(2011, 7, 5), 30, Decimal("31.1"), Decimal("12.2"), Decimal("4.4")),
    ]


def test_ghcn_elements_stand_side_by_side(db, folder):
    values = {"TMAX": 250, "TMIN": -10, "TAVG": 120, "PRCP": 30, "SNOW": 99}
    lines = [f"ZZC00000417,20190201,{element},{value},,,7,\n" for element, value in values.items()]
    db.attach(write(folder / "a", *lines))
    assert create_views(db) == ["t_daily", "t_monthly"]
    assert db.row("SELECT temp_c, high_c, low_c, precip_mm FROM t_daily") == (12, 25, -1, 3)


@pytest.mark.parametrize(
    "content",
    [
        "2008 05 06 02    70   -34 10087   140    31     4    10 -9999\n",
        "STATION|DATE|LATITUDE|LONGITUDE|temperature|precipitation\n"
        "ZZM00000417|2008-05-06T02:10:00|47.2|8.5|7.0|1.0\n",
    ],
    ids=["isd_lite", "ghcn_hourly"],
)
def test_the_other_hourly_formats(db, folder, content):
    db.attach(write(folder / "054321-99999-2008", content))
    for view in create_views(db):
        assert db.row(f"SELECT max(month), max(temp_c), sum(precip_mm) FROM {view}") == (5, 7, 1)


def test_filters_through_a_view_reach_the_parser(db, folder):
    db.attach(write(folder / "a", isd_line()))
    for view in create_views(db):
        plan = db.column(
            f"EXPLAIN SELECT * FROM {view} WHERE station = '{STATIONS[0]}' AND date > '2011-01-01'"
        )
        (pushed,) = (line for line in plan if "Pushed Filter" in line)
        assert STATIONS[0] in pushed
        assert "2011-01-01" in pushed


def test_only_its_own_views_are_replaced(db, folder):
    db.attach(write(folder / "a", isd_line()))
    assert create_views(db) == create_views(db)
    db.execute("DROP VIEW t_daily; CREATE VIEW t_daily AS SELECT 1 AS mine")
    assert db.error("SELECT ncdc.create_views('t')")[0] == "42P07"


def test_a_format_that_has_no_views(db, folder):
    db.attach(write(folder / "a", "20170930 30.6\n"))
    assert db.error("SELECT ncdc.create_views('t')")[0] == "42809"
