/*
 * weather.c
 *		The weather rules that need only one report: kind, days, calms, ceiling and humidity.
 */
#include "format/weather.h"

#include <math.h>

#define DEGREES_AN_HOUR INT64_C(15000000) /* at DEGREE_DECIMALS */

/* The Magnus formula, with the constants of Alduchov and Eskridge (1996). */
#define MAGNUS_FACTOR 17.625
#define MAGNUS_DEGREES 243.04

static ALWAYS_INLINE bool
word_begins(uint64_t word, const char *start)
{
	uint64_t wanted = 0;

	for (size_t i = 0; i < strlen(start); i++)
		wanted |= (uint64_t) start[i] << 8 * i;
	return (word & first_bytes(strlen(start))) == wanted;
}

/* Without branches, since kinds alternate. */
static ALWAYS_INLINE int
kind_of_word(uint64_t word)
{
	bool is_special =
		(int) word_begins(word, "FM-16") | word_begins(word, "FM16") | word_begins(word, "SAOSP");

	return is_special * REPORT_SPECIAL + (word_begins(word, "SAO") & !is_special) * REPORT_AIRWAYS +
		   word_begins(word, "SOD") * REPORT_DAILY + word_begins(word, "SOM") * REPORT_MONTHLY;
}

ReportKind
report_kind(Text type)
{
	return type.length > 0 ? kind_of_word(load_word(type.bytes) & first_bytes(type.length)) :
							 REPORT_ROUTINE;
}

static VECTORIZED void
kinds_of_words(int64_t *words, int count)
{
	for (int row = 0; row < count; row++)
		words[row] = kind_of_word(words[row]);
}

/* Reads the cells as they are, since a type that is no valid text must not fail a date. */
void
derive_report_kind(Batch *batch, Vector *out)
{
	Span cells[BATCH_ROOM];

	batch_cells(batch, record_batch(batch)->bindings[COLUMN_REPORT_TYPE].value, cells);
	for (int row = 0, count = batch->count; row < count; row++)
	{
		Text type = batch_text(batch, cells[row]);

		if (RARELY(type.length > 0 && is_blank(type.bytes[0])))
			type = text_trim(type);
		out->values[row] = (int64_t) (load_word(type.bytes) & first_bytes(type.length));
	}
	kinds_of_words(out->values, batch->count);
}

void
derive_report_time(Batch *batch, Vector *out)
{
	memcpy(out->values, batch_values(batch, COLUMN_OBSERVED_AT), batch->count * sizeof(int64_t));
}

void
derive_report_day(Batch *batch, Vector *out)
{
	const int64_t *instants = batch_values(batch, out->binding->field->input);
	const int64_t *kinds = batch_values(batch, COLUMN_REPORT_KIND);

	derive_day(batch, out);
	for (int row = 0, count = batch->count; row < count; row++)
		if (RARELY(is_summary_kind(kinds[row])) && instants[row] != NULL_VALUE)
			out->values[row] = days_to_civil(date_described(instants[row]));
}

TimeZone *
station_zone(const Schema *schema, Text station)
{
	for (int low = 0, high = station.bytes != NULL ? schema->station_zone_count : 0; low < high;)
	{
		int middle = (low + high) / 2;
		int order = text_compare(station, schema->station_zones[middle].station);

		if (order == 0)
			return schema->station_zones[middle].zone;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return schema->zone;
}

LocalClocks
local_clocks(Batch *batch, bool estimates)
{
	const Schema *schema = batch->schema;
	LocalClocks clocks = {.schema = schema, .zone = schema->zone};

	if (schema->station_zone_count > 0)
		clocks.stations = batch_texts(batch, COLUMN_STATION);
	if (estimates && schema->zone == NULL && schema->columns[COLUMN_WRITTEN_LONGITUDE] != NULL)
		clocks.longitudes = batch_values(batch, COLUMN_WRITTEN_LONGITUDE);
	return clocks;
}

int64_t
local_clock(LocalClocks *clocks, int row, int64_t instant)
{
	if (instant == NULL_VALUE)
		return NULL_VALUE;
	if (clocks->stations != NULL && !text_equal(clocks->stations[row], clocks->station))
	{
		clocks->station = clocks->stations[row];
		clocks->zone = station_zone(clocks->schema, clocks->station);
	}
	if (clocks->zone != NULL)
		return instant + zone_period(clocks->zone, instant).offset;

	/* NULL is no place on the globe either. */
	if (clocks->longitudes == NULL || clocks->longitudes[row] < -12 * DEGREES_AN_HOUR ||
		clocks->longitudes[row] > 12 * DEGREES_AN_HOUR)
		return NULL_VALUE;
	return instant +
		   floor_divide(clocks->longitudes[row] + DEGREES_AN_HOUR / 2, DEGREES_AN_HOUR) * HOUR_US;
}

int64_t
local_clock_or_utc(LocalClocks *clocks, int row, int64_t instant)
{
	int64_t clock = local_clock(clocks, row, instant);

	return clock != NULL_VALUE ? clock : instant;
}

void
derive_local_time(Batch *batch, Vector *out)
{
	LocalClocks clocks = local_clocks(batch, false);
	const int64_t *instants;

	if (clocks.zone == NULL && clocks.stations == NULL)
	{
		batch_fill_nulls(batch, out);
		return;
	}
	instants = batch_values(batch, COLUMN_OBSERVED_AT);
	for (int row = 0, count = batch->count; row < count; row++)
		out->values[row] = local_clock(&clocks, row, instants[row]);
}

/* Whether a row may have another clock than the one before it. */
static inline bool
has_moved(const LocalClocks *clocks, int row)
{
	return row == 0 ||
		   (clocks->longitudes != NULL && clocks->longitudes[row] != clocks->longitudes[row - 1]) ||
		   (clocks->stations != NULL && !text_equal(clocks->stations[row], clocks->station));
}

/* The local day of the instant so long before each report.  A summary has the day it describes. */
static inline void
find_local_dates(Batch *batch, int64_t before, bool utc_will_do, int64_t *dates)
{
	const int64_t *instants = batch_values(batch, COLUMN_OBSERVED_AT);
	const int64_t *kinds = batch_values(batch, COLUMN_REPORT_KIND);
	LocalClocks clocks = local_clocks(batch, true);
	int64_t day = NULL_VALUE;
	int64_t from = 0; /* instants that are known to have that day, at the last row's place */
	int64_t until = 0;

	for (int row = 0, count = batch->count; row < count; row++)
	{
		int64_t instant = instants[row];

		if (instant == NULL_VALUE)
		{
			day = NULL_VALUE;
			until = from;
		}
		else if (instant < from || instant >= until || has_moved(&clocks, row))
		{
			int64_t clock = utc_will_do ? local_clock_or_utc(&clocks, row, instant - before) :
										  local_clock(&clocks, row, instant - before);

			day = clock != NULL_VALUE ? floor_divide(clock, DAY_US) : NULL_VALUE;
			from = instant;
			until = instant + (clock != NULL_VALUE ? (day + 1) * DAY_US - clock : DAY_US);
			if (clocks.zone != NULL)
				until = LESSER(until, zone_period(clocks.zone, instant - before).until);
		}
		dates[row] = day;
		if (RARELY(is_summary_kind(kinds[row])) && instant != NULL_VALUE)
			dates[row] = date_described(instant);
	}
}

void
derive_local_date(Batch *batch, Vector *out)
{
	find_local_dates(batch, 0, false, out->values);
}

void
derive_closing_date(Batch *batch, Vector *out)
{
	find_local_dates(batch, MINUTE_US, true, out->values);
}

void
drop_direction_of_calms(Batch *batch, Vector *directions)
{
	const int64_t *speeds = batch_values(batch, COLUMN_WIND_SPEED);

	for (int row = 0, count = batch->count; row < count; row++)
		directions->values[row] = speeds[row] == 0 ? NULL_VALUE : directions->values[row];
}

void
derive_ceiling(Batch *batch, Vector *out)
{
	const int64_t *written = batch_values(batch, COLUMN_WRITTEN_CEILING);

	for (int row = 0, count = batch->count; row < count; row++)
		out->values[row] = written[row] != UNLIMITED_CEILING ? written[row] : NULL_VALUE;
}

void
derive_has_ceiling(Batch *batch, Vector *out)
{
	const int64_t *written = batch_values(batch, COLUMN_WRITTEN_CEILING);

	for (int row = 0, count = batch->count; row < count; row++)
		out->values[row] =
			written[row] != NULL_VALUE ? written[row] != UNLIMITED_CEILING : NULL_VALUE;
}

void
derive_humidity(Batch *batch, Vector *out)
{
	const int64_t *temps = batch_values(batch, COLUMN_TEMP_C);
	const int64_t *dew_points = batch_values(batch, COLUMN_DEW_POINT_C);
	int scale = batch->schema->columns[COLUMN_TEMP_C]->scale;
	double pole = -MAGNUS_DEGREES * pow(10, scale);

	NCDC_ASSERT(scale == batch->schema->columns[COLUMN_DEW_POINT_C]->scale);
	for (int row = 0, count = batch->count; row < count; row++)
	{
		double temp = (double) temps[row];
		double dew = (double) dew_points[row];

		/* NULL lies below the formula's pole too. */
		if (temp < pole + 1 || dew < pole + 1)
			out->values[row] = NULL_VALUE;
		else if (dew >= temp)
			out->values[row] = 100;
		else
			out->values[row] = (int64_t) floor(
				100 * exp(MAGNUS_FACTOR * (dew / (dew - pole) - temp / (temp - pole))) + 0.5);
	}
}

int
flags_of_weather_code(int64_t code, bool is_automatic)
{
	/* WMO's code tables 4677, for observers, and 4680, for instruments. */
	static const struct
	{
		int column;
		uint8_t ranges[2][4][2]; /* first and last; by is_automatic */
	} flags[WEATHER_FLAG_COUNT] = {
		{COLUMN_FOG, {{{41, 49}}, {{30, 35}}}},
		{COLUMN_RAIN, {{{50, 69}, {80, 84}, {91, 92}}, {{43, 44}, {47, 48}, {50, 68}, {81, 84}}}},
		{COLUMN_SNOW, {{{68, 79}, {83, 86}}, {{45, 46}, {67, 77}, {85, 87}}}},
		{COLUMN_HAIL, {{{89, 90}, {96, 96}, {99, 99}}, {{89, 89}, {93, 93}, {96, 96}}}},
		{COLUMN_THUNDER, {{{17, 17}, {95, 99}}, {{90, 96}}}},
		{COLUMN_TORNADO, {{{19, 19}}, {{99, 99}}}},
	};
	int bits = 0;

	for (int flag = 0; code > 0 && flag < COUNT_OF(flags); flag++)
		for (int i = 0; i < COUNT_OF(flags[flag].ranges[0]); i++)
			if (code >= flags[flag].ranges[is_automatic][i][0] &&
				code <= flags[flag].ranges[is_automatic][i][1])
				bits |= WEATHER_FLAG_BIT(flags[flag].column);
	return bits;
}

void
derive_weather_flag(Batch *batch, Vector *out)
{
	const int64_t *flags = batch_values(batch, COLUMN_WEATHER_FLAGS);
	int64_t bit = WEATHER_FLAG_BIT(out->column->id);

	for (int row = 0, count = batch->count; row < count; row++)
		out->values[row] = flags[row] != NULL_VALUE ? (flags[row] & bit) != 0 : NULL_VALUE;
}
