"""A plain reader of NOAA's files, written from the format documents, to compare columns with."""

import csv
import gzip
from datetime import date, datetime, timedelta, timezone
from decimal import ROUND_FLOOR, ROUND_HALF_UP, Decimal

BAD_QUALITY = {"2", "3", "6", "7"}
NOT_ROUTINE = {"FM-16", "FM16", "SAOSP", "SOD", "SOM"}


def lines_of(path):
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode().splitlines()


def cut(line, first, last):
    """Positions count from 1 and are inclusive, as in NOAA's documents."""
    return line[first - 1 : last]


def text(cell):
    return cell.strip() or None


def number(cell):
    return Decimal(cell) if cell.strip() else None


def rounded(value, decimals):
    return None if value is None else value.quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)


def day(digits):
    return date(int(digits[:4]), int(digits[4:6]), int(digits[6:])) if digits.strip() else None


def calendar(when):
    return {"date": when, "year": when.year, "month": when.month}


def position(latitude, longitude, elevation):
    if latitude == longitude == 0:
        latitude = longitude = None
    if elevation is not None and not -999 < elevation < 9999:
        elevation = None
    return {"latitude": latitude, "longitude": longitude, "elevation_m": elevation}


def report_time(clock, longitude, report_type=None):
    local_date = None
    if longitude is not None:
        hours = (longitude / 15 + Decimal("0.5")).to_integral_value(ROUND_FLOOR)
        # A summary is stamped at the end of its day, by a clock that need not be the sun's.
        hours -= 6 if report_type in ("SOD", "SOM") else 0
        local_date = (clock + timedelta(hours=int(hours))).date()
    return {
        "observed_at": clock.replace(tzinfo=timezone.utc),
        **calendar(clock.date()),
        "local_time": None,
        "local_date": local_date,
    }


def measure(digits, quality="1", divisor=1):
    if quality in BAD_QUALITY or (digits[0] != "-" and set(digits.lstrip("+")) == {"9"}):
        return None
    return Decimal(digits) / divisor


def first_known(values):
    return next((value for value in values if value is not None), None)


def group_columns(groups, report_type):
    def family(letters):
        return [body.split(",") for name, body in sorted(groups.items()) if name[:2] == letters]

    def rain(period):
        return first_known(
            measure("0" if condition == "2" else depth, quality, 10)
            for hours, depth, condition, quality in family("AA")
            if hours == period
        )

    def extreme(kinds):
        return first_known(measure(f[2], f[3], 10) for f in family("KA") if f[1] in kinds)

    daily = report_type == "SOD"
    cover = first_known(measure(f[0], f[2]) for f in family("GF"))
    return {
        "high_c": extreme("MP") if daily else None,
        "low_c": extreme("NO") if daily else None,
        "precip_mm": None if report_type in NOT_ROUTINE else rain("01"),
        "daily_precip_mm": rain("24") if daily else None,
        "snow_depth_cm": first_known(measure(f[0], f[2]) for f in family("AJ")),
        "wind_gust_ms": first_known(measure(f[0], f[1], 10) for f in family("OC")),
        "station_pressure_hpa": first_known(measure(f[2], f[3], 10) for f in family("MA")),
        "cloud_cover_oktas": cover if cover is not None and cover <= 8 else None,
        "additional": groups or None,
    }


def remarks(section):
    found = []
    while section[:3] in ("SYN", "MET", "AWY", "SOD", "SOM", "HPD"):
        end = 6 + int(section[3:6])
        found.append(section[6:end].strip())
        section = section[end:]
    return " ".join(found).strip() or None


def isd_report(line, groups):
    """The groups come from the caller, and must spell out the line's additional section."""
    tail = line[105:].removeprefix("ADD")
    section = "".join(name + body.replace(",", "") for name, body in sorted(groups.items()))
    assert tail.ljust(len(section)).startswith(section), line
    tail = tail[len(section) :]
    assert tail[:3] in ("", "REM", "EQD", "QNN"), line

    def field(first, last, divisor=1):
        return measure(cut(line, first, last), line[last], divisor)

    clock = datetime.combine(day(cut(line, 16, 23)), datetime.min.time()) + timedelta(
        hours=int(cut(line, 24, 25)), minutes=int(cut(line, 26, 27))
    )
    report_type = text(cut(line, 42, 46).replace("99999", ""))
    longitude = measure(cut(line, 35, 41), divisor=1000)
    return {
        "station": f"{cut(line, 5, 10)}-{cut(line, 11, 15)}",
        **report_time(clock, longitude, report_type),
        **position(measure(cut(line, 29, 34), divisor=1000), longitude, number(cut(line, 47, 51))),
        "report_type": report_type,
        "wind_dir_deg": field(61, 63),
        "wind_speed_ms": field(66, 69, 10),
        "ceiling_m": field(71, 75),
        "visibility_m": field(79, 84),
        "temp_c": field(88, 92, 10),
        "temp_quality": line[92],
        "dew_point_c": field(94, 98, 10),
        "sea_level_pressure_hpa": field(100, 104, 10),
        **group_columns(groups, report_type),
        "remarks": remarks(tail[3:]) if tail.startswith("REM") else None,
    }


def isd_csv(path):
    for row in csv.DictReader(lines_of(path)):
        wind = row["WND"].split(",")
        groups = {name: cell for name, cell in row.items() if name[-1].isdigit() and cell}
        place = [number(row[name]) for name in ("LATITUDE", "LONGITUDE", "ELEVATION")]
        yield {
            "station": f"{row['STATION'][:6]}-{row['STATION'][6:]}",
            **report_time(datetime.fromisoformat(row["DATE"]), place[1], text(row["REPORT_TYPE"])),
            **position(*place),
            "report_type": text(row["REPORT_TYPE"]),
            "wind_dir_deg": measure(*wind[:2]),
            "wind_speed_ms": measure(*wind[3:], 10),
            "ceiling_m": measure(*row["CIG"].split(",")[:2]),
            "visibility_m": measure(*row["VIS"].split(",")[:2]),
            "temp_c": measure(*row["TMP"].split(","), 10),
            "temp_quality": row["TMP"][-1],
            "dew_point_c": measure(*row["DEW"].split(","), 10),
            "sea_level_pressure_hpa": measure(*row["SLP"].split(","), 10),
            **group_columns(groups, text(row["REPORT_TYPE"])),
            "remarks": remarks(row["REM"]),
        }


GSOD_POSITIONS = {
    "TEMP": (25, 30),
    "TEMP_ATTRIBUTES": (32, 33),
    "DEWP": (36, 41),
    "SLP": (47, 52),
    "STP": (58, 63),
    "VISIB": (69, 73),
    "WDSP": (79, 83),
    "MXSPD": (89, 93),
    "GUST": (96, 100),
    "MAX": (103, 108),
    "MIN": (111, 116),
    "PRCP": (119, 123),
    "PRCP_ATTRIBUTES": (124, 124),
    "SNDP": (126, 130),
    "FRSHTT": (133, 138),
}


def gsod_day(cells):
    def value(name, missing="9999.9"):
        return None if cells[name].strip() == missing else Decimal(cells[name])

    def celsius(name):
        return None if value(name) is None else rounded((value(name) - 32) * 5 / 9, 2)

    def metric(name, factor, decimals, missing="999.9"):
        return None if value(name, missing) is None else rounded(value(name) * factor, decimals)

    def speed(name):
        knots = value(name, "999.9")
        return None if knots is None else rounded(knots * 1852 / 3600, 2)

    flag = text(cells["PRCP_ATTRIBUTES"])
    rain = None if flag in ("H", "I") else metric("PRCP", Decimal("25.4"), 3, "99.99")
    rain_hours = {"A": 6, "B": 12, "C": 18, "D": 24, "E": 12, "F": 24, "G": 24}
    indicators = ("fog", "rain", "snow", "hail", "thunder", "tornado")
    return {
        "temp_c": celsius("TEMP"),
        "high_c": celsius("MAX"),
        "low_c": celsius("MIN"),
        "dew_point_c": celsius("DEWP"),
        "temp_f": value("TEMP"),
        "high_f": value("MAX"),
        "low_f": value("MIN"),
        "sea_level_pressure_hpa": value("SLP"),
        "station_pressure_hpa": value("STP"),
        "visibility_m": metric("VISIB", Decimal("1609.344"), 1),
        "wind_speed_ms": speed("WDSP"),
        "max_wind_speed_ms": speed("MXSPD"),
        "wind_gust_ms": speed("GUST"),
        "hours": int(cells["TEMP_ATTRIBUTES"]),
        "precip_mm": rain,
        "precip_hours": None if rain is None else rain_hours.get(flag),
        "precip_flag": flag,
        "snow_depth_cm": metric("SNDP", Decimal("2.54"), 3),
        **{name: digit == "1" for name, digit in zip(indicators, cells["FRSHTT"], strict=True)},
    }


def gsod_op(path):
    for line in lines_of(path)[1:]:
        yield {
            "station": cut(line, 1, 12).replace(" ", "-"),
            **calendar(day(cut(line, 15, 22))),
            **gsod_day({name: cut(line, *place) for name, place in GSOD_POSITIONS.items()}),
            **position(None, None, None),
        }


def gsod_csv(path):
    for row in csv.DictReader(lines_of(path)):
        if int(row["STP_ATTRIBUTES"]) == 0:
            row["STP"] = "9999.9"
        elif Decimal(row["STP"]) < 100:
            row["STP"] = "1" + row["STP"].strip()
        yield {
            "station": f"{row['STATION'][:6]}-{row['STATION'][6:]}",
            **calendar(date.fromisoformat(row["DATE"])),
            **gsod_day(row),
            **position(*(number(row[name]) for name in ("LATITUDE", "LONGITUDE", "ELEVATION"))),
        }


def isd_lite(path):
    for line in lines_of(path):
        cells = [int(cell) for cell in line.split()]
        temp, dew, pressure, direction, speed, cover, rain, _ = (
            None if cell == -9999 else Decimal(cell) for cell in cells[4:]
        )
        yield {
            "station": path.name[:12],
            **report_time(datetime(*cells[:4]), None),
            "temp_c": temp and temp / 10,
            "dew_point_c": dew and dew / 10,
            "sea_level_pressure_hpa": pressure and pressure / 10,
            "wind_dir_deg": direction or None,
            "wind_speed_ms": speed and speed / 10,
            "cloud_cover_oktas": cover if cover is not None and cover <= 8 else None,
            "precip_mm": rain and max(rain, 0) / 10,
        }


def ghcn_element(station, when, element, written, flags):
    in_tenths = element[:3] in ("WSF", "MDT") or element in (
        *("TMAX", "TMIN", "TAVG", "TOBS", "PRCP", "AWND", "WESD", "WESF", "EVAP", "MDPR"),
    )
    measurement, quality, source = map(text, flags)
    value = None if quality else Decimal(written) / (10 if in_tenths else 1)
    repeats = {"temp_c": "TAVG", "high_c": "TMAX", "low_c": "TMIN", "precip_mm": "PRCP"}
    known = value is not None
    return {
        "precip_hours": 24 if known and element == "PRCP" else None,
        "snowfall_cm": value / 10 if known and element == "SNOW" else None,
        "snow_depth_cm": value / 10 if known and element == "SNWD" else None,
        "wind_speed_ms": value if element == "AWND" else None,
        "station": station,
        **calendar(day(when)),
        "element": element,
        "value": value,
        "measurement_flag": measurement,
        "quality_flag": quality,
        "source_flag": source,
        **{column: value if element == name else None for column, name in repeats.items()},
    }


def ghcn_dly(path):
    for line in lines_of(path):
        for slot in range(31):
            cell = line[21 + 8 * slot :][:8]
            if cell[:5] != "-9999":
                when = f"{line[11:17]}{slot + 1:02}"
                yield ghcn_element(line[:11], when, line[17:21], cell[:5], cell[5:])


def ghcn_csv(path):
    for row in csv.reader(lines_of(path)):
        yield ghcn_element(*row[:4], row[4:7])


def ghcn_report(row):
    def value(name, read=number):
        quality = row[f"{name}_Quality_Code"]
        removed = "5" in quality and int(row[f"{name}_Source_Code"]) in (*range(220, 224), 347, 348)
        bad = removed or BAD_QUALITY & set(quality) or any(map(str.islower, quality))
        return None if bad else read(row[name])

    place = [number(row[name]) for name in ("LATITUDE", "LONGITUDE", "ELEVATION")]
    routine = row["precipitation_Report_Type"] not in NOT_ROUTINE
    return {
        "station": row["STATION"],
        **report_time(datetime.fromisoformat(row["DATE"]), place[1]),
        **position(*place),
        "report_type": text(row["temperature_Report_Type"]),
        "temp_c": value("temperature"),
        "temp_quality": text(row["temperature_Quality_Code"]),
        "dew_point_c": value("dew_point_temperature"),
        "sea_level_pressure_hpa": value("sea_level_pressure"),
        "station_pressure_hpa": value("station_level_pressure"),
        "wind_dir_deg": value("wind_direction"),
        "wind_speed_ms": value("wind_speed"),
        "wind_gust_ms": value("wind_gust"),
        "visibility_m": value("visibility") and value("visibility") * 1000,
        "ceiling_m": value("ceiling_height"),
        "precip_mm": value("precipitation") if routine else None,
        "snow_depth_cm": value("snow_depth") and value("snow_depth") / 10,
        "cloud_cover_oktas": value("sky_condition", lambda cell: number(cell[:2])),
        "remarks": remarks(row["REM"]),
    }


def ghcn_hourly(path):
    return map(ghcn_report, csv.DictReader(lines_of(path), delimiter="|", quoting=csv.QUOTE_NONE))


def station(identifier, labels, place, first="", last=""):
    return {
        "station": identifier,
        **dict(zip(("name", "country", "state", "icao"), map(text, labels), strict=True)),
        **position(*place),
        "first_date": day(first),
        "last_date": day(last),
    }


def isd_history_csv(path):
    for row in csv.reader(lines_of(path)):
        yield station(f"{row[0]}-{row[1]}", row[2:6], map(number, row[6:9]), *row[9:])


def listed_lines(path):
    lines = lines_of(path)
    header = next(i for i, line in enumerate(lines) if line.startswith("USAF   WBAN"))
    return [line for line in lines[header + 1 :] if line.strip()]


def cuts(line, *places):
    return [cut(line, *place) for place in places]


def isd_history_text(path):
    for line in listed_lines(path):
        yield station(
            line[:12].replace(" ", "-"),
            cuts(line, (14, 42), (44, 45), (49, 50), (52, 56)),
            map(number, cuts(line, (58, 64), (66, 73), (75, 81))),
            *cuts(line, (83, 90), (92, 99)),
        )


def ish_history_text(path):
    for line in listed_lines(path):
        place = zip(cuts(line, (59, 64), (66, 72), (74, 79)), (1000, 1000, 10), strict=True)
        yield station(
            line[:12].replace(" ", "-"),
            cuts(line, (14, 42), (47, 48), (50, 51), (53, 57)),
            [Decimal(cell) / divisor if cell.strip(" -9") else None for cell, divisor in place],
        )


def ghcn_station_list(path):
    for line in lines_of(path):
        yield station(
            line[:11],
            [*cuts(line, (42, 71), (1, 2), (39, 40)), ""],
            map(number, cuts(line, (13, 20), (22, 30), (32, 37))),
        )
