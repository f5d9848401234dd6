"""The dashboard's charts, each with a query of its own that must give the figures that it shows."""

from collections import namedtuple

# The width is in twelfths. A summary is an ordinary table, so nothing is pushed there.
Chart = namedtuple("Chart", "title table width settings check")
SUMMARIES = {"trips_durations", "isd_yearly"}


def metric(label, sql):
    return {"expressionType": "SQL", "label": label, "sqlExpression": sql}


def column(label, sql):
    return metric(label, sql)


def where(sql):
    return {"adhoc_filters": [{"expressionType": "SQL", "clause": "WHERE", "sqlExpression": sql}]}


def milliseconds(time):
    return f"extract(epoch FROM {time}) * 1000"


def number(title, sql, form, check):
    settings = {"viz_type": "big_number_total", "metric": metric(title, sql), "y_axis_format": form}
    return Chart(title, "trips", 3, settings | {"header_font_size": 0.6}, check)


def plot(kind, x_axis, *metrics, **settings):
    viz_type = f"echarts_timeseries_{kind}"
    return {"viz_type": viz_type, "x_axis": x_axis, "metrics": metrics, **settings}


TRIPS = metric("trips", "COUNT(*)")
WEEK = "date_trunc('week', started_at)"

# Rows of charts, each with its height.
ROWS = [
    (
        18,
        number("Trips", "COUNT(*)", ",d", "SELECT count(*) FROM trips"),
        number(
            "Median minutes",
            "percentile_cont(0.5) WITHIN GROUP (ORDER BY duration_s) / 60",
            ".1f",
            "SELECT avg(duration_s) / 60 FROM (SELECT duration_s, count(*) OVER () AS n, "
            "row_number() OVER (ORDER BY duration_s) AS place FROM trips) AS q "
            "WHERE place IN ((n + 1) / 2, n / 2 + 1)",
        ),
        number(
            "By members",
            "SUM(CASE WHEN is_member THEN 1 ELSE 0 END) * 1.0 / COUNT(*)",
            ".0%",
            "SELECT avg((rider_type = 'member')::int) FROM trips",
        ),
        number(
            "Stations",
            "count(DISTINCT start_station_name)",
            ",d",
            "SELECT count(*) FROM (SELECT FROM trips GROUP BY start_station_id) AS q",
        ),
    ),
    (
        42,
        Chart(
            "Trips by week",
            "trips",
            6,
            plot("line", "started_at", TRIPS, time_grain_sqla="P1W", groupby=["rider_type"]),
            f"SELECT {milliseconds(WEEK)}, count(*) FILTER (WHERE NOT is_member), "
            "count(*) FILTER (WHERE is_member) FROM trips GROUP BY 1",
        ),
        Chart(
            "Weekday and hour",
            "trips",
            6,
            {
                "viz_type": "heatmap_v2",
                "x_axis": column("hour", "extract(hour FROM started_at)"),
                "groupby": column("weekday", "to_char(started_at, 'ID Dy')"),
                "metric": TRIPS,
                "sort_x_axis": "alpha_asc",
                "sort_y_axis": "alpha_desc",
                "normalize_across": "heatmap",
                "linear_color_scheme": "dark_blue",
                "show_legend": False,
                "show_values": False,
            },
            "SELECT substr(started_at::text, 12, 2)::int, to_char(date, 'ID Dy'), count(*) "
            "FROM trips GROUP BY 1, 2",
        ),
    ),
    (
        42,
        Chart(
            "Busiest stations",
            "trips",
            6,
            {
                "viz_type": "table",
                "query_mode": "aggregate",
                "groupby": ["start_station_name"],
                "metrics": [TRIPS, metric("mean minutes", "AVG(duration_s / 60.0)")],
                "row_limit": 7,
                "show_cell_bars": True,
                **where("start_station_name NOT ILIKE '%test%'"),
            },
            "SELECT start_station_name, count(*), sum(duration_s) / 60.0 / count(*) FROM trips "
            "GROUP BY 1 ORDER BY 2 DESC LIMIT 7",
        ),
        Chart(
            "Trips by minutes, from the summary",
            "trips_durations",
            6,
            plot(
                "bar",
                column("minutes", "from_s / 60"),
                metric("trips", "SUM(trips)"),
                show_legend=False,
                **where("from_s < 3600"),
            ),
            "SELECT duration_s / 60, count(*) FROM trips WHERE duration_s < 3600 GROUP BY 1",
        ),
    ),
    (
        42,
        Chart(
            "A day's trips by its temperature",
            "ridership",
            6,
            plot(
                "scatter",
                column("degrees", "round(temp_c)::integer"),
                metric("dry", "AVG(trips) FILTER (WHERE precip_mm = 0)"),
                metric("wet", "AVG(trips) FILTER (WHERE precip_mm > 0)"),
                markerSize=8,
            ),
            "SELECT round(temp_c), avg(trips) FILTER (WHERE rain = 0), "
            "avg(trips) FILTER (WHERE rain > 0) "
            "FROM (SELECT date, round(avg(temp_c), 1) AS temp_c, sum(precip_mm) AS rain FROM isd "
            "WHERE station = '990001-99999' GROUP BY 1) AS weather "
            "JOIN (SELECT date, count(*) AS trips FROM trips GROUP BY 1) AS days USING (date) "
            "GROUP BY 1",
        ),
        Chart(
            "Each year's extremes, from the summary",
            "isd_yearly",
            6,
            plot(
                "line",
                "date",
                metric("highest", "MAX(max_temp_c)"),
                metric("lowest", "MIN(min_temp_c)"),
                time_grain_sqla="P1Y",
            ),
            f"SELECT {milliseconds('make_date(year, 1, 1)')}, max(temp_c), min(temp_c) FROM isd "
            "GROUP BY year",
        ),
    ),
]
CHARTS = [chart for _, *charts in ROWS for chart in charts]
