"""Questions of the kind that analysts ask, and the typed tables that the peers answer them from."""

from typing import NamedTuple


class Question(NamedTuple):
    name: str
    input: str
    query: str  # on $rows
    clickhouse: str | None = None  # where its SQL differs


QUESTIONS = [
    Question(
        "median-by-member",
        "trips",
        "SELECT is_member, percentile_cont(0.5) WITHIN GROUP (ORDER BY duration_s) "
        "FROM $rows GROUP BY 1",
        "SELECT is_member, quantileExactInclusive(0.5)(duration_s) FROM $rows GROUP BY 1",
    ),
    Question(
        "weekday-hour",
        "trips",
        "SELECT extract(isodow FROM started_at), extract(hour FROM started_at), count(*), "
        "avg(duration_s) FROM $rows GROUP BY 1, 2",
        "SELECT toDayOfWeek(started_at), toHour(started_at), count(*), avg(duration_s) "
        "FROM $rows GROUP BY 1, 2",
    ),
    Question(
        "mean-minutes",
        "trips",
        "SELECT is_member, rideable_type, avg(duration_s / 60.0), stddev_samp(duration_s) "
        "FROM $rows WHERE duration_s >= 60 GROUP BY 1, 2",
    ),
    Question(
        "top-pairs",
        "trips",
        "SELECT start_station_name, end_station_name, count(*) FROM $rows "
        "WHERE start_station_id <> end_station_id GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10",
    ),
    Question(
        "stations-a-day",
        "trips",
        "SELECT date, count(DISTINCT start_station_id) FROM $rows GROUP BY 1",
    ),
    Question(
        "rush-hour",
        "trips",
        "SELECT month, sum(CASE WHEN extract(hour FROM started_at) BETWEEN 7 AND 9 "
        "THEN 1 ELSE 0 END), count(*) FROM $rows GROUP BY 1",
    ),
    Question(
        "station-places",
        "trips",
        "SELECT start_station_id, avg(start_latitude), avg(start_longitude) FROM $rows GROUP BY 1",
    ),
    Question("trips-by-day", "trips", "SELECT date, is_member, count(*) FROM $rows GROUP BY 1, 2"),
    Question(
        "degree-days",
        "gsod-gz",
        "SELECT station, year, sum(greatest(18 - temp_c, 0)) FROM $rows GROUP BY 1, 2",
    ),
    Question(
        "daily-range",
        "gsod-gz",
        "SELECT year, month, avg(high_c - low_c), max(high_c - low_c) FROM $rows GROUP BY 1, 2",
    ),
    Question(
        "hot-threshold",
        "gsod-gz",
        "SELECT month, percentile_disc(0.9) WITHIN GROUP (ORDER BY high_c) FROM $rows GROUP BY 1",
        # It takes the next value where the level falls exactly between two.
        "SELECT month, quantileExact(0.899999999999)(high_c) FROM $rows GROUP BY 1",
    ),
    Question(
        "monthly-means",
        "gsod-gz",
        "SELECT year, month, avg(temp_c), sum(precip_mm) FROM $rows GROUP BY 1, 2",
    ),
    Question(
        "daily-cycle",
        "isd-gz",
        "SELECT extract(hour FROM observed_at), avg(temp_c), stddev_samp(temp_c) "
        "FROM $rows GROUP BY 1",
        "SELECT toHour(observed_at), avg(temp_c), stddev_samp(toFloat64(temp_c)) "
        "FROM $rows GROUP BY 1",
    ),
    Question(
        "near-fog",
        "isd-gz",
        "SELECT year, count(*) FROM $rows WHERE temp_c - dew_point_c < 1 AND visibility_m < 2000 "
        "GROUP BY 1",
    ),
    Question(
        "wind-rose",
        "isd-gz",
        "SELECT floor(wind_dir_deg / 30), floor(wind_speed_ms / 2), count(*) "
        "FROM $rows GROUP BY 1, 2",
    ),
    Question(
        "dew-correlation",
        "isd-gz",
        "SELECT station, corr(temp_c, dew_point_c) FROM $rows GROUP BY 1",
        "SELECT station, corr(toFloat64(temp_c), toFloat64(dew_point_c)) FROM $rows GROUP BY 1",
    ),
]

# Zone maps should leave little of these to read.
NARROW_QUESTIONS = [
    Question(
        "one-week",
        "trips",
        "SELECT date, count(*), avg(duration_s) FROM $rows "
        "WHERE date BETWEEN '2017-06-05' AND '2017-06-11' GROUP BY 1",
    ),
    Question(
        "one-station",
        "isd-gz",
        "SELECT year, max(temp_c) FROM $rows "
        "WHERE station = '700000-10000' AND temp_c IS NOT NULL GROUP BY 1",
    ),
]


def each(kind: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), kind)


CALENDAR = {"date": "date", "year": "small", "month": "small"}

# By layout, each column's key in Dialect.casts. A question mark allows NULL.
COLUMNS = {
    "lyft-month": CALENDAR
    | {"duration_s": "int", "is_member": "bool", "rideable_type": "label"}
    | each("time", "started_at ended_at")
    | each("label?", "start_station_id start_station_name end_station_id end_station_name")
    | each("float", "start_latitude start_longitude end_latitude end_longitude"),
    "gsod": CALENDAR
    | each("label", "station precip_flag")
    | each("hundredths?", "temp_c high_c low_c dew_point_c")
    | each("thousandths?", "precip_mm")
    | each("tenths?", "temp_f high_f low_f sea_level_pressure_hpa station_pressure_hpa")
    | each("tenths?", "wind_speed_ms max_wind_speed_ms wind_gust_ms snow_depth_cm")
    | each("int?", "visibility_m")
    | each("bool", "fog rain snow hail thunder tornado"),
    "isd": CALENDAR
    | {"observed_at": "time"}
    | each("label", "station temp_quality report_type")
    | each("tenths?", "temp_c dew_point_c sea_level_pressure_hpa wind_speed_ms")
    | each("int?", "wind_dir_deg visibility_m ceiling_m elevation_m")
    | each("float?", "latitude longitude"),
}
