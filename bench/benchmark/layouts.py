"""Teaches the other engines each layout, as SQL for the $terms in a workload's query.

A term is mostly a column of ncdc_fdw's, under the same name. Some give the others a cheaper way:

    $x_key           what to group by for $x, which is then converted once a group
    $max_c, $min_c   the extremes, converted once a group
    $measured        a condition that leaves out the rows that $max_c and $min_c must not see
    $records         a condition that leaves out header lines
    $all             every column that the engine can produce
"""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, field

from .dialects import Dialect
from .inputs import Input

Terms = dict[str, str]

BAD_QUALITY = "('2', '3', '6', '7')"


@dataclass(frozen=True)
class Layout:
    format: str
    terms: Callable[[Dialect], Terms]
    columns: dict[str, str] | None = None  # the types of a CSV's used columns; None for lines
    separator: str = ","
    header: bool = True
    ours: Terms = field(default_factory=dict)

    def from_item(self, dialect: Dialect, data: Input) -> str:
        if self.columns is None:
            return dialect.lines(data)
        names = header_of(data).split(self.separator) if self.header else list(self.columns)
        columns = {name: self.columns.get(name, "") for name in names}
        return dialect.csv(data, columns, self.separator, self.header)


def header_of(data: Input) -> str:
    path = next(path for path in data.unpacked.rglob("*") if path.is_file())
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return str(file.readline()).strip().replace('"', "")


def cut(first: int, last: int, text: str = "l") -> str:
    """Positions count from 1 and include both ends, as in NOAA's documents."""
    return f"substr({text}, {first}, {last - first + 1})"


def listed(columns: Terms) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in columns.items())


def extremes(high: str, low: str, measured: str, celsius: str = "{} / 10.0") -> Terms:
    return {
        "max_c": celsius.format(f"max({high})"),
        "min_c": celsius.format(f"min({low})"),
        "measured": measured,
    }


def identity(d: Dialect, station_key: str, wban_at: int, date_at: int) -> Terms:
    """The columns that ISD and GSOD lines start with."""
    return {
        "station": f"{cut(1, 6, station_key)} || '-' || {cut(wban_at, wban_at + 4, station_key)}",
        "date": d.date.format(cut(date_at, date_at + 7)),
        "year": d.integer.format(cut(date_at, date_at + 3)),
        "month": d.integer.format(cut(date_at + 4, date_at + 5)),
    }


def isd(d: Dialect) -> Terms:
    def good(first: int, last: int, missing: str, flagged: bool = True) -> str:
        present = f"{cut(first, last)} <> '{missing}'"
        return (
            f"{present} AND {cut(last + 1, last + 1)} NOT IN {BAD_QUALITY}" if flagged else present
        )

    def number(first: int, last: int, missing: str, unit: str = "", flagged: bool = True) -> str:
        value = d.integer.format(cut(first, last)) + unit
        return f"CASE WHEN {good(first, last, missing, flagged)} THEN {value} END"

    mandatory = identity(d, cut(5, 15), wban_at=7, date_at=16) | {
        "observed_at": d.minute.format(cut(16, 27)),
        "temp_c": number(88, 92, "+9999", " / 10.0"),
        "temp_quality": cut(93, 93),
        "dew_point_c": number(94, 98, "+9999", " / 10.0"),
        "sea_level_pressure_hpa": number(100, 104, "99999", " / 10.0"),
        "wind_dir_deg": number(61, 63, "999"),
        "wind_speed_ms": number(66, 69, "9999", " / 10.0"),
        "visibility_m": number(79, 84, "999999"),
        "ceiling_m": number(71, 75, "99999"),
        "latitude": number(29, 34, "+99999", " / 1000.0", flagged=False),
        "longitude": number(35, 41, "+999999", " / 1000.0", flagged=False),
        "elevation_m": number(47, 51, "+9999", flagged=False),
        "report_type": f"rtrim({cut(42, 46)})",
    }
    temperature = d.integer.format(cut(88, 92))
    return mandatory | {
        **extremes(temperature, temperature, good(88, 92, "+9999")),
        "station_key": cut(5, 15),
        "date_key": cut(16, 23),
        "mandatory": listed(mandatory),
        "all": listed(mandatory | {"additional": "substr(l, 106)"}),
        # The generator puts the hour's rain in the first group, so no walk is needed.
        "rain_mm": f"sum({d.integer.format(cut(114, 117))}) / 10.0",
        "rain_measured": f"{cut(106, 113)} = 'ADDAA101' AND {cut(114, 117)} <> '9999' "
        f"AND {cut(119, 119)} NOT IN {BAD_QUALITY} "
        f"AND {cut(42, 46)} NOT IN ('FM-16', 'SAOSP', 'SOD  ', 'SOM  ')",
    }


FROM_FAHRENHEIT = "round(({} - 32) * 5 / 9, 2)"


def gsod(d: Dialect) -> Terms:
    def number(first: int, last: int, missing: str, unit: str = "{}") -> str:
        value = unit.format(d.decimal.format(cut(first, last)))
        return f"CASE WHEN {cut(first, last)} <> '{missing}' THEN {value} END"

    from_knots = "round({} * 0.514444, 1)"
    flags = ["fog", "rain", "snow", "hail", "thunder", "tornado"]
    precip_mm = number(119, 123, "99.99", "{} * 25.4")
    columns = identity(d, cut(1, 12), wban_at=8, date_at=15) | {
        "temp_c": number(25, 30, "9999.9", FROM_FAHRENHEIT),
        "high_c": number(103, 108, "9999.9", FROM_FAHRENHEIT),
        "low_c": number(111, 116, "9999.9", FROM_FAHRENHEIT),
        "dew_point_c": number(36, 41, "9999.9", FROM_FAHRENHEIT),
        "temp_f": number(25, 30, "9999.9"),
        "high_f": number(103, 108, "9999.9"),
        "low_f": number(111, 116, "9999.9"),
        "sea_level_pressure_hpa": number(47, 52, "9999.9"),
        "station_pressure_hpa": number(58, 63, "9999.9"),
        "visibility_m": number(69, 73, "999.9", "round({} * 1609.344)"),
        "wind_speed_ms": number(79, 83, "999.9", from_knots),
        "max_wind_speed_ms": number(89, 93, "999.9", from_knots),
        "wind_gust_ms": number(96, 100, "999.9", from_knots),
        "precip_mm": f"CASE WHEN {cut(124, 124)} NOT IN ('H', 'I') THEN {precip_mm} END",
        "precip_flag": cut(124, 124),
        "snow_depth_cm": number(126, 130, "999.9", "round({} * 2.54, 1)"),
        **{flag: f"{cut(at, at)} = '1'" for at, flag in enumerate(flags, 133)},
    }
    temperature = d.decimal.format(cut(25, 30))
    # The header has '  TEMP' in that place.
    measured = f"{cut(25, 30)} NOT IN ('9999.9', '  TEMP')"
    return columns | {
        **extremes(temperature, temperature, measured, FROM_FAHRENHEIT),
        "station_key": cut(1, 12),
        "date_key": cut(15, 22),
        "records": f"{cut(1, 1)} <> 'S'",
        "all": listed(columns),
    }


def isd_csv(d: Dialect) -> Terms:
    text = cut(1, 5, "TMP")
    measured = f"{text} <> '+9999' AND {cut(7, 7, 'TMP')} NOT IN {BAD_QUALITY}"
    temperature = d.integer.format(text)
    return {"year": cut(1, 4, '"DATE"'), **extremes(temperature, temperature, measured)}


def gsod_csv(d: Dialect) -> Terms:
    temperature = d.decimal.format('"TEMP"')
    return {
        "year": cut(1, 4, '"DATE"'),
        **extremes(temperature, temperature, "\"TEMP\" <> '9999.9'", FROM_FAHRENHEIT),
    }


def isd_lite(d: Dialect) -> Terms:
    temperature = d.padded_integer.format(cut(14, 19))
    measured = f"{cut(14, 19)} <> ' -9999'"
    return {"year": d.integer.format(cut(1, 4)), **extremes(temperature, temperature, measured)}


def ghcn_hourly(_: Dialect) -> Terms:
    measured = f"temperature IS NOT NULL AND temperature_Quality_Code NOT IN {BAD_QUALITY}"
    return {"year": '"Year"', **extremes("temperature", "temperature", measured, "{}")}


def ghcn_dly(d: Dialect) -> Terms:
    def days(element: str, best: str, worst: int) -> str:
        values = ", ".join(
            f"CASE WHEN {cut(at + 6, at + 6)} = ' ' AND {cut(at, at + 4)} <> '-9999' "
            f"THEN {d.padded_integer.format(cut(at, at + 4))} ELSE {worst} END"
            for at in range(22, 270, 8)
        )
        return f"CASE WHEN {cut(18, 21)} = '{element}' THEN {best}({values}) ELSE {worst} END"

    high, low = days("TMAX", "greatest", -9999), days("TMIN", "least", 9999)
    measured = f"{cut(18, 21)} IN ('TMAX', 'TMIN')"
    return {"year": d.integer.format(cut(12, 15)), **extremes(high, low, measured)}


def ghcn_csv(d: Dialect) -> Terms:
    high = "CASE WHEN element = 'TMAX' THEN amount ELSE -9999 END"
    low = "CASE WHEN element = 'TMIN' THEN amount ELSE 9999 END"
    return {
        "year": d.quotient.format("ymd", 10000),
        **extremes(high, low, "coalesce(flag, '') = ''"),
    }


def ghcn_wide(_: Dialect) -> Terms:
    def good(element: str) -> str:
        return f"CASE WHEN {cut(2, 2, element + '_ATTRIBUTES')} = ',' THEN {element} END"

    celsius = "round(({} - 32) * 5 / 9.0, 1)"
    return {"year": cut(1, 4, '"DATE"'), **extremes(good("TMAX"), good("TMIN"), "true", celsius)}


def ssod(_: Dialect) -> Terms:
    mean = "mean_temperature"
    return {"year": '"Year"', **extremes(mean, mean, f"{mean} > -9999", "{}")}


def lcd(_: Dialect) -> Terms:
    """By the year as written, which spares the others the change from local time to UTC."""
    temp = "HourlyDryBulbTemperature"
    return {"year": cut(1, 4, '"DATE"'), **extremes(temp, temp, f"{temp} IS NOT NULL", "{}")}


def stations(_: Dialect) -> Terms:
    return {"country": "CTRY"}


def classic(d: Dialect) -> Terms:
    return {"minutes": d.quotient.format("tripduration", 60)}


def quoted(_: Dialect) -> Terms:
    return {"duration_s": "tripduration", "start_station_name": '"start station name"'}


def month_first(d: Dialect) -> Terms:
    day = d.first_word.format("starttime")
    return {"duration_s": "tripduration", "date": d.month_first_date.format(day), "date_key": day}


LYFT_COLUMNS = {
    **dict.fromkeys(["ride_id", "rideable_type", "member_casual"], "text"),
    **dict.fromkeys(["started_at", "ended_at"], "time"),
    **{f"{end}_station_{part}": "text" for end in ("start", "end") for part in ("name", "id")},
    **{f"{end}_{axis}": "float" for end in ("start", "end") for axis in ("lat", "lng")},
}


def lyft(d: Dialect) -> Terms:
    derived = {
        "duration_s": d.seconds.format("started_at", "ended_at"),
        "date": "CAST(started_at AS date)",
        "year": "extract(year FROM started_at)",
        "month": "extract(month FROM started_at)",
        "is_member": "member_casual = 'member'",
    }
    return derived | {
        **{f"{end}_latitude": f"{end}_lat" for end in ("start", "end")},
        **{f"{end}_longitude": f"{end}_lng" for end in ("start", "end")},
        "minutes": d.quotient.format(derived["duration_s"], 60),
        "all": f"{', '.join(LYFT_COLUMNS)}, {listed(derived)}",
    }


def readings(_: Dialect) -> Terms:
    digits = "CAST(ymd AS text)"
    parts = [cut(1, 4, digits), cut(5, 6, digits), cut(7, 8, digits)]
    return {"day": " || '-' || ".join(parts), "day_key": "ymd"}


def words(d: Dialect) -> Terms:
    return {"words": f"(SELECT {d.words.format('l')} AS word FROM $table) AS w WHERE word <> ''"}


DAILY_EXTREMES = {"max_c": "max(high_c)", "min_c": "min(low_c)"}
GHCN_COLUMNS = {
    "id": "",
    "ymd": "int",
    "element": "text",
    "amount": "int",
    "measurement": "",
    "flag": "text",
    "origin": "",
    "clock": "",
}

# By the generator's names for them.
LAYOUTS = {
    "isd": Layout("isd", isd),
    "isd-csv": Layout("isd", isd_csv, {"DATE": "text", "TMP": "text"}),
    "isd-lite": Layout("isd_lite", isd_lite),
    "gsod": Layout("gsod", gsod),
    "gsod-csv": Layout("gsod", gsod_csv, {"DATE": "text", "TEMP": "text"}),
    "ghcn-hourly": Layout(
        "ghcn_hourly",
        ghcn_hourly,
        {"Year": "int", "temperature": "float?", "temperature_Quality_Code": "text"},
        separator="|",
    ),
    "ghcn-dly": Layout("ghcn_daily", ghcn_dly, ours=DAILY_EXTREMES),
    "ghcn-csv": Layout("ghcn_daily", ghcn_csv, GHCN_COLUMNS, header=False, ours=DAILY_EXTREMES),
    "ghcn-wide": Layout(
        "ghcn_daily",
        ghcn_wide,
        {"DATE": "text"}
        | dict.fromkeys(["TMAX", "TMIN"], "float?")
        | dict.fromkeys(["TMAX_ATTRIBUTES", "TMIN_ATTRIBUTES"], "text"),
        ours=DAILY_EXTREMES,
    ),
    "ssod": Layout("gsod", ssod, {"Year": "int", "mean_temperature": "float"}),
    "lcd": Layout(
        "isd",
        lcd,
        {"DATE": "text", "HourlyDryBulbTemperature": "float?"},
        ours={"year": "extract(year FROM local_date)"},
    ),
    "stations": Layout("stations", stations, {"CTRY": "text"}),
    "classic": Layout("bike", classic, {"tripduration": "int"}),
    "quoted": Layout("bike", quoted, {"tripduration": "int", "start station name": "text"}),
    "month-first": Layout("bike", month_first, {"tripduration": "int", "starttime": "text"}),
    "lyft": Layout("bike", lyft, LYFT_COLUMNS),
    "lyft-month": Layout(
        "bike", lyft, LYFT_COLUMNS, ours={"max_c": "max(duration_s)", "min_c": "min(duration_s)"}
    ),
    "readings": Layout(
        "readings", readings, {"ymd": "int", "temp_c": "float"}, separator=" ", header=False
    ),
    "words": Layout("words", words),
}

# The terms that are not simply the column of that name in ncdc_fdw.
OUR_TERMS = {
    "max_c": "max(temp_c)",
    "min_c": "min(temp_c)",
    "minutes": "duration_s / 60",
    # The peers add up the one-hour amounts.
    "rain_mm": "sum(precip_1h_mm)",
    "rain_measured": "precip_1h_mm IS NOT NULL",
    "words": "$table",
    "rows": "$table",
    "all": "*",
    "mandatory": "station, date, year, month, observed_at, temp_c, temp_quality, dew_point_c, "
    "sea_level_pressure_hpa, wind_dir_deg, wind_speed_ms, visibility_m, ceiling_m, latitude, "
    "longitude, elevation_m, report_type",
}
CONDITIONS = ["measured", "rain_measured", "records"]
