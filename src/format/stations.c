/*
 * stations.c
 *		The station lists of ISD and GHCN.
 */
#include "format/common.h"

#define ICAO_LENGTH 4

enum
{
	COLUMN_NAME = FIRST_OWN_COLUMN,
	COLUMN_COUNTRY,
	COLUMN_STATE,
	COLUMN_ICAO,
	COLUMN_FIRST_DATE,
	COLUMN_LAST_DATE
};

static const Column columns[] = {
	STATION_COLUMN("The id that the weather tables use"),
	TEXT(COLUMN_NAME, "name", "Name of the station"),
	TEXT(COLUMN_COUNTRY, "country", "FIPS country code, in which CH is China"),
	TEXT(COLUMN_STATE, "state", "State or province"),
	TEXT(COLUMN_ICAO, "icao", "ICAO call sign"),
	POSITION_COLUMNS,
	{COLUMN_FIRST_DATE, "first_date", TYPE_DATE, 0, "First day with data"},
	{COLUMN_LAST_DATE, "last_date", TYPE_DATE, 0, "Last day with data"},
	FILE_COLUMN,
};

/* Some GHCNh lists have a country code in that place. */
static void
decode_icao(Batch *batch, Vector *out)
{
	decode_text(batch, out);
	for (int row = 0; row < batch->count; row++)
		if (out->texts[row].length != ICAO_LENGTH)
			out->texts[row] = NULL_TEXT;
}

#define ISD_CSV_FIELDS(X)                                                                          \
	FIELD(COLUMN_STATION, decode_usaf_wban, X(1, "USAF"), X(2, "WBAN")),                           \
		FIELD(COLUMN_NAME, decode_text, X(3, "STATION NAME")),                                     \
		FIELD(COLUMN_COUNTRY, decode_text, X(4, "CTRY")),                                          \
		FIELD(COLUMN_STATE, decode_text, X(5, "STATE|ST")),                                        \
		FIELD(COLUMN_ICAO, decode_text, X(6, "ICAO|CALL")), LATITUDE_FIELD(X(7, "LAT")),           \
		LONGITUDE_FIELD(X(8, "LON")), ELEVATION_FIELD(X(9, "ELEV(M)")),                            \
		FIELD(COLUMN_FIRST_DATE, decode_date, X(10, "BEGIN")),                                     \
		FIELD(COLUMN_LAST_DATE, decode_date, X(11, "END"))

#define GHCN_CSV_FIELDS(X)                                                                         \
	FIELD(COLUMN_STATION, decode_text, X(1, "GHCN_ID")), LATITUDE_FIELD(X(2, "LATITUDE")),         \
		LONGITUDE_FIELD(X(3, "LONGITUDE")), ELEVATION_FIELD(X(4, "ELEVATION")),                    \
		FIELD(COLUMN_STATE, decode_text, X(5, "STATE")),                                           \
		FIELD(COLUMN_NAME, decode_text, X(6, "NAME")),                                             \
		FIELD(COLUMN_ICAO, decode_icao, X(10, "ICAO"))

static const Field isd_headed_fields[] = {ISD_CSV_FIELDS(BY_NAME)};
static const Field isd_bare_fields[] = {ISD_CSV_FIELDS(BY_PLACE)};
static const Field ghcn_headed_fields[] = {
	GHCN_CSV_FIELDS(BY_NAME),
	{COLUMN_COUNTRY, decode_text, {"GHCN_ID", .position = 1, .width = 2}},
};
static const Field ghcn_bare_fields[] = {
	GHCN_CSV_FIELDS(BY_PLACE),
	{COLUMN_COUNTRY, decode_text, {.cell = 1, .position = 1, .width = 2}},
};

static const Field isd_text_fields[] = {
	{COLUMN_STATION, decode_usaf_wban, AT(1, 12)},
	{COLUMN_NAME, decode_text, AT(14, 29)},
	{COLUMN_COUNTRY, decode_text, AT(44, 2)},
	{COLUMN_STATE, decode_text, AT(49, 2)},
	{COLUMN_ICAO, decode_text, AT(52, 5)},
	LATITUDE_FIELD(AT(58, 7)),
	LONGITUDE_FIELD(AT(66, 8)),
	ELEVATION_FIELD(AT(75, 7)),
	{COLUMN_FIRST_DATE, decode_date, AT(83, 8)},
	{COLUMN_LAST_DATE, decode_date, AT(92, 8)},
};

static const Field ish_text_fields[] = {
	{COLUMN_STATION, decode_usaf_wban, AT(1, 12)},
	{COLUMN_NAME, decode_text, AT(14, 29)},
	{COLUMN_COUNTRY, decode_text, AT(47, 2)},
	{COLUMN_STATE, decode_text, AT(50, 2)},
	{COLUMN_ICAO, decode_text, AT(53, 5)},
	{COLUMN_WRITTEN_LATITUDE, decode_decimal, AT(59, 6), .missing = -99999, .times = 1000},
	{COLUMN_WRITTEN_LONGITUDE, decode_decimal, AT(66, 7), .missing = -999999, .times = 1000},
	{COLUMN_ELEVATION, decode_elevation, AT(74, 6), .times = 10},
};

static const Field ghcn_text_fields[] = {
	{COLUMN_STATION, decode_text, AT(1, 11)},
	{COLUMN_COUNTRY, decode_text, AT(1, 2)},
	LATITUDE_FIELD(AT(13, 8)),
	LONGITUDE_FIELD(AT(22, 9)),
	ELEVATION_FIELD(AT(32, 6)),
	{COLUMN_STATE, decode_text, AT(39, 2)},
	{COLUMN_NAME, decode_text, AT(42, 30)},
	{COLUMN_ICAO, decode_icao, AT(87, 4)},
};

static bool
is_text_header(Text line, const char *elevation)
{
	return text_begins(line, "USAF ") &&
		   memmem(line.bytes, line.length, elevation, strlen(elevation)) != NULL;
}

static Match
match_isd_text(Line *line)
{
	if (is_text_header(line->text, " ELEV(M)"))
		return MATCH_HEADER;
	return text_has_shape(line->text, "A99999 99999 ") &&
				   text_has_shape(text_from(line->text, 81), " 99999999 99999999") ?
			   MATCH_DATA :
			   MATCH_NONE;
}

static Match
match_ish_text(Line *line)
{
	return is_text_header(line->text, " ELEV(.1M)") ? MATCH_HEADER : MATCH_NONE;
}

/* GHCN's inventory starts alike, but has an element where the elevation would be. */
static Match
match_ghcn_text(Line *line)
{
	return starts_with_ghcn_id(line->text) &&
				   text_has_shape(text_from(line->text, 11), " ???.9999 ????.9999 ????.9") ?
			   MATCH_DATA :
			   MATCH_NONE;
}

static Match
match_isd_headed(Line *line)
{
	return line_has(line, "USAF") && line_has(line, "WBAN") && line_has(line, "ELEV(M)") ?
			   MATCH_HEADER :
			   MATCH_NONE;
}

static Match
match_isd_bare(Line *line)
{
	return (line->count == 11 || (line->count == 12 && line->cells[11].length == 0)) &&
				   line->cells[0].length <= 8 && text_all_digits(line->cells[1]) &&
				   line->cells[1].length <= 5 && line->cells[9].length == 8 &&
				   line->cells[10].length == 8 && text_all_digits(line->cells[9]) &&
				   text_all_digits(line->cells[10]) ?
			   MATCH_DATA :
			   MATCH_NONE;
}

static Match
match_ghcn_headed(Line *line)
{
	return line_has(line, "GHCN_ID") && line_has(line, "LATITUDE") ? MATCH_HEADER : MATCH_NONE;
}

static Match
match_ghcn_bare(Line *line)
{
	double degrees;

	return line->count >= 6 && line->cells[0].length == 11 && starts_with_ghcn_id(line->cells[0]) &&
				   parse_float(line->cells[1], &degrees) && degrees <= 90 &&
				   parse_float(line->cells[2], &degrees) ?
			   MATCH_DATA :
			   MATCH_NONE;
}

static const Layout layouts[] = {
	{"isd-history.csv", FRAME_SEPARATED, .match = match_isd_headed, FIELDS(isd_headed_fields)},
	{"isd-history.csv, no header", FRAME_SEPARATED, .match = match_isd_bare,
	 FIELDS(isd_bare_fields)},
	{"isd-history.txt", FRAME_LINES, .match = match_isd_text, FIELDS(isd_text_fields),
	 .least_length = 12, .header = "USAF   WBAN"},
	{"ish-history.txt", FRAME_LINES, .match = match_ish_text, FIELDS(ish_text_fields),
	 .least_length = 12, .header = "USAF   WBAN"},
	{"GHCN list", FRAME_LINES, .match = match_ghcn_text, FIELDS(ghcn_text_fields),
	 .least_length = 37},
	{"GHCN list CSV", FRAME_SEPARATED, .match = match_ghcn_headed, FIELDS(ghcn_headed_fields)},
	{"GHCN list CSV, no header", FRAME_SEPARATED, .match = match_ghcn_bare,
	 FIELDS(ghcn_bare_fields)},
};

const Format stations_format = {"stations",		  "a station",	   COLUMNS(columns),
								LAYOUTS(layouts), .row_bytes = 95, .companion = true};
