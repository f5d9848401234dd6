"""Running a page of the manual, and the invented files that its examples find under /data."""

import gzip
import math
import random
import re
from collections import namedtuple
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import psycopg
from samples import TRIP_HEADER, gsod_line, isd_line, write, zipped
from stores import use_endpoint

ROOT = Path(__file__).resolve().parents[2]
YEARS = (2022, 2023, 2024)

# A block of SQL, and the output that the page shows straight after it, if any.
EXAMPLE = re.compile(r"```sql\n(.*?)```\n(?:\n```text\n(.*?)```\n)?", re.DOTALL)

Station = namedtuple("Station", "station name latitude longitude")
Report = namedtuple("Report", "station at year temp rain flagged")
Day = namedtuple("Day", "station date year mean_f high_f low_f")
Trip = namedtuple("Trip", "start duration is_member has_birth_year origin destination")
Dock = namedtuple("Dock", "name latitude longitude")

REPORTING = (
    Station("990001-99999", "PLAINS AIRPORT", 39.8, -104.7),
    Station("990002-99999", "FOOTHILLS", 40.4, -105.0),
)
# Each is the nearest to a shop of the recipes, and lacks the data that the recipe asks for.
SUMMER_ONLY = Station("990003-99999", "SUMMER CAMP", 38.9, -104.9)
CLOSED = Station("990004-99999", "OLD FORT", 40.6, -105.1)

DOCKS = (
    Dock("Mill Lane", 39.75, -104.99),
    Dock("Harbour Gate", 39.74, -104.97),
    Dock("Old Bridge", 39.77, -105.0),
    Dock("Workshop TEST", 39.7, -105.0),
)


def season(day):
    """From -1 in the depth of winter to 1 at the height of summer."""
    return -math.cos((day.timetuple().tm_yday - 15) * 2 * math.pi / 365)


def days_of(year):
    first = date(year, 1, 1)
    return [first + timedelta(days=n) for n in range((date(year + 1, 1, 1) - first).days)]


def ghcnh_file(*readings):
    """The text of a GHCN-hourly file, from pairs of a time and a temperature."""
    lines = (f"USW00099999|{at}|{temp}|1\n" for at, temp in readings)
    return "STATION|DATE|temperature|temperature_Quality_Code\n" + "".join(lines)


class World:
    """The files, and the records that went into them."""

    def __init__(self, folder):
        self.folder = folder
        self.random = random.Random(1)
        self.reports, self.days, self.trips = [], [], []
        for year in YEARS:
            for place in REPORTING:
                self._write_reports(place.station, year)
                self._write_days(place.station, year, days_of(year))
            self._write_days(SUMMER_ONLY.station, year, days_of(year)[150:240])
        self._write_stations()
        self._write_trips()
        self._write_inbox()

    def _write_reports(self, station, year):
        lines = []
        for day in days_of(year):
            for hour in range(24):
                at = datetime(day.year, day.month, day.day, hour, 53)
                tenths = round(100 + 150 * season(day) + self.random.gauss(0, 40))
                rain = self.random.randint(1, 30) if self.random.random() < 0.1 else 0
                flagged = self.random.random() < 0.001
                # A special report in each wet hour, which a join on the hour must not count.
                kinds = [(at - timedelta(minutes=30), "FM-16")] * (rain > 0) + [(at, "FM-15")]
                for when, kind in kinds:
                    temp = 600 if flagged else tenths
                    amount = Decimal(rain).scaleb(-1) if kind == "FM-15" else None
                    self.reports.append(
                        Report(station, when, year, Decimal(temp).scaleb(-1), amount, flagged)
                    )
                    lines.append(
                        isd_line(
                            when,
                            temp,
                            station=station,
                            quality="3" if flagged else "1",
                            report_type=kind,
                            tail=f"ADDAA101{rain:04d}91",
                        )
                    )
        packed = gzip.compress("".join(lines).encode(), 1)
        write(self.folder / f"noaa/{year}/{station}-{year}.gz", packed)

    def _write_days(self, station, year, dates):
        lines = []
        for day in dates:
            mean = Decimal(round(500 + 250 * season(day) + self.random.gauss(0, 60))).scaleb(-1)
            self.days.append(Day(station, day, year, mean, mean + 13, mean - 12))
            lines.append(gsod_line(day, mean, station=station, high=mean + 13, low=mean - 12))
        write(self.folder / f"gsod/{year}/{station}-{year}.op", *lines)

    def _write_stations(self):
        write(
            self.folder / "isd-history.csv",
            "USAF,WBAN,STATION NAME,CTRY,STATE,ICAO,LAT,LON,ELEV(M),BEGIN,END\n",
            *(
                f"{station.replace('-', ',')},{name},US,CO,,{lat},{lon},1600,19900101,20241231\n"
                for station, name, lat, lon in (*REPORTING, SUMMER_ONLY, CLOSED)
            ),
        )

    def _write_trips(self):
        """June 2024, half in an old layout and half zipped in a new one. Rain puts riders off."""
        wet = {
            summer_hour(report.at)
            for report in self.reports
            if report.station == REPORTING[0].station and report.rain
        }
        old = [TRIP_HEADER]
        new = [
            "ride_id,started_at,ended_at,start_station_name,start_lat,start_lng,"
            "end_station_name,end_lat,end_lng,member_casual\n"
        ]
        routes = random.Random(2)
        for hour in (datetime(2024, 6, 1) + timedelta(hours=n) for n in range(30 * 24)):
            for _ in range(self.random.randint(0, 6 if hour in wet else 20)):
                start = hour + timedelta(seconds=self.random.randrange(3600))
                member = self.random.random() < 0.7
                duration = round(self.random.gammavariate(2, 350 if member else 600))
                origin = routes.choices(DOCKS, (50, 30, 19, 1))[0]
                destination = routes.choices(DOCKS, (30, 45, 25, 0))[0]
                self.trips.append(
                    Trip(start, duration, member, hour.day <= 15, origin, destination)
                )
                times = f"{start},{start + timedelta(seconds=duration)}"
                here, there = (",".join(map(str, dock)) for dock in (origin, destination))
                if hour.day <= 15:
                    kind = "Subscriber" if member else "Customer"
                    old.append(f"{duration},{times},,{here},,{there},17109,{kind},1984,1\n")
                else:
                    kind = "member" if member else "casual"
                    new.append(f"R{len(new)},{times},{here},{there},{kind}\n")
        write(self.folder / "trips/old.csv", *old)
        write(self.folder / "trips/new.zip", zipped({"new.csv": "".join(new)}))

    def _write_inbox(self):
        inbox = self.folder / "inbox"
        lines = [isd_line(f"2011-03-04 0{hour}:00", 123) for hour in range(4)]
        write(inbox / "a", lines[0], lines[1].replace("+0123", "+01X3"), lines[2][:60], "\n")
        write(inbox / "b", lines[3])
        write(inbox / "b.gz", gzip.compress(lines[3].encode()))
        write(inbox / "c.gz", "<html>Not Found</html>\n")
        write(inbox / "d.gz", gzip.compress("".join(lines).encode())[:-6])
        write(inbox / "readme.txt", "About these files\n")


def summer_hour(utc):
    """The hour on Denver's clock, from March to November."""
    return utc.replace(minute=0) - timedelta(hours=6)


def squeezed(lines):
    """Without psql's padding and rules, so that only the cells count."""
    cells = ("|".join(cell.strip() for cell in line.split("|")) for line in lines)
    return [line for line in cells if line.strip("-+")]


def printed(result):
    """A result's header and rows, as the server spelt them."""
    columns = range(result.nfields)
    rows = [[result.fname(column) for column in columns]]
    rows += [[result.get_value(row, column) for column in columns] for row in range(result.ntuples)]
    return [b"|".join(cell or b"" for cell in row).decode() for row in rows]


def messages(severity, diagnostic):
    parts = {
        severity: diagnostic.message_primary,
        "DETAIL": diagnostic.message_detail,
        "HINT": diagnostic.message_hint,
    }
    return [f"{label}:  {text}" for label, text in parts.items() if text]


class Page:
    """Runs a page's examples in order, and checks the output that it shows for them."""

    def __init__(self, name, db, folder, store):
        self.name = name
        self.db = db
        self.folder = str(folder)
        self.store = store
        self.examples = EXAMPLE.findall((ROOT / name).read_text())
        self.output = []
        db.connection.add_notice_handler(self._note)

    def _note(self, diagnostic):
        self.output += messages(diagnostic.severity_nonlocalized, diagnostic)

    def _localized(self, statement):
        """Every path, address and bucket of the manual leads to this test's own files or store."""
        if re.search("s3://|attach_dataset", statement):
            servers = self.db.column("SELECT srvname FROM pg_foreign_server")
            for server in {"ncdc", *servers}:
                use_endpoint(self.db, self.store.url, server)
        statement = re.sub(r"https?://[^/']+", self.store.url, statement)
        return re.sub(r"""(?<=['"])/data""", self.folder, statement)

    def run(self, fragment):
        """Runs the next example, which must hold `fragment`. Returns its last rows, or SQLSTATE."""
        sql, shown = self.examples.pop(0)
        assert fragment in sql
        self.output = []
        try:
            # One at a time, as psql sends them, so that each is a transaction.
            for statement in re.split(r";(?: +--.*)?\n", sql)[:-1]:
                cursor = self.db.execute(self._localized(statement))
        except psycopg.Error as error:
            if not shown.startswith("ERROR"):
                raise
            self.output += messages("ERROR", error.diag)
            result = error.sqlstate
        else:
            result = cursor.fetchall() if cursor.description else None
            self.output += printed(cursor.pgresult) if cursor.description else []
        if shown:
            self.check(shown, [line.replace(self.folder, "/data") for line in self.output])
        return result

    def check(self, shown, output):
        """A page may leave out lines, if it says so with a line of dots."""
        wanted, actual = squeezed(shown.splitlines()), squeezed(output)
        if "..." in wanted:
            wanted = [line for line in wanted if line != "..."]
            actual = [line for line in actual if line in wanted]
        assert actual == wanted

    def plan(self, fragment):
        """Runs the next example, an EXPLAIN. Returns its labelled lines as a dictionary."""
        lines = (line.strip().partition(": ") for (line,) in self.run(fragment))
        return {label: value for label, _, value in lines}
