"""Seeded folders of every format, with gaps, ties, and times around clock changes."""

import gzip
from datetime import date, datetime, timedelta

from samples import GSOD_HEADER, TRIP_HEADER, gsod_line, isd_line, tarred, trip_line, write, zipped

STATIONS = ["543210-99999", "543211-00042", "A00017-12345"]
GHCN_STATIONS = ["XXW00000001", "XXW00000002", "XYC00012345"]
YEARS = [1919, 1986, 2011, 2012, 2018]
TEXTS = ["a", "A", "ab", "abc", "a_c", "a%c", "b", "Zürich", "Zz", "ÿ", "東京", "fifteen_letters",
         "fifteen_letters!", "fifteen_letters_and_more"]  # fmt: skip

# Zones whose clocks change by half an hour, at midnight, by a whole day, or by odd seconds.
ZONES = ["UTC", "America/Denver", "Asia/Kolkata", "Australia/Lord_Howe", "America/Sao_Paulo",
         "Pacific/Apia", "America/St_Johns", "Asia/Kathmandu", "America/Havana"]  # fmt: skip

# Those changes in UTC, and the ends of months and years.
TURNS = {
    1919: ["01-01 12:00", "05-06 02:30", "10-26 08:00", "12-31 18:18"],
    1986: ["01-01 12:00", "03-15 14:30", "10-26 08:00", "12-31 20:00"],
    2011: ["03-13 09:00", "11-06 02:31", "11-06 08:00", "12-30 10:00", "12-31 20:00"],
    2012: ["01-01 03:00", "02-29 23:00", "03-31 15:00", "10-06 15:30", "11-04 05:00"],
    2018: ["02-18 02:00", "03-11 09:00", "07-01 00:00", "11-04 03:00", "11-04 08:00"],
}


def moments(random, year, count):
    found = set()
    while len(found) < count:
        turn = datetime.fromisoformat(f"{year}-{random.choice(TURNS[year])}")
        step = random.choice([1, 15, 15, 30, 180, 3000])
        when = turn + timedelta(minutes=step * random.randint(-10, 10))
        if when.year == year:
            found.add(when)
    return sorted(found)


def days(random, year, count):
    return sorted({when.date() for when in moments(random, year, count)})


def gappy(random, low, high, missing=None):
    return missing if random.random() < 0.15 else random.randint(low, high)


def isd(random, station, year):
    for when in moments(random, year, 90):
        groups = random.choice(["", "ADDAA101001291", "ADDAA101000091OC101231", "ADDOC100871"])
        remarks = random.choice(["", "REMMET005RAIN.", "REMMET020METAR CALM AND CLEAR"])
        yield isd_line(
            when,
            None if (station, year) == (STATIONS[1], 1986) else gappy(random, -250, year - 1700),
            station=station,
            quality=random.choice("1111155A27"),
            report_type=random.choice(["FM-15", "FM-15", "FM-12", "SAO"]),
            dew_point=gappy(random, -20, 20),
            pressure=gappy(random, 9990, 10010),
            wind_dir=gappy(random, 1, 360),
            wind_speed=gappy(random, 0, 30),
            visibility=random.choice([None, 0, 9999, 10000, 160000]),
            longitude=random.choice([-104650, 8500, None]),
            tail=groups + remarks,
        )


def gsod(random, station, year):
    yield GSOD_HEADER
    for day in days(random, year, 120):
        temp, high, low = (gappy(random, -200, 1000, 99999) / 10 for _ in range(3))
        yield gsod_line(
            day,
            temp,
            station=station,
            high=high,
            low=low,
            precip=random.choice([None, 0, 0.01, 1.25]),
            precip_flag=random.choice("AGGHI"),
            indicators="".join(random.choices("001", k=6)),
        )


def isd_lite(random, station, year):
    for when in sorted({when.replace(minute=0) for when in moments(random, year, 120)}):
        ranges = [(-300, 300), (-20, 20), (9990, 10010), (0, 360), (0, 30), (0, 8), (-1, 5), (0, 9)]
        cells = "".join(f"{gappy(random, *limits, -9999):6d}" for limits in ranges)
        yield f"{when:%Y %m %d %H}{cells}\n"


def ghcn_daily(random, station, year):
    for day in days(random, year, 50):
        for element in random.sample(["TMAX", "TMIN", "TAVG", "PRCP", "SNOW"], 3):
            value = random.randint(-99 if element[0] == "T" else 0, 300)
            flags = ",".join(random.choice(["", "", "", flag]) for flag in "TXE")
            yield f"{station},{day:%Y%m%d},{element},{value},{flags},\n"


def ghcn_hourly(random, station, year):
    yield (
        "STATION|Station_name|DATE|Year|Month|Day|Hour|Minute|LATITUDE|LONGITUDE|ELEVATION|"
        "temperature|temperature_Measurement_Code|temperature_Quality_Code|"
        "temperature_Report_Type|temperature_Source_Code|temperature_Source_Station_ID\n"
    )
    for when in moments(random, year, 60):
        temp = random.choice(["", *(random.randint(-300, 300) / 10 for _ in range(5))])
        yield (
            f"{station}|MILL LANE|{when.isoformat()}|{when:%Y|%m|%d|%H|%M}|39.5|-104.25|1650.2|"
            f"{temp}||{random.choice('11152')}|{random.choice(['FM15', 'FM12'])}|343|X-1\n"
        )


def stations(random, station, year):
    yield '"USAF","WBAN","STATION NAME","CTRY","STATE","ICAO","LAT","LON","ELEV(M)","BEGIN","END"\n'
    for number, day in enumerate(days(random, year, 30)):
        cells = [
            station[:6],
            f"{year % 100}{number:03d}",
            random.choice(TEXTS),
            random.choice(["US", "CH", ""]),
            random.choice(["CO", "", ""]),
            random.choice(["XAAA", "XAAB", ""]),
            f"{random.randint(-3, 3) * 12.125:+07.3f}",
            f"{random.randint(-3, 3) * 40.5:+08.3f}",
            random.choice(["", "+0012.5", "-0003.0", "+1650.2"]),
            f"{day:%Y%m%d}",
            f"{date(2020, 1, random.randint(1, 9)):%Y%m%d}",
        ]
        yield ",".join(f'"{cell}"' for cell in cells) + "\n"


def bike(random, station, year):
    yield TRIP_HEADER
    for when in moments(random, year, 80):
        yield trip_line(
            when + timedelta(seconds=random.choice([0, 0, 1, 59])),
            random.choice([-30, 0, 59, 60, 61, 119, 120, 120000, *random.sample(range(4000), 12)]),
            start_id=random.choice(["72", "7", "720", ""]),
            start_name=random.choice(TEXTS),
            end_name=random.choice(["", *TEXTS]),
            bike_id=str(random.randint(1, 40)),
            rider_type=random.choice(["Subscriber", "Customer", ""]),
        ).replace("40.75,-73.99", random.choice(["40.75,-73.99", "40.1,0.3", "-1.5,1e-3", ","]))


def readings(random, station, year):
    for day in [f"{day:%Y%m%d}" for day in days(random, year, 60)] + [f"{year}0931"]:
        for _ in range(2):
            yield f"{day} {random.uniform(-20, 40):.{random.choice([0, 1, 1, 2, 2, 3])}f}\n"


def words(random, station, year):
    for _ in range(20):
        yield " ".join(random.choices([*TEXTS, station, str(year)], k=5)) + "\n"


WRITERS = [isd, gsod, isd_lite, ghcn_daily, ghcn_hourly, stations, bike, readings, words]
FORMATS = {writer.__name__: writer for writer in WRITERS}


def stations_of(format):
    return GHCN_STATIONS if format.startswith("ghcn") else STATIONS


def write_dataset(folder, format, random):
    """A file for each station and year, in a folder for each year: plain, gzipped or archived."""
    for year in YEARS:
        for station in stations_of(format):
            text = "".join(FORMATS[format](random, station, year)).encode()
            name = f"{station}-{year}"
            suffix, content = random.choice(
                [
                    ("", text),
                    ("", text),
                    (".gz", gzip.compress(text)),
                    (".zip", zipped({name: text})),
                    (".tar", tarred({name: text})),
                ]
            )
            write(folder / str(year) / (name + suffix), content)


def copy_to_heap(db, table, schema="heap"):
    """Makes an ordinary table of the same name and rows in another schema."""
    db.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
    db.execute(f"CREATE TABLE {schema}.{table} AS SELECT * FROM {table}")
    db.execute(f"ANALYZE {schema}.{table}")


def summarize(db, table):
    db.execute("SELECT ncdc.summarize(%s, every => NULL)", (table,))
    db.execute("SELECT ncdc.refresh(%s)", (table,))
