"""The rules of docs/weather.md for single reports, in the plainest form, as a reference."""

import math
from collections import defaultdict
from datetime import timedelta

HOUR = timedelta(hours=1)
MINUTE = timedelta(minutes=1)
SUMMARIES = {"SOD", "SOM"}
SPECIALS = {"FM-16", "FM16", "SAOSP"}

WEATHER_CODES = {
    "fog": ("41-49", "30-35"),
    "rain": ("50-69 80-84 91 92", "43 44 47 48 50-68 81-84"),
    "snow": ("68-79 83-86", "45 46 67-77 85-87"),
    "hail": ("89 90 96 99", "89 93 96"),
    "thunder": ("17 95-99", "90-96"),
    "tornado": ("19", "99"),
}


def weather_flags(manual, automatic, report_type):
    def any_listed(codes, ranges):
        return any(
            int(span[:2]) <= code <= int(span[-2:])
            for code in codes
            for span in ranges.split()
            if code is not None
        )

    return {
        flag: None
        if report_type in SUMMARIES
        else any_listed(manual, by_hand) or any_listed(automatic, by_machine)
        for flag, (by_hand, by_machine) in WEATHER_CODES.items()
    }


def humidity(temp, dew):
    if temp is None or dew is None:
        return None
    temp, dew = float(temp), float(dew)
    share = math.exp(17.625 * (dew / (243.04 + dew) - temp / (243.04 + temp)))
    return min(math.floor(100 * share + 0.5), 100)


def cloud_cover(total, layers):
    if total is None:
        total = max((layer for layer in layers if layer is not None and layer <= 9), default=None)
    return total if total is not None and total <= 8 else None


def fits_day(end, hours, is_low):
    """For an extreme over the hours that end at this local time."""
    midnight = (end - MINUTE).replace(hour=0, minute=0)
    return end - timedelta(hours=float(hours)) >= midnight - 10 * MINUTE or (
        is_low and hours <= 12 and 4 <= end.hour < 12
    )


def with_rain(reports):
    """Turns each report's `amounts`, as (hours, mm, report type), into its rain columns."""
    before = None
    for report in reports:
        station, time = report["station"], report["observed_at"]
        if before is None or station != before[0] or time < before[1]:
            covered, booked = set(), defaultdict(int)
        before = station, time
        closing = (time - MINUTE).replace(minute=0)
        report.update(precip_mm=None, precip_hours=None, precip_1h_mm=None)
        for length, depth, kind in sorted(report.pop("amounts"), key=lambda amount: amount[0]):
            if depth is None or not 0 < length <= 24 or kind in SPECIALS | {"SOM"}:
                continue
            if kind == "SAO" and length == 6 and (closing + HOUR).hour % 3:
                continue
            if length == 1 and kind != "SOD" and report["precip_1h_mm"] is None:
                report["precip_1h_mm"] = depth
            hours = {closing - back * HOUR for back in range(length)}
            if hours <= covered and length > 1 and kind != "SOD":
                continue
            new = max(depth - sum(booked[hour] for hour in hours), 0)
            booked[closing] += new
            report["precip_mm"] = (report["precip_mm"] or 0) + new
            report["precip_hours"] = (report["precip_hours"] or 0) + len(hours - covered)
            covered |= hours
        yield report


def with_rules(reports):
    """Completes the reports of one file."""
    for report in with_rain(reports):
        report["relative_humidity_pct"] = humidity(report["temp_c"], report["dew_point_c"])
        if report["wind_speed_ms"] == 0:
            report["wind_dir_deg"] = None
        if "ceiling_m" in report:
            ceiling = report["ceiling_m"]
            report["has_ceiling"] = None if ceiling is None else ceiling != 22000
            report["ceiling_m"] = ceiling if report["has_ceiling"] else None
        yield report
