/*
 * isd.c
 *		NOAA's Integrated Surface Database: fixed-width files and global-hourly CSV.
 */
#include "format/isd.h"

static const Column columns[] = {
	USAF_STATION_COLUMN,
	REPORT_TIME_COLUMNS,
	TEMP_COLUMN(1, "Air temperature"),
	TEMP_QUALITY_COLUMN,
	DEW_POINT_COLUMN(1),
	SEA_LEVEL_PRESSURE_COLUMN,
	WIND_DIRECTION_COLUMN,
	WIND_SPEED_COLUMN(1),
	VISIBILITY_COLUMN(0),
	CEILING_COLUMN,
	POSITION_COLUMNS,
	REPORT_TYPE_COLUMN("FM-15 (routine), FM-16 (special) or SOD (daily summary)"),
	HIGH_AND_LOW_COLUMNS(1, ", on SOD rows"),
	HOURLY_PRECIP_COLUMN,
	MEASURE(COLUMN_DAILY_PRECIP, "daily_precip_mm", 1,
			"The day's precipitation in millimetres (mm), on SOD rows; a trace is 0"),
	SNOW_DEPTH_COLUMN(0),
	WIND_GUST_COLUMN(1),
	STATION_PRESSURE_COLUMN,
	CLOUD_COVER_COLUMN,
	REMARKS_COLUMN,
	{COLUMN_ADDITIONAL, "additional", TYPE_JSON, 0,
	 "Every additional group by its identifier, with commas between its fields",
	 .mostly_distinct = true},
	{COLUMN_SIGNPOSTS, "signposts", TYPE_BIGINT, .derive = derive_signposts},
	FILE_COLUMN,
};

static bool
is_one_hour(const char *group)
{
	return memcmp(group, "01", 2) == 0;
}

static bool
is_one_day(const char *group)
{
	return memcmp(group, "24", 2) == 0;
}

/* The period is not looked at: files write a day as both 240 and 024. */
static bool
is_maximum(const char *group)
{
	return group[3] == 'M' || group[3] == 'P';
}

static bool
is_minimum(const char *group)
{
	return group[3] == 'N' || group[3] == 'O';
}

#define GROUP(column, sentinel, source, ...)                                                       \
	FIELD(column, decode_group_value, .missing = (sentinel), .note = (source),                     \
		  .detail = &(const GroupValue){__VA_ARGS__})

#define ADDITIONAL_FIELDS                                                                          \
	GROUP(COLUMN_HIGH_C, 9999, "KA1 to KA4, kind M or P", "KA", 4, 5, 9, is_maximum,               \
		  is_daily_report),                                                                        \
		GROUP(COLUMN_LOW_C, 9999, "KA1 to KA4, kind N or O", "KA", 4, 5, 9, is_minimum,            \
			  is_daily_report),                                                                    \
		GROUP(COLUMN_PRECIP, 9999, "AA1 to AA4, period 01", "AA", 2, 4, 7, is_one_hour,            \
			  is_routine_report, true),                                                            \
		GROUP(COLUMN_DAILY_PRECIP, 9999, "AA1 to AA4, period 24", "AA", 2, 4, 7, is_one_day,       \
			  is_daily_report, true),                                                              \
		GROUP(COLUMN_SNOW_DEPTH, 9999, "AJ1", "AJ", 0, 4, 5),                                      \
		GROUP(COLUMN_WIND_GUST, 9999, "OC1", "OC", 0, 4, 4),                                       \
		GROUP(COLUMN_STATION_PRESSURE, 99999, "MA1", "MA", 6, 5, 11),                              \
		GROUP(COLUMN_CLOUD_COVER, 99, "GF1", "GF", 0, 2, 4, .largest = MAX_OKTAS),                 \
		FIELD(COLUMN_ADDITIONAL, decode_additional, .note = "every group")

/* Some stations count the hours from 0100 to 2400. */
static void
decode_report_day(Batch *batch, Vector *out)
{
	const char *times = record_batch(batch)->frame->text + out->binding->flag.source->position - 1;

	decode_day(batch, out);
	for (int row = 0, count = batch->count; row < count; row++)
		if (RARELY(memcmp(times + record_batch(batch)->records[row].start, "2400", 4) == 0) &&
			out->values[row] != NULL_VALUE)
			out->values[row] = days_to_civil(civil_to_days(out->values[row]) + 1);
}

static void
decode_report_time(Batch *batch, Vector *out)
{
	const int64_t *dates = batch_values(batch, COLUMN_DATE);
	Span cells[BATCH_ROOM];

	batch_cells(batch, out->binding->value, cells);
	parse_decimal_cells(batch, out, cells);
	for (int row = 0; row < batch->count; row++)
	{
		int64_t time = out->values[row];

		out->values[row] = NULL_VALUE;
		if (time == NULL_VALUE || dates[row] == NULL_VALUE)
			continue;
		if (time >= 0 && time <= 2400 && time % 100 < 60)
			out->values[row] =
				dates[row] * DAY_US + time / 100 % 24 * HOUR_US + time % 100 * MINUTE_US;
		else
			batch_reject(batch, row, out, PROBLEM_TIME, batch_text(batch, cells[row]),
						 "not a valid time of day", NULL);
	}
}

/* Each of these numbers has its quality code straight after it. */
#define MEASURED_AT(column, position, width, sentinel)                                             \
	FIELD(column, decode_decimal, AT(position, width), AT((position) + (width), 1),                \
		  .missing = (sentinel), .rejects = ISD_BAD_QUALITY)
#define MEASURED_IN(column, name, number, sentinel)                                                \
	FIELD(column, decode_decimal, {name, .part = (number)}, {name, .part = (number) + 1},          \
		  .missing = (sentinel), .rejects = ISD_BAD_QUALITY)

static const Field fixed_fields[] = {
	{COLUMN_STATION, decode_usaf_wban, AT(5, 11)},
	{COLUMN_DAY, decode_report_day, AT(16, 8), AT(24, 4)},
	{COLUMN_OBSERVED_AT, decode_report_time, AT(24, 4), .note = "16-27"},
	{COLUMN_WRITTEN_LATITUDE, decode_decimal, AT(29, 6), .missing = 99999, .times = 1000},
	{COLUMN_WRITTEN_LONGITUDE, decode_decimal, AT(35, 7), .missing = 999999, .times = 1000},
	{COLUMN_REPORT_TYPE, decode_text, AT(42, 5), .detail = "99999"},
	{COLUMN_ELEVATION, decode_elevation, AT(47, 5), .times = 100},
	MEASURED_AT(COLUMN_WIND_DIRECTION, 61, 3, 999),
	MEASURED_AT(COLUMN_WIND_SPEED, 66, 4, 9999),
	MEASURED_AT(COLUMN_CEILING, 71, 5, 99999),
	MEASURED_AT(COLUMN_VISIBILITY, 79, 6, 999999),
	MEASURED_AT(COLUMN_TEMP_C, 88, 5, 9999),
	{COLUMN_TEMP_QUALITY, decode_text, AT(93, 1)},
	MEASURED_AT(COLUMN_DEW_POINT_C, 94, 5, 9999),
	MEASURED_AT(COLUMN_SEA_LEVEL_PRESSURE, 100, 5, 99999),
	{COLUMN_REMARKS, decode_remarks, .note = "REM"},
	ADDITIONAL_FIELDS,
};

static const Field csv_fields[] = {
	{COLUMN_STATION, decode_usaf_wban, HEADER("STATION")},
	{COLUMN_OBSERVED_AT, decode_instant, HEADER("DATE")},
	{COLUMN_DAY, derive_day, .input = COLUMN_OBSERVED_AT},
	LATITUDE_FIELD(HEADER("LATITUDE"), .missing = 99999000),
	LONGITUDE_FIELD(HEADER("LONGITUDE"), .missing = 999999000),
	ELEVATION_FIELD(HEADER("ELEVATION")),
	{COLUMN_REPORT_TYPE, decode_text, HEADER("REPORT_TYPE"), .detail = "99999"},
	MEASURED_IN(COLUMN_WIND_DIRECTION, "WND", 1, 999),
	MEASURED_IN(COLUMN_WIND_SPEED, "WND", 4, 9999),
	MEASURED_IN(COLUMN_CEILING, "CIG", 1, 99999),
	MEASURED_IN(COLUMN_VISIBILITY, "VIS", 1, 999999),
	MEASURED_IN(COLUMN_TEMP_C, "TMP", 1, 9999),
	{COLUMN_TEMP_QUALITY, decode_text, {"TMP", .part = 2}},
	MEASURED_IN(COLUMN_DEW_POINT_C, "DEW", 1, 9999),
	MEASURED_IN(COLUMN_SEA_LEVEL_PRESSURE, "SLP", 1, 99999),
	{COLUMN_REMARKS, decode_remarks_cell, HEADER("REM")},
	ADDITIONAL_FIELDS,
};

/* The length prefix is often wrong, so it plays no part. */
static Match
match_fixed(Line *line)
{
	return text_has_shape(line->text, "????AAAAAA99999999999999999??") &&
				   (line->text.bytes[28] == '+' || line->text.bytes[28] == '-') ?
			   MATCH_DATA :
			   MATCH_NONE;
}

static Match
match_csv(Line *line)
{
	return line_has(line, "STATION") && line_has(line, "DATE") && line_has(line, "TMP|WND") ?
			   MATCH_HEADER :
			   MATCH_NONE;
}

static const Layout layouts[] = {
	{"ISD fixed width", FRAME_LINES, .match = match_fixed, FIELDS(fixed_fields),
	 .least_length = ISD_FIXED_LENGTH, .states_length = true,
	 .landmark = {29, '+' & '-', '+' ^ '-'}, .strict = true},
	{"global-hourly CSV", FRAME_SEPARATED, .match = match_csv, FIELDS(csv_fields)},
};

const Format isd_format = {"isd",		   "a report",		COLUMNS(columns), LAYOUTS(layouts),
						   SUMMARY_YEARLY, .row_bytes = 350};
