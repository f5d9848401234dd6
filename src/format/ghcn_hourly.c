/*
 * ghcn_hourly.c
 *		GHCN-hourly, ISD's successor, in the header versions 1.0 and 1.1.
 */
#include "format/isd.h"

enum
{
	COLUMN_PRECIP_REPORT = FIRST_OWN_COLUMN,
	COLUMN_PRECIP_CODE,
	COLUMN_TIME_PARTS
};

static const Column columns[] = {
	GHCN_STATION_COLUMN,
	REPORT_TIME_COLUMNS,
	TIME_PART_COLUMNS(COLUMN_TIME_PARTS),
	TEMP_COLUMN(1, "Air temperature"),
	TEMP_QUALITY_COLUMN,
	DEW_POINT_COLUMN(1),
	SEA_LEVEL_PRESSURE_COLUMN,
	WIND_DIRECTION_COLUMN,
	WIND_SPEED_COLUMN(1),
	VISIBILITY_COLUMN(0),
	CEILING_COLUMN,
	POSITION_COLUMNS,
	REPORT_TYPE_COLUMN("FM15 (routine) or FM16 (special)"),
	HOURLY_PRECIP_COLUMN,
	STEP(COLUMN_PRECIP_REPORT, "precipitation_Report_Type", TYPE_TEXT),
	STEP(COLUMN_PRECIP_CODE, "precipitation_Measurement_Code", TYPE_TEXT),
	SNOW_DEPTH_COLUMN(1),
	WIND_GUST_COLUMN(1),
	STATION_PRESSURE_COLUMN,
	CLOUD_COVER_COLUMN,
	REMARKS_COLUMN,
	FILE_COLUMN,
};

/* In ISD's table 5 means good; these sources use it for a value that was removed. */
static bool
five_means_removed(Text source)
{
	int64_t code;

	return parse_decimal(source, 0, ROUND_NEVER, &code) &&
		   ((code >= 220 && code <= 223) || code == 347 || code == 348);
}

/* Lower-case letters name GHCNh's own checks that the value failed. */
static bool
is_bad(Text quality, Text source)
{
	for (size_t i = 0; i < quality.length; i++)
	{
		char code = quality.bytes[i];

		if ((code >= 'a' && code <= 'z') || is_bad_quality(code) ||
			(code == '5' && five_means_removed(source)))
			return true;
	}
	return false;
}

static void
reject_by_source(Batch *batch, Vector *out)
{
	Span qualities[BATCH_ROOM];
	Span sources[BATCH_ROOM];

	if (batch->schema->settings.all_quality)
		return;
	batch_cells(batch, out->binding->flag, qualities);
	batch_cells(batch, out->binding->origin, sources);
	for (int row = 0; row < batch->count; row++)
		if (is_bad(batch_text(batch, qualities[row]), batch_text(batch, sources[row])))
			out->values[row] = NULL_VALUE;
}

/* Early files write -9999 where later ones leave the cell empty. */
static void
decode_measurement(Batch *batch, Vector *out)
{
	int64_t missing = -9999;

	for (int i = 0; i < out->binding->field->decimals; i++)
		missing *= 10;
	decode_decimal(batch, out);
	for (int row = 0; row < batch->count; row++)
		out->values[row] = out->values[row] == missing ? NULL_VALUE : out->values[row];
}

static void
decode_variable(Batch *batch, Vector *out)
{
	decode_measurement(batch, out);
	reject_by_source(batch, out);
}

static void
decode_precipitation(Batch *batch, Vector *out)
{
	const Text *reports = batch_texts(batch, COLUMN_PRECIP_REPORT);
	const Text *codes = batch_texts(batch, COLUMN_PRECIP_CODE);

	decode_measurement(batch, out);
	for (int row = 0; row < batch->count; row++)
	{
		if (!is_routine_report(reports[row]))
			out->values[row] = NULL_VALUE;
		else if (text_begins(codes[row], "T"))
			out->values[row] = 0;
	}
	reject_by_source(batch, out);
}

/* The cell starts with two digits for the total cover, if that is known. */
static void
decode_sky(Batch *batch, Vector *out)
{
	Span cells[BATCH_ROOM];

	batch_cells(batch, out->binding->value, cells);
	for (int row = 0; row < batch->count; row++)
	{
		Text sky = batch_text(batch, cells[row]);

		out->values[row] =
			text_has_shape(sky, "09") && sky.bytes[1] != '9' ? sky.bytes[1] - '0' : NULL_VALUE;
	}
	reject_by_source(batch, out);
}

#define VARIABLE(column, decoder, name, ...)                                                       \
	FIELD(column, decoder, HEADER(name), HEADER(name "_Quality_Code"),                             \
		  HEADER(name "_Source_Code"), __VA_ARGS__)

static const Field fields[] = {
	{COLUMN_STATION, decode_text, HEADER("STATION|Station_ID")},
	{COLUMN_OBSERVED_AT, decode_instant, HEADER("DATE")},
	{COLUMN_OBSERVED_AT, derive_instant_from_parts, HEADER("Year"), .input = COLUMN_TIME_PARTS,
	 .note = "Year to Minute"},
	{COLUMN_TIME_PARTS, decode_whole_number, HEADER("Year")},
	{COLUMN_TIME_PARTS + 1, decode_whole_number, HEADER("Month")},
	{COLUMN_TIME_PARTS + 2, decode_whole_number, HEADER("Day")},
	{COLUMN_TIME_PARTS + 3, decode_whole_number, HEADER("Hour")},
	{COLUMN_TIME_PARTS + 4, decode_whole_number, HEADER("Minute")},
	{COLUMN_DAY, derive_day, .input = COLUMN_OBSERVED_AT},
	LATITUDE_FIELD(HEADER("LATITUDE")),
	LONGITUDE_FIELD(HEADER("LONGITUDE")),
	ELEVATION_FIELD(HEADER("ELEVATION")),
	VARIABLE(COLUMN_TEMP_C, decode_variable, "temperature", .decimals = 1),
	{COLUMN_TEMP_QUALITY, decode_text, HEADER("temperature_Quality_Code")},
	{COLUMN_REPORT_TYPE, decode_text, HEADER("temperature_Report_Type")},
	VARIABLE(COLUMN_DEW_POINT_C, decode_variable, "dew_point_temperature", .decimals = 1),
	VARIABLE(COLUMN_SEA_LEVEL_PRESSURE, decode_variable, "sea_level_pressure", .decimals = 1),
	VARIABLE(COLUMN_STATION_PRESSURE, decode_variable, "station_level_pressure", .decimals = 1),
	VARIABLE(COLUMN_WIND_DIRECTION, decode_variable, "wind_direction", .missing = 999),
	VARIABLE(COLUMN_WIND_SPEED, decode_variable, "wind_speed", .decimals = 1),
	VARIABLE(COLUMN_WIND_GUST, decode_variable, "wind_gust", .decimals = 1),
	/* Thousandths of a kilometre are metres, and millimetres are tenths of a centimetre. */
	VARIABLE(COLUMN_VISIBILITY, decode_variable, "visibility", .decimals = 3),
	VARIABLE(COLUMN_SNOW_DEPTH, decode_variable, "snow_depth", .decimals = 0),
	VARIABLE(COLUMN_CEILING, decode_variable, "ceiling_height", .missing = 99999),
	VARIABLE(COLUMN_CLOUD_COVER, decode_sky, "sky_condition", .decimals = 0),
	VARIABLE(COLUMN_PRECIP, decode_precipitation, "precipitation", .decimals = 1),
	{COLUMN_PRECIP_REPORT, decode_text, HEADER("precipitation_Report_Type")},
	{COLUMN_PRECIP_CODE, decode_text, HEADER("precipitation_Measurement_Code")},
	{COLUMN_REMARKS, decode_remarks_cell, HEADER("REM|remarks")},
};

static Match
match_header(Line *line)
{
	return line_has(line, "STATION|Station_ID") && line_has(line, "temperature") &&
				   (line_has(line, "Hour") ||
					(line_has(line, "DATE") && (line->dialect.separator == '|' ||
												line_has(line, "temperature_Quality_Code")))) ?
			   MATCH_HEADER :
			   MATCH_NONE;
}

static const Layout layouts[] = {
	{"GHCNh", FRAME_SEPARATED, .match = match_header, FIELDS(fields)},
};

const Format ghcn_hourly_format = {"ghcn_hourly",	 "a report",	 COLUMNS(columns),
								   LAYOUTS(layouts), SUMMARY_YEARLY, .row_bytes = 1000};
