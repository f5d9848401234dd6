/*
 * bike.c
 *		Bike-share trips of any system and era, through one table of header names.
 */
#include "format/bike.h"

#define DIVVY_2018 "01 - Rental Details "

#define START_NAMES                                                                                \
	"started_at|start date|start time|trip_start_time|start_time_ms|Departure|Fecha_Retiro|"       \
	"rent_time|Inicio_del_viaje|" DIVVY_2018 "Local Start Time"
#define END_NAMES                                                                                  \
	"ended_at|end date|stop time|end time|trip_stop_time|end_time_ms|Return|Fecha_Arribo|"         \
	"return_time|Fin_del_viaje|" DIVVY_2018 "Local End Time"
#define MILLISECOND_NAMES "Total duration (ms)|Duration (ms)"
#define SECOND_NAMES                                                                               \
	"tripduration|duration_sec|duration_s|Duration_Seconds|trip_duration_seconds|"                 \
	"Total duration (Seconds)|" DIVVY_2018 "Duration In Seconds Uncapped"
#define MINUTE_NAMES "Duration (min)|Duration_Minutes|trip_duration_minutes"
#define UNITLESS_NAMES "Duration|Total duration|rent"

/* These hold an id in some systems and a name in others. */
#define START_STATION_NAMES "Start station|Departure station|rent_station"
#define END_STATION_NAMES "End station|Return station|return_station"

static int64_t
membership(Text label)
{
	static const char members[] = "member|Subscriber|Registered|Annual Member|Annual|Monthly Pass|"
								  "Annual Pass|Flex Pass|Indego30|Indego365|IndegoFlex|1|1.0|true";
	static const char casuals[] =
		"casual|Customer|Casual Member|Walk-up|One Day Pass|Day Pass|0|0.0|false";

	return is_one_of(label, members) ? 1 : is_one_of(label, casuals) ? 0 : NULL_VALUE;
}

static void
derive_is_member(Batch *batch, Vector *out)
{
	const Text *labels = batch_texts(batch, COLUMN_RIDER_TYPE);
	int first_rows[8]; /* where each of the few labels was first seen */
	int count = 0;

	for (int row = 0; row < batch->count; row++)
	{
		int known = 0;

		out->values[row] = NULL_VALUE;
		if (labels[row].bytes == NULL)
			continue;
		while (known < count && !padded_text_equal(labels[row], labels[first_rows[known]]))
			known++;
		out->values[row] = known < count ? out->values[first_rows[known]] : membership(labels[row]);
		if (known == count && count < COUNT_OF(first_rows))
			first_rows[count++] = row;
	}
}

#define COORDINATE(id, name, comment) COLUMN(id, name, TYPE_FLOAT, 0, comment)

static const Column columns[] = {
	{COLUMN_DURATION, "duration_s", TYPE_INTEGER, 0,
	 "Duration in whole seconds: as stated, or else end minus start", derive_duration,
	 .indexed = true},
	{COLUMN_ELAPSED, "duration_s", TYPE_INTEGER, .derive = derive_elapsed},
	STEP(COLUMN_START_CLOCK, "started_at", TYPE_TIMESTAMP),
	STEP(COLUMN_END_CLOCK, "ended_at", TYPE_TIMESTAMP),
	STEP(COLUMN_START_OFFSET, "started_at", TYPE_BIGINT),
	STEP(COLUMN_END_OFFSET, "ended_at", TYPE_BIGINT),
	{COLUMN_STARTED_AT, "started_at", TYPE_TIMESTAMP, 0, "Start, by the clock as written",
	 derive_city_clock, .indexed = true, .calendar = true},
	{COLUMN_ENDED_AT, "ended_at", TYPE_TIMESTAMP, 0, "End, by the clock as written",
	 derive_city_clock},
	CALENDAR_COLUMNS("of the start"),
	{COLUMN_START_STATION_ID, "start_station_id", TYPE_TEXT, 0,
	 "Id of the start station, as written", .indexed = true},
	TEXT(COLUMN_START_STATION_NAME, "start_station_name", "Name of the start station"),
	TEXT(COLUMN_END_STATION_ID, "end_station_id", "Id of the end station, as written"),
	TEXT(COLUMN_END_STATION_NAME, "end_station_name", "Name of the end station"),
	COORDINATE(COLUMN_START_LATITUDE, "start_latitude", "Start in degrees north"),
	COORDINATE(COLUMN_START_LONGITUDE, "start_longitude", "Start in degrees east"),
	COORDINATE(COLUMN_END_LATITUDE, "end_latitude", "End in degrees north"),
	COORDINATE(COLUMN_END_LONGITUDE, "end_longitude", "End in degrees east"),
	TEXT(COLUMN_BIKE_ID, "bike_id", "Id of the bike"),
	{COLUMN_RIDE_ID, "ride_id", TYPE_TEXT, 0, "Id of the trip", .mostly_distinct = true},
	TEXT(COLUMN_RIDEABLE_TYPE, "rideable_type", "Kind of bike, as written"),
	TEXT(COLUMN_RIDER_TYPE, "rider_type", "Kind of rider or pass, as written"),
	{COLUMN_IS_MEMBER, "is_member", TYPE_BOOLEAN, 0,
	 "Whether rider_type means a member; NULL for a label that is not known", derive_is_member},
	FILE_COLUMN,
};

/* Digits are an id, unless the flag says that the file has a column of ids. */
static void
decode_id_or_name(Batch *batch, Vector *out)
{
	bool wants_id =
		out->column->id == COLUMN_START_STATION_ID || out->column->id == COLUMN_END_STATION_ID;

	decode_text_or_null_word(batch, out);
	for (int row = 0; out->binding->flag.source == NULL && row < batch->count; row++)
		if (text_all_digits(without_point_zero(out->texts[row])) != wants_id)
			out->texts[row] = NULL_TEXT;
}

#define START_ID_NAMES                                                                             \
	"start_station_id|Start station number|Start terminal|from_station_id|start_station_code|"     \
	"Departure station id|StartStation Logical Terminal|emplacement_pk_start|"                     \
	"Ciclo_Estacion_Retiro|CE_retiro|Origen_Id|03 - Rental Start Station ID"
#define END_ID_NAMES                                                                               \
	"end_station_id|End station number|End terminal|to_station_id|end_station_code|"               \
	"Return station id|EndStation Logical Terminal|emplacement_pk_end|"                            \
	"Ciclo_Estacion_Arribo|CE_arribo|Destino_Id|02 - Rental End Station ID"

#define LABEL(column, names) FIELD(column, decode_text_or_null_word, HEADER(names))

static const Field headed_fields[] = {
	{COLUMN_DURATION, decode_duration, HEADER(MILLISECOND_NAMES), .times = SECOND_US / 1000},
	{COLUMN_DURATION, decode_duration, HEADER(SECOND_NAMES), .times = SECOND_US},
	{COLUMN_DURATION, decode_duration, HEADER(MINUTE_NAMES), .times = MINUTE_US},
	{COLUMN_DURATION, decode_duration, HEADER(UNITLESS_NAMES)},

	{COLUMN_START_CLOCK, decode_trip_clock, HEADER(START_NAMES), HEADER("Hora_Retiro|start time")},
	/* One of Ecobici's files gives both its times the same name. */
	{COLUMN_END_CLOCK,
	 decode_trip_clock,
	 HEADER(END_NAMES),
	 {"Hora_Arribo|end time|stop time"},
	 {"Hora_Retiro", .repeat = 1}},
	{COLUMN_DAY, derive_day, .input = COLUMN_STARTED_AT},

	LABEL(COLUMN_START_STATION_ID, START_ID_NAMES),
	{COLUMN_START_STATION_ID, decode_id_or_name, HEADER(START_STATION_NAMES)},
	LABEL(COLUMN_START_STATION_NAME, "start_station_name|from_station_name|Departure station name|"
									 "03 - Rental Start Station Name"),
	{COLUMN_START_STATION_NAME, decode_id_or_name, HEADER(START_STATION_NAMES),
	 HEADER(START_ID_NAMES)},
	LABEL(COLUMN_END_STATION_ID, END_ID_NAMES),
	{COLUMN_END_STATION_ID, decode_id_or_name, HEADER(END_STATION_NAMES)},
	LABEL(COLUMN_END_STATION_NAME,
		  "end_station_name|to_station_name|Return station name|02 - Rental End Station Name"),
	{COLUMN_END_STATION_NAME, decode_id_or_name, HEADER(END_STATION_NAMES), HEADER(END_ID_NAMES)},

	{COLUMN_START_LATITUDE, decode_float,
	 HEADER("start_lat|start station latitude|start_latitude|start_location_y")},
	{COLUMN_START_LONGITUDE, decode_float,
	 HEADER("start_lng|start_lon|start station longitude|start_longitude|start_location_x")},
	{COLUMN_END_LATITUDE, decode_float,
	 HEADER("end_lat|end station latitude|end_latitude|end_location_y")},
	{COLUMN_END_LONGITUDE, decode_float,
	 HEADER("end_lng|end_lon|end station longitude|end_longitude|end_location_x")},

	LABEL(COLUMN_BIKE_ID, "bike_id|Bike number|Bike#|Bici|" DIVVY_2018 "Bike ID"),
	LABEL(COLUMN_RIDE_ID,
		  "ride_id|trip_id|Rental Id|Number|Viaje_Id|orderid|id|" DIVVY_2018 "Rental ID"),
	LABEL(COLUMN_RIDEABLE_TYPE, "rideable_type|bike_type|Bike model|Model"),
	LABEL(COLUMN_RIDER_TYPE,
		  "member_casual|user_type|Member type|Rider type|Subscriber Type|Subscription Type|"
		  "passholder_type|Account type|Membership type|Memebership type|Formula|Bike Key|"
		  "is_member|Type"),
};

static const Field bare_fields[] = {
	{COLUMN_DURATION, decode_duration, CELL(1), .times = SECOND_US},
};

static Match
match_headed(Line *line)
{
	int signs = line_has(line, START_NAMES) + line_has(line, END_NAMES) +
				line_has(line, UNITLESS_NAMES) +
				2 * line_has(line, SECOND_NAMES "|" MILLISECOND_NAMES "|" MINUTE_NAMES);

	if (signs == 1 && (line_has(line, "Duration") || line_has(line, "started_at")))
		signs += line_has(line, START_ID_NAMES "|" START_STATION_NAMES
											   "|bike_id|Bike number|ride_id|trip_id|Rental Id");
	return signs >= 2 ? MATCH_HEADER : MATCH_NONE;
}

static Match
match_bare(Line *line)
{
	Text first = line->cells[0];

	first = text_from(first, text_begins(first, "-"));
	return text_all_digits(first) && first.length <= 9 ? MATCH_DATA : MATCH_NONE;
}

/*
 * A list of a system's stations, which the recogniser passes over.  With a time or a
 * measurement, the rows are observations, and must not be passed over in silence.
 */
static Match
match_station_list(Line *line)
{
	return line_has(line, "id|station_id|code|number|Station|Terminal|pk") &&
				   line_has(line, "name|station_name|Station") &&
				   line_has(line, "latitude|lat|dpcapacity|docks|Go_live_date") &&
				   !line_has(
					   line,
					   "date|time|datetime|timestamp|year|month|day|hour|observed|observed_at|valid|temp|temp_c|temperature|value") ?
			   MATCH_HEADER :
			   MATCH_NONE;
}

/*
 * Only a date spelt as its publisher spells it says anything: a spreadsheet that
 * has changed the dashes or the padding may have changed the order too.
 */
static DayOrder
usual_order(const Line *header, Text date)
{
	if (memchr(date.bytes, '/', date.length) == NULL || line_has(header, "trip_start_time"))
		return ORDER_UNKNOWN;
	if (line_has(header, "Rental Id|Fecha_Retiro") ||
		(line_has(header, "Number") && line_has(header, "Total duration|Total duration (ms)")))
		return date.length > 5 && date.bytes[2] == '/' && date.bytes[5] == '/' ? ORDER_DMY :
																				 ORDER_UNKNOWN;
	if (line_has(header, "Trip Id") && line_has(header, "Trip Duration") &&
		line_has(header, "Start Station Id") && line_has(header, "End Time"))
		return ORDER_MDY; /* Toronto, the one that pads */
	if (date.bytes[0] != '0' &&
		line_has(header, "stoptime|from_station_id|Member type|Bike#|Start terminal|"
						 "Subscription Type|Account type|passholder_type"))
		return ORDER_MDY;
	return ORDER_UNKNOWN;
}

static const Layout layouts[] = {
	{"trip CSV", FRAME_SEPARATED, .match = match_headed, FIELDS(headed_fields),
	 .start_column = COLUMN_START_CLOCK, .end_column = COLUMN_END_CLOCK,
	 .usual_order = usual_order},
	{"trip CSV, no header", FRAME_SEPARATED, .match = match_bare, FIELDS(bare_fields),
	 .last_resort = true},
	{"station list", FRAME_SEPARATED, .match = match_station_list, .last_resort = true},
};

const Format bike_format = {"bike",
							"a trip",
							COLUMNS(columns),
							LAYOUTS(layouts),
							SUMMARY_DURATIONS,
							.row_bytes = 180,
							.header_columns = true};
