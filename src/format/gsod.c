/*
 * gsod.c
 *		NOAA's Global Summary of the Day: .op files and CSV, both in imperial units.
 */
#include <strings.h>

#include "format/weather.h"

#define INDICATOR_COUNT 6

/* In tenths of hectopascals.  No station is high enough for the first. */
#define LOWEST_PRESSURE 3000
#define CSV_MISSING_PRESSURE 9999

enum
{
	COLUMN_TEMP_F = FIRST_OWN_WEATHER_COLUMN,
	COLUMN_HIGH_F,
	COLUMN_LOW_F,
	COLUMN_MAX_WIND_SPEED,
	COLUMN_PRECIP_FLAG,
	COLUMN_PRESSURE_COUNT,
	COLUMN_INDICATORS
};

static void
derive_indicator(Batch *batch, Vector *out)
{
	const int64_t *indicators = batch_values(batch, COLUMN_INDICATORS);
	int shift = COLUMN_FOG + INDICATOR_COUNT - 1 - out->column->id;

	for (int row = 0; row < batch->count; row++)
		out->values[row] =
			indicators[row] != NULL_VALUE ? indicators[row] >> shift & 1 : NULL_VALUE;
}

/* GSOD's letters say which reports were added up.  SSOD may give the hours themselves. */
static int64_t
hours_of_rain(Text flag)
{
	static const int8_t by_letter[] = {6, 12, 18, 24, 12, 24, 24};
	int64_t hours;

	if (flag.length == 1 && flag.bytes[0] >= 'A' && flag.bytes[0] < 'A' + COUNT_OF(by_letter))
		return by_letter[flag.bytes[0] - 'A'];
	return flag.length > 0 && parse_decimal(flag, 0, ROUND_NEVER, &hours) && hours >= 0 &&
				   hours <= 24 ?
			   hours :
			   NULL_VALUE;
}

static void
derive_rain_hours(Batch *batch, Vector *out)
{
	const int64_t *amounts = batch_values(batch, COLUMN_PRECIP);
	const Text *flags = batch_texts(batch, COLUMN_PRECIP_FLAG);

	for (int row = 0; row < batch->count; row++)
		out->values[row] = amounts[row] != NULL_VALUE ? hours_of_rain(flags[row]) : NULL_VALUE;
}

#define INDICATOR(place, name, what)                                                               \
	COLUMN(COLUMN_FOG + (place), name, TYPE_BOOLEAN, 0,                                            \
		   "Whether the station reported " what " (from FRSHTT)", derive_indicator)

static const Column columns[] = {
	USAF_STATION_COLUMN,
	CALENDAR_COLUMNS("in UTC"),
	TEMP_COLUMN(2, "The day's mean temperature"),
	HIGH_AND_LOW_COLUMNS(2, ""),
	DEW_POINT_COLUMN(2),
	MEASURE(COLUMN_TEMP_F, "temp_f", 1, "The day's mean temperature in degrees Fahrenheit"),
	MEASURE(COLUMN_HIGH_F, "high_f", 1, "The day's highest temperature in degrees Fahrenheit"),
	MEASURE(COLUMN_LOW_F, "low_f", 1, "The day's lowest temperature in degrees Fahrenheit"),
	SEA_LEVEL_PRESSURE_COLUMN,
	STATION_PRESSURE_COLUMN,
	STEP(COLUMN_PRESSURE_COUNT, "STP_ATTRIBUTES", TYPE_INTEGER),
	VISIBILITY_COLUMN(1),
	WIND_SPEED_COLUMN(2),
	MEASURE(COLUMN_MAX_WIND_SPEED, "max_wind_speed_ms", 2,
			"Highest sustained wind speed in metres per second (m/s)"),
	WIND_GUST_COLUMN(2),
	MEASURE(COLUMN_PRECIP, "precip_mm", 3,
			"The day's precipitation in millimetres (mm); flags H and I count as bad quality"),
	TEXT(COLUMN_PRECIP_FLAG, "precip_flag", "NOAA's code for the reports behind precip_mm, A to I"),
	SNOW_DEPTH_COLUMN(3),
	STEP(COLUMN_INDICATORS, "FRSHTT", TYPE_INTEGER),
	INDICATOR(0, "fog", "fog"),
	INDICATOR(1, "rain", "rain or drizzle"),
	INDICATOR(2, "snow", "snow or ice pellets"),
	INDICATOR(3, "hail", "hail"),
	INDICATOR(4, "thunder", "thunder"),
	INDICATOR(5, "tornado", "a tornado or funnel cloud"),
	POSITION_COLUMNS,
	{COLUMN_HOURS, "hours", TYPE_INTEGER, 0, "The number of observations behind temp_c"},
	{COLUMN_PRECIP_HOURS, "precip_hours", TYPE_INTEGER, 0,
	 "The hours that precip_mm covers, which can be less than the day", derive_rain_hours},
	FILE_COLUMN,
};

/* Read as a number, the digits survive the loss of their leading zeros. */
static void
decode_indicators(Batch *batch, Vector *out)
{
	Span cells[BATCH_ROOM];

	batch_cells(batch, out->binding->value, cells);
	parse_decimal_cells(batch, out, cells);
	for (int row = 0; row < batch->count; row++)
	{
		uint64_t digits = out->values[row];
		int64_t bits = 0;

		if (out->values[row] == NULL_VALUE)
			continue;
		for (int place = 0; place < INDICATOR_COUNT && digits != 0 && digits % 10 < 2;
			 place++, digits /= 10)
			bits |= (int64_t) (digits % 10) << place;
		out->values[row] = digits == 0 ? bits : NULL_VALUE;
		if (digits != 0)
			batch_reject(batch, row, out, PROBLEM_VALUE, batch_text(batch, cells[row]),
						 "not six digits of 0 or 1", NULL);
	}
}

/* The CSV drops the thousands digit, and marks a missing value with a real pressure. */
static void
decode_csv_pressure(Batch *batch, Vector *out)
{
	const int64_t *counts = batch_values(batch, COLUMN_PRESSURE_COUNT);

	decode_decimal(batch, out);
	for (int row = 0; row < batch->count; row++)
	{
		if (out->values[row] == CSV_MISSING_PRESSURE && counts[row] <= 0)
			out->values[row] = NULL_VALUE;
		else if (out->values[row] >= 0 && out->values[row] < LOWEST_PRESSURE)
			out->values[row] += 10000;
	}
}

#define AS_WRITTEN .decimals = 1, .missing = 99999
#define FAHRENHEIT AS_WRITTEN, .plus = -320, .times = 50, .over = 9
#define MILES .decimals = 1, .missing = 9999, .times = 201168, .over = 125
#define KNOTS .decimals = 1, .missing = 9999, .times = 463, .over = 90
#define RAIN_INCHES .decimals = 2, .missing = 9999, .times = 254, .rejects = "HI"
#define SNOW_INCHES .decimals = 1, .missing = 9999, .times = 254

/* Each measurement with its place in .op, its name in CSV and its unit. */
#define MEASUREMENTS(X)                                                                            \
	X(COLUMN_TEMP_C, 25, 6, "TEMP", FAHRENHEIT), X(COLUMN_TEMP_F, 25, 6, "TEMP", AS_WRITTEN),      \
		X(COLUMN_DEW_POINT_C, 36, 6, "DEWP", FAHRENHEIT),                                          \
		X(COLUMN_SEA_LEVEL_PRESSURE, 47, 6, "SLP", AS_WRITTEN),                                    \
		X(COLUMN_VISIBILITY, 69, 5, "VISIB", MILES), X(COLUMN_WIND_SPEED, 79, 5, "WDSP", KNOTS),   \
		X(COLUMN_MAX_WIND_SPEED, 89, 5, "MXSPD", KNOTS),                                           \
		X(COLUMN_WIND_GUST, 96, 5, "GUST", KNOTS), X(COLUMN_HIGH_C, 103, 6, "MAX", FAHRENHEIT),    \
		X(COLUMN_HIGH_F, 103, 6, "MAX", AS_WRITTEN), X(COLUMN_LOW_C, 111, 6, "MIN", FAHRENHEIT),   \
		X(COLUMN_LOW_F, 111, 6, "MIN", AS_WRITTEN),                                                \
		X(COLUMN_SNOW_DEPTH, 126, 5, "SNDP", SNOW_INCHES)

#define IN_OP(column, position, width, name, ...)                                                  \
	FIELD(column, decode_decimal, AT(position, width), __VA_ARGS__)
#define IN_CSV(column, position, width, name, ...)                                                 \
	FIELD(column, decode_decimal, HEADER(name), __VA_ARGS__)

static const Field op_fields[] = {
	{COLUMN_STATION, decode_usaf_wban, AT(1, 12)},
	{COLUMN_DAY, decode_day, AT(15, 8)},
	MEASUREMENTS(IN_OP),
	{COLUMN_HOURS, decode_whole_number, AT(32, 2)},
	{COLUMN_STATION_PRESSURE, decode_decimal, AT(58, 6), AS_WRITTEN},
	{COLUMN_PRECIP, decode_decimal, AT(119, 5), AT(124, 1), RAIN_INCHES},
	{COLUMN_PRECIP_FLAG, decode_text, AT(124, 1)},
	{COLUMN_INDICATORS, decode_indicators, AT(133, 6)},
};

static const Field csv_fields[] = {
	{COLUMN_STATION, decode_usaf_wban, HEADER("STATION")},
	{COLUMN_DAY, decode_day, HEADER("DATE")},
	MEASUREMENTS(IN_CSV),
	{COLUMN_HOURS, decode_whole_number, HEADER("TEMP_ATTRIBUTES")},
	{COLUMN_STATION_PRESSURE, decode_csv_pressure, HEADER("STP"), AS_WRITTEN},
	{COLUMN_PRESSURE_COUNT, decode_whole_number, HEADER("STP_ATTRIBUTES")},
	{COLUMN_PRECIP, decode_decimal, HEADER("PRCP"), HEADER("PRCP_ATTRIBUTES"), RAIN_INCHES},
	{COLUMN_PRECIP_FLAG, decode_text, HEADER("PRCP_ATTRIBUTES")},
	{COLUMN_INDICATORS, decode_indicators, HEADER("FRSHTT")},
	LATITUDE_FIELD(HEADER("LATITUDE")),
	LONGITUDE_FIELD(HEADER("LONGITUDE")),
	ELEVATION_FIELD(HEADER("ELEVATION")),
};

static Match
match_op(Line *line)
{
	Text text = text_trim(line->text);

	if (text.length > 20 && strncasecmp(text.bytes, "STN---", 6) == 0 &&
		memchr(text.bytes, ',', text.length) == NULL)
		return MATCH_HEADER;
	return text_has_shape(line->text, "AAAAAA 99999  99999999 ") ? MATCH_DATA : MATCH_NONE;
}

static Match
match_csv(Line *line)
{
	return line_has(line, "STATION") && line_has(line, "DATE") && line_has(line, "TEMP") &&
				   line_has(line, "TEMP_ATTRIBUTES|DEWP|FRSHTT|MAX") ?
			   MATCH_HEADER :
			   MATCH_NONE;
}

static const Layout layouts[] = {
	{"GSOD .op", FRAME_LINES, .match = match_op, FIELDS(op_fields), .least_length = 138,
	 .landmark = {13, ' '}, .header = "STN--- WBAN", .strict = true},
	{"GSOD CSV", FRAME_SEPARATED, .match = match_csv, FIELDS(csv_fields)},
};

const Format gsod_format = {"gsod",			  "a station's day", COLUMNS(columns),
							LAYOUTS(layouts), SUMMARY_YEARLY,	 .row_bytes = 139};
