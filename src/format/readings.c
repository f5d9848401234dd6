/*
 * readings.c
 *		Lines of a day and a temperature, such as "20170930 30.6".
 */
#include "format/common.h"

#define DECIMALS 6
#define DAY_NAMES "day|date"
#define TEMPERATURE_NAMES                                                                          \
	"temp_c|temp|temperature|temperature (C)|temp (\xc2\xb0"                                       \
	"C)|temperature (\xc2\xb0"                                                                     \
	"C)|reading|value"

static const Column columns[] = {
	{COLUMN_DAY, "day", TYPE_CIVIL_DAY, 0,
	 "The day as YYYY-MM-DD, even one that the calendar lacks"},
	{COLUMN_DATE, "date", TYPE_DATE, 0, "The day; NULL if the calendar lacks it", derive_date,
	 .indexed = true},
	YEAR_AND_MONTH_COLUMNS("of the reading"),
	{COLUMN_TEMP_C, "temp_c", TYPE_DECIMAL, DECIMALS, "Temperature in degrees Celsius",
	 .trims_zeros = true, .indexed = true},
	FILE_COLUMN,
};

#define READING_FIELDS(X)                                                                          \
	FIELD(COLUMN_DAY, decode_lenient_day, X(1, DAY_NAMES)),                                        \
		FIELD(COLUMN_TEMP_C, decode_decimal, X(2, TEMPERATURE_NAMES), .decimals = DECIMALS)

static const Field bare_fields[] = {READING_FIELDS(BY_PLACE)};
static const Field headed_fields[] = {READING_FIELDS(BY_NAME)};

static Match
match_bare(Line *line)
{
	Moment moment;
	double number;

	if (line->count < 2 || line->count > 3 || (line->count == 3 && line->cells[2].length > 0))
		return MATCH_NONE;
	return parse_moment(line->cells[0], &moment) && !moment.has_time &&
				   (moment_day(&moment, ORDER_MDY) != NULL_VALUE ||
					moment_day(&moment, ORDER_DMY) != NULL_VALUE) &&
				   (parse_float(line->cells[1], &number) ||
					(line->cells[1].length > 0 && is_null_word(line->cells[1]))) ?
			   MATCH_DATA :
			   MATCH_NONE;
}

static Match
match_headed(Line *line)
{
	return line->count <= 3 && line_has(line, DAY_NAMES) && line_has(line, TEMPERATURE_NAMES) ?
			   MATCH_HEADER :
			   MATCH_NONE;
}

static const Layout layouts[] = {
	{"readings", FRAME_SEPARATED, .may_be_spaced = true, .match = match_bare, FIELDS(bare_fields)},
	{"readings with a header", FRAME_SEPARATED, .may_be_spaced = true, .match = match_headed,
	 FIELDS(headed_fields)},
};

const Format readings_format = {"readings",		  "a line",		 COLUMNS(columns),
								LAYOUTS(layouts), SUMMARY_DAILY, .row_bytes = 14};
