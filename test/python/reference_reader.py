"""A plain reader of NOAA's files, written from the format documents, to compare columns with."""

import csv
import gzip
import re
from datetime import date, datetime, timedelta, timezone
from decimal import ROUND_FLOOR, ROUND_HALF_UP, Decimal

import reference_rules as rules

BAD_QUALITY = {"2", "3", "6", "7"}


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
    if latitude == longitude == 0 or abs(latitude or 0) > 90 or abs(longitude or 0) > 180:
        latitude = longitude = None
    if elevation is not None and not -999 < elevation < 9999:
        elevation = None
    return {"latitude": latitude, "longitude": longitude, "elevation_m": elevation}


def solar_clock(clock, longitude):
    hours = (longitude / 15 + Decimal("0.5")).to_integral_value(ROUND_FLOOR)
    return clock + timedelta(hours=int(hours))


def report_time(clock, longitude, report_type=None):
    utc_date = clock.date()
    local_date = None if longitude is None else solar_clock(clock, longitude).date()
    if report_type in rules.SUMMARIES:
        utc_date = local_date = (clock - timedelta(hours=11, minutes=30)).date()
    return {
        "observed_at": clock.replace(tzinfo=timezone.utc),
        **calendar(utc_date),
        "local_time": None,
        "local_date": local_date,
    }


def measure(digits, quality="1", divisor=1):
    if quality in BAD_QUALITY or (digits[0] != "-" and set(digits.lstrip("+")) == {"9"}):
        return None
    return Decimal(digits) / divisor


def first_known(values):
    return next((value for value in values if value is not None), None)


def wind_speed(kind, digits, quality):
    return measure("0" if kind == "C" else digits, quality, 10)


def group_columns(groups, report_type, clock, longitude):
    def family(letters):
        return [body.split(",") for name, body in sorted(groups.items()) if name[:2] == letters]

    amounts = [
        (
            12 if hours == "99" else int(hours),
            measure("0" if condition == "2" and depth + quality != "99999" else depth, quality, 10),
            report_type,
        )
        for hours, depth, condition, quality in family("AA")
    ]

    def period_extremes(kinds):
        end = solar_clock(clock, longitude or Decimal(0))
        return [
            value
            for period, kind, degrees, quality in family("KA")
            if kind in kinds and period != "999" and report_type not in rules.SUMMARIES
            if rules.fits_day(end, Decimal(period) / 10, kinds == "NO")
            if (value := measure(degrees, quality, 10)) is not None
        ]

    def codes(letters):
        return [int(code) for code, quality in family(letters) if quality not in BAD_QUALITY]

    def extreme(kinds):
        return first_known(measure(f[2], f[3], 10) for f in family("KA") if f[1] in kinds)

    daily = report_type == "SOD"
    total = first_known(measure(f[0], f[2]) for f in family("GF"))
    classes = {"0": "00", "1": "02", "2": "04", "3": "07", "4": "08", "5": "09"}
    layers = [measure(f[0], f[1]) for f in family("GA")] + [
        measure(classes.get(f[0], "99") if f[1] == "99" else f[1], f[2]) for f in family("GD")
    ]
    snowfall = first_known(measure("0" if f[2] == "3" else f[1], f[3], 10) for f in family("AN"))
    days_rain = first_known(depth for hours, depth, _ in amounts if hours == 24)
    return {
        "high_c": extreme("MP") if daily else None,
        "low_c": extreme("NO") if daily else None,
        "period_high_c": max(period_extremes("MP"), default=None),
        "period_low_c": min(period_extremes("NO"), default=None),
        "amounts": amounts,
        "daily_precip_mm": days_rain if daily else None,
        "snowfall_cm": snowfall if daily else None,
        **rules.weather_flags(codes("MW"), codes("AW"), report_type),
        "snow_depth_cm": first_known(measure(f[0], f[2]) for f in family("AJ")),
        "wind_gust_ms": first_known(measure(f[0], f[1], 10) for f in family("OC")),
        "station_pressure_hpa": first_known(measure(f[2], f[3], 10) for f in family("MA")),
        "cloud_cover_oktas": rules.cloud_cover(total, layers),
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
        "wind_speed_ms": wind_speed(line[64], cut(line, 66, 69), line[69]),
        "ceiling_m": field(71, 75),
        "visibility_m": field(79, 84),
        "temp_c": field(88, 92, 10),
        "temp_quality": line[92],
        "dew_point_c": field(94, 98, 10),
        "sea_level_pressure_hpa": field(100, 104, 10),
        **group_columns(groups, report_type, clock, longitude),
        "remarks": remarks(tail[3:]) if tail.startswith("REM") else None,
    }


def of_reports(read):
    return lambda path: rules.with_rules(read(path))


@of_reports
def isd_csv(path):
    for row in csv.DictReader(lines_of(path)):
        wind = row["WND"].split(",")
        clock = datetime.fromisoformat(row["DATE"])
        groups = {name: cell for name, cell in row.items() if name[-1].isdigit() and cell}
        place = [number(row[name]) for name in ("LATITUDE", "LONGITUDE", "ELEVATION")]
        yield {
            "station": f"{row['STATION'][:6]}-{row['STATION'][6:]}",
            **report_time(clock, place[1], text(row["REPORT_TYPE"])),
            **position(*place),
            "report_type": text(row["REPORT_TYPE"]),
            "wind_dir_deg": measure(*wind[:2]),
            "wind_speed_ms": wind_speed(*wind[2:]),
            "ceiling_m": measure(*row["CIG"].split(",")[:2]),
            "visibility_m": measure(*row["VIS"].split(",")[:2]),
            "temp_c": measure(*row["TMP"].split(","), 10),
            "temp_quality": row["TMP"][-1],
            "dew_point_c": measure(*row["DEW"].split(","), 10),
            "sea_level_pressure_hpa": measure(*row["SLP"].split(","), 10),
            **group_columns(groups, text(row["REPORT_TYPE"]), clock, place[1]),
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
        "relative_humidity_pct": rules.humidity(celsius("TEMP"), celsius("DEWP")),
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


@of_reports
def isd_lite(path):
    for line in lines_of(path):
        cells = [int(cell) for cell in line.split()]
        temp, dew, pressure, direction, speed, cover, one_hour, six_hours = (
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
            "cloud_cover_oktas": rules.cloud_cover(cover, []),
            "amounts": [
                (hours, rain and max(rain, Decimal(0)) / 10, None)
                for hours, rain in ((1, one_hour), (6, six_hours))
            ],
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
    periods = {1: "precipitation"} | {n: f"precipitation_{n}_hour" for n in range(3, 25, 3)}

    def codes(pattern):
        return [
            value(name, lambda cell: number(cell.partition(":")[2][:2]))
            for name in row
            if re.fullmatch(pattern, name)
        ]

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
        "amounts": [(n, value(name), row[f"{name}_Report_Type"]) for n, name in periods.items()],
        **rules.weather_flags(codes(r"pres_wx_MW\d"), codes(r"pres_wx_AW\d"), None),
        "snow_depth_cm": value("snow_depth") and value("snow_depth") / 10,
        "cloud_cover_oktas": rules.cloud_cover(
            value("sky_condition", lambda cell: number(cell[:2])),
            codes(r"sky_cover_(layer|summation)_\d"),
        ),
        "remarks": remarks(row["REM"]),
    }


@of_reports
def ghcn_hourly(path):
    return map(ghcn_report, csv.DictReader(lines_of(path), delimiter="|", quoting=csv.QUOTE_NONE))


def station(identifier, labels, place, first="", last="", wmo=""):
    name, country, state, icao = map(text, labels)
    usaf, _, wban = identifier.partition("-")
    if len(identifier) == 12:
        wmo = usaf[:5] if usaf.isdigit() and usaf.endswith("0") else ""
    else:
        wban = identifier[6:] if identifier[2:6] == "W000" else ""
        icao = identifier[7:] if identifier[2] == "I" else None
    return {
        "station": identifier,
        **{"name": name, "country": country, "state": state, "icao": icao},
        "wban": None if wban == "99999" else text(wban),
        "wmo": wmo if len(wmo) == 5 and wmo.isdigit() else None,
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
            wmo=cut(line, 81, 85),
        )
