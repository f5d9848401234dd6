"""Remote paths against a real MinIO, whose buckets are laid out as the public ones are."""

import gzip
import os
import tempfile
import uuid
from decimal import Decimal
from pathlib import Path

import pytest
from samples import TRIP_HEADER, gsod_line, isd_line, trip_line, zipped
from stores import Minio, use_endpoint

DENVER, OSLO = "725650-03017", "014920-99999"
YEARS = (2014, 2015, 2016, 2020, 2031)
KEYS = f"access_key_id '{Minio.KEY}', secret_access_key '{Minio.SECRET}'"


def trips(year, count=1):
    return TRIP_HEADER + trip_line(f"{year}-06-17 08:00:00") * count


def public_objects():
    for year in YEARS:
        for station in (DENVER, OSLO):
            report = isd_line(f"{year}-03-04 05:00", year - 2000, station=station)
            packed = gzip.compress(report.encode())
            lite = f"{year} 03 04 05   123   -15 10204   270    46     4 -9999 -9999\n"
            day = gsod_line(f"{year}-03-04", station=station)
            short = station.replace("-", "")
            yield f"noaa-isd-pds/data/{year}/{station}-{year}.gz", packed
            yield f"noaa-isd-pds/isd-lite/data/{year}/{station}-{year}.gz", lite
            yield f"noaa-global-hourly-pds/{year}/{short}.csv", report
            yield f"noaa-gsod-pds/{year}/{short}.csv", day
            yield (
                f"synoptic-summary-of-the-day/v2/access/by-year/{year}/csv/SSOD_{short}_{year}.csv",
                day,
            )
            for bucket in ("noaa-ghcnh-pds", "global-historical-climatology-network"):
                yield (
                    f"{bucket}/hourly/access/by-year/{year}/psv/GHCNh_{short}_{year}.psv",
                    "STATION|DATE|temperature|temperature_Quality_Code\n"
                    f"USW00003017|{year}-03-04T05:00:00|1.5|1\n",
                )
        yield f"noaa-ghcn-pds/csv.gz/by_year/{year}.csv.gz", f"USW00003017,{year}0304,TMAX,9,,,W,\n"
        for key in (
            f"tripdata/{year}06-citbike-tripdata.zip",
            f"tripdata/JC-{year}06-citibike-tripdata.csv.zip",
            f"capitalbikeshare-data/{year}-capitalbikeshare-tripdata.zip",
            f"baywheels-data/{year}06-baywheeels-tripdata.csv.zip",
            f"divvy-tripdata/{year}06-divvy-tripdata.zip"
            if year >= 2020
            else f"divvy-tripdata/Divvy_Trips_{year}_Q2.zip",
        ):
            yield key, zipped({f"{year}.csv": trips(year)})
        boston = f"hubway_Trips_{year}" if year < 2015 else f"{year}06-hubway-tripdata"
        yield f"hubway-data/{boston}.csv", trips(year)
        spelt = year % 100 if year < 2016 else year
        yield (
            f"cycling.data.tfl.gov.uk/usage-stats/16 Journey Data 01Jun{spelt}-30Jun{spelt}.csv",
            trips(year),
        )
    yield "noaa-ghcn-pds/csv.gz/by_station/USW00003017.csv.gz", "USW00003017,19990304,TMAX,9,,,W,\n"
    for key in (
        "noaa-isd-pds/isd-history.csv",
        "noaa-ghcn-pds/ghcnd-stations.txt",
        "noaa-ghcnh-pds/hourly/doc/ghcnh-station-list.csv",
    ):
        yield (
            key,
            "USAF,WBAN,STATION NAME,CTRY,STATE,ICAO,LAT,LON,ELEV(M),BEGIN,END\n"
            "725650,03017,DENVER,US,CO,,39.8,-104.7,1600,19900101,20241231\n",
        )


@pytest.fixture(scope="module")
def minio():
    if not os.environ.get("NCDC_MINIO"):
        pytest.skip("NCDC_MINIO does not name the program minio; scripts/test sets it")
    objects = dict(public_objects())
    with (
        tempfile.TemporaryDirectory() as folder,
        Minio(os.environ["NCDC_MINIO"], Path(folder)) as store,
    ):
        store.wait()
        store.make_bucket("private", is_open=False)
        for bucket in {path.partition("/")[0] for path in objects}:
            store.make_bucket(bucket, is_open=True)
            store.put(f"{bucket}/index.html", "<html></html>")
        for path, content in objects.items():
            store.put(path, content)
        yield store


@pytest.fixture
def db(db, minio):
    use_endpoint(db, minio.url)
    return db


@pytest.fixture
def private(minio):
    """A fresh folder of the private bucket, with one report."""
    folder = f"private/{uuid.uuid4().hex}"
    minio.put(f"{folder}/a", isd_line(temp=11))
    return folder


@pytest.fixture
def role(db):
    name = f"role_{uuid.uuid4().hex}"
    db.execute(f"CREATE ROLE {name}; GRANT CREATE ON SCHEMA public TO {name}")
    yield name
    db.execute(f"RESET ROLE; DROP OWNED BY {name} CASCADE; DROP ROLE {name}")


def test_every_data_set_is_read_whole_and_by_years(db):
    for name, format in db.rows("SELECT name, format FROM ncdc.datasets"):
        db.execute("SELECT ncdc.attach_dataset(%s, %s)", (name, name))
        if format == "stations":
            assert db.column(f"SELECT name FROM {name}") == ["DENVER"]
            continue
        assert db.column(f"SELECT DISTINCT year FROM {name} ORDER BY 1") == list(YEARS), name
        for first, last in [(2015, None), (None, 2015), (2016, 2016), (2000, 2029)]:
            db.execute("SELECT ncdc.attach_dataset('t', %s, NULL, %s, %s)", (name, first, last))
            assert db.column("SELECT DISTINCT year FROM t ORDER BY 1") == [
                year for year in YEARS if (first or 0) <= year <= (last or 9999)
            ], name
            db.execute("DROP FOREIGN TABLE t")


@pytest.mark.parametrize(
    "name", ["isd", "isd_lite", "isd_csv", "gsod", "ssod", "ghcn_hourly", "ghcn_hourly_ncei"]
)
def test_a_station_is_read_alone(db, name):
    db.execute("SELECT ncdc.attach_dataset('t', %s, %s, 2015)", (name, [DENVER]))
    files = db.column("SELECT file FROM t")
    assert len(files) == 4
    assert all(file.startswith("s3://") and "725650" in file for file in files)


def test_a_station_of_ghcn_daily_has_its_own_file(db):
    db.execute("SELECT ncdc.attach_dataset('t', 'ghcn_daily', '{USW00003017}')")
    assert db.column("SELECT year FROM t") == [1999]


def test_signed_requests_page_and_take_any_key(db, minio, private):
    odd = ["a b", "a+b", "x=1/y:z", "é&<'>", "100%", "q?#"]
    for name in odd:
        minio.put(f"{private}/{name}", isd_line())
    minio.put(f"{private}/many/[1-1001].part", "", is_range=True)
    minio.put(f"{private}/z", isd_line())
    db.execute(f"CREATE USER MAPPING FOR CURRENT_USER SERVER ncdc OPTIONS ({KEYS})")
    db.attach(f"s3://{private}", "isd")
    assert set(db.column("SELECT file FROM t")) == {f"s3://{private}/{n}" for n in [*odd, "a", "z"]}


def test_a_refresh_follows_the_bucket(db, minio, private):
    db.execute(f"CREATE USER MAPPING FOR PUBLIC SERVER ncdc OPTIONS ({KEYS})")
    minio.put(f"{private}/b", isd_line(temp=22))
    minio.put(f"{private}/c", isd_line(temp=99))
    db.attach(f"s3://{private}/")
    db.execute("SELECT ncdc.summarize('t', every => NULL)")
    db.execute("SELECT ncdc.refresh('t')")
    minio.put(f"{private}/b", isd_line(temp=33))
    minio.delete(f"{private}/c")
    assert db.row("SELECT max(max_temp_c), sum(readings) FROM t_yearly") == (Decimal("9.9"), 3)
    db.execute("SELECT ncdc.refresh('t')")
    assert db.row("SELECT max(max_temp_c), sum(readings) FROM t_yearly") == (Decimal("3.3"), 2)
    assert db.row("SELECT * FROM ncdc.refresh('t')") == (0, 2, 0, 0)


def test_one_role_cannot_read_what_anothers_keys_fetched(db, private, role):
    db.execute(f"CREATE USER MAPPING FOR CURRENT_USER SERVER ncdc OPTIONS ({KEYS})")
    db.attach(f"s3://{private}", "isd")
    db.execute("SELECT ncdc.summarize('t', every => NULL)")
    db.execute("SELECT ncdc.refresh('t')")
    db.execute("CREATE VIEW v AS TABLE t; SELECT ncdc.create_views('t')")
    db.execute("CREATE TABLE years AS SELECT 2011 AS year; CREATE VIEW lent AS TABLE years")
    db.execute(f"GRANT SELECT ON t, v, t_hourly, lent TO {role}; SET ROLE {role}")
    for query in ("TABLE t", "SELECT max(temp_c) FROM t", "SELECT * FROM ncdc.check('t')"):
        state, message = db.error(query)
        assert state == "42501"
        assert "403 AccessDenied" in message
        assert "user mapping" in message

    # A view reads with its owner's keys.
    for query in (
        "SELECT temp_c FROM v",
        "SELECT max(temp_c) FROM v",
        "SELECT temp_c FROM t_hourly",
    ):
        assert db.value(query) == Decimal("1.1")

    # The same below a join, whichever of its tables comes through a view.
    db.execute("CREATE TEMP TABLE own AS SELECT 2011 AS year")
    joined = "SELECT max(temp_c) FROM (TABLE {}) AS years JOIN (TABLE {}) AS reports USING (year)"
    assert db.value(joined.format("own", "v")) == Decimal("1.1")
    assert db.error(joined.format("lent", "t"))[0] == "42501"


def test_changed_keys_are_tried_at_once_and_never_shown(db, private):
    db.execute(f"CREATE USER MAPPING FOR CURRENT_USER SERVER ncdc OPTIONS ({KEYS})")
    db.attach(f"s3://{private}", "isd")
    shown = str(db.rows("EXPLAIN (ANALYZE, VERBOSE) TABLE t"))
    for change, code in [
        ("SET secret_access_key 'marker-2'", "SignatureDoesNotMatch"),
        ("ADD session_token 'marker-3'", "Invalid"),
    ]:
        db.execute(f"ALTER USER MAPPING FOR CURRENT_USER SERVER ncdc OPTIONS ({change})")
        _, message = db.error("TABLE t")
        assert code in message
        shown += message
    db.execute("DROP USER MAPPING FOR CURRENT_USER SERVER ncdc")
    assert db.error("TABLE t")[0] == "42501"
    assert "marker" not in shown + Path(os.environ["NCDC_SERVER_LOG"]).read_text()


def test_a_missing_bucket_and_a_missing_key_are_named(db):
    db.execute(f"CREATE USER MAPPING FOR CURRENT_USER SERVER ncdc OPTIONS ({KEYS})")
    db.attach("s3://no-such-bucket/data", "isd", on_error="ignore")
    assert "404 NoSuchBucket" in db.error("TABLE t")[1]
    db.attach("s3://noaa-isd-pds/dat", "isd")
    assert "matches no file" in db.error("TABLE t")[1]
