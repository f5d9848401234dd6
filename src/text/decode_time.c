/*
 * decode_time.c
 *		Decoders of days and clock readings.
 */
#include "text/decode.h"

#define ISO_CLOCK_LENGTH 19

/* The digits of YYYY-MM-DD or YYYY MM DD as one word, or 0. */
static inline int64_t
iso_date_digits(const char *date)
{
	uint64_t word = load_word(date);

	if (date[4] != date[7] || (date[4] != '-' && date[4] != ' '))
		return 0;
	return (int64_t) ((word & UINT32_MAX) | (word >> 8 & UINT64_C(0xffff00000000)) |
					  load_word(date + 8) << 48);
}

/* HH:MM:SS and any fraction, or NOT_PARSED. */
static inline int64_t
iso_time_of_day(const char *time, size_t length)
{
	static const int32_t units[] = {1000000, 100000, 10000, 1000, 100, 10, 1};
	uint64_t digits = load_word(time) ^ UINT64_C(0x30303a30303a3030);
	uint64_t pairs = digits * 10 + (digits >> 8);
	uint32_t hour = pairs & 0xff;
	int64_t fraction = 0;

	/* Each sum has its top bit set if the digit is above its limit, or a colon is not one. */
	if (((digits + UINT64_C(0x767a7f767a7f767d)) | digits) & UINT64_C(0x8080808080808080) ||
		hour > 23)
		return NOT_PARSED;
	if (length > 8)
	{
		if (time[8] != '.' || length > 15)
			return NOT_PARSED;
		for (size_t at = 9; at < length; at++)
		{
			if (!is_digit(time[at]))
				return NOT_PARSED;
			fraction = fraction * 10 + time[at] - '0';
		}
		fraction *= units[length - 9];
	}
	return (int64_t) (hour * 3600 + (pairs >> 24 & 0xff) * 60 + (pairs >> 48 & 0xff)) * SECOND_US +
		   fraction;
}

static int64_t
reject_time(Batch *batch, int row, const Vector *out, Text cell)
{
	if (text_has_shape(text_trim(cell), "99:99.9"))
		batch_reject(batch, row, out, PROBLEM_TIME, cell,
					 "not a valid date or time: a spreadsheet has cut the timestamp to minutes "
					 "and seconds",
					 "Download the file again, or set on_error to 'ignore' to read it as NULL.");
	else if (record_batch(batch)->layout->strict || !is_null_word(cell))
		batch_reject(batch, row, out, PROBLEM_TIME, cell, "not a valid date or time", NULL);
	return NULL_VALUE;
}

/* The civil day of a cell in any spelling, or NULL_VALUE once that is reported. */
static int64_t
read_moment(Batch *batch, int row, const Vector *out, Text cell, bool must_exist, Moment *moment)
{
	DayOrder order = ORDER_MDY;
	int64_t day;

	if (!parse_moment(cell, moment))
		return reject_time(batch, row, out, cell);
	if (!moment->is_ordered && moment->first != moment->second &&
		(moment->first <= 12 || moment->second <= 12) &&
		(order = settle_date_order(batch, out)) == ORDER_UNKNOWN)
	{
		batch_reject(batch, row, out, PROBLEM_TIME, cell,
					 "the date is ambiguous: nothing in the file tells day from month, so it "
					 "needs the option date_order",
					 "Set the option date_order to 'mdy' or 'dmy'.");
		return NULL_VALUE;
	}
	day = moment_day(moment, order);
	if (day == NULL_VALUE && !moment->is_ordered && moment_order(moment) != ORDER_UNKNOWN)
	{
		batch_reject(
			batch, row, out, PROBLEM_TIME, cell,
			"not a valid date: the file's earlier dates have day and month the other way round",
			NULL);
		return NULL_VALUE;
	}
	if (day == NULL_VALUE || (must_exist && !civil_exists(day)))
		return reject_time(batch, row, out, cell);
	return day;
}

static void
read_days(Batch *batch, Vector *out, bool must_exist)
{
	const char *text = record_batch(batch)->frame->text;
	int64_t *days = out->values;
	Span cells[BATCH_ROOM];
	int count = batch->count;

	batch_cells(batch, out->binding->value, cells);
	for (int row = 0; row < count + VECTOR_LANES; row++)
	{
		const char *cell = text + cells[row].start;
		uint32_t length = cells[row].end - cells[row].start;

		if (length == 8)
			days[row] = (int64_t) load_word(cell);
		else
			days[row] = length == DAY_TEXT_LENGTH ? iso_date_digits(cell) : 0;
	}
	if (!record_batch(batch)->ops->parse_days(days, count))
		return;
	for (int row = 0; row < count; row++)
		if (RARELY(days[row] == NOT_PARSED))
			days[row] = read_moment(batch, row, out, batch_text(batch, cells[row]), must_exist,
									&(Moment){0});
}

void
decode_day(Batch *batch, Vector *out)
{
	read_days(batch, out, true);
}

void
decode_lenient_day(Batch *batch, Vector *out)
{
	read_days(batch, out, false);
}

static void
days_to_dates(const int64_t *days, int count, int64_t *dates)
{
	int64_t day = NULL_VALUE;
	int64_t date = NULL_VALUE;

	for (int row = 0; row < count; row++)
	{
		if (days[row] != day)
		{
			day = days[row];
			date = day != NULL_VALUE && civil_exists(day) ? civil_to_days(day) : NULL_VALUE;
		}
		dates[row] = date;
	}
}

void
decode_date(Batch *batch, Vector *out)
{
	decode_day(batch, out);
	days_to_dates(out->values, batch->count, out->values);
}

static bool
is_split(const Vector *clock)
{
	return clock->binding->flag.source != NULL &&
		   clock->binding->flag.cell != clock->binding->value.cell;
}

static int64_t
read_clock(Batch *batch, int row, const Vector *out, Text date, int64_t *offset)
{
	Moment moment;
	int64_t day = read_moment(batch, row, out, date, true, &moment);

	if (day == NULL_VALUE)
		return NULL_VALUE;

	/* A spreadsheet gives a bare date the time midnight. */
	if (is_split(out) && moment.time_us == 0)
	{
		Text time = batch_cell(batch, out->binding->flag, row);

		if (!parse_time_of_day(time, &moment) && !moment.has_time)
			return reject_time(batch, row, out, time);
	}
	*offset = moment.offset_us;
	return civil_to_days(day) * DAY_US + moment.time_us;
}

static VECTORIZED void
count_days(const int64_t *civil, int count, int32_t *restrict days)
{
	for (int row = 0; row < count; row++)
		days[row] = (int32_t) civil_to_days((uint32_t) civil[row]);
}

/* The offsets, from UTC, are NULL_VALUE where the cell gives none. */
void
parse_clocks(Batch *batch, Vector *out, int64_t *offsets)
{
	const char *text = record_batch(batch)->frame->text;
	size_t least_length = is_split(out) ? SIZE_MAX : ISO_CLOCK_LENGTH;
	int64_t *clocks = out->values;
	Span cells[BATCH_ROOM];
	int32_t days[BATCH_ROWS];
	int count = batch->count;

	batch_cells(batch, out->binding->value, cells);
	for (int row = 0; row < count + VECTOR_LANES; row++)
	{
		const char *cell = text + cells[row].start;

		clocks[row] = cells[row].end - cells[row].start >= least_length &&
							  (cell[DAY_TEXT_LENGTH] == ' ' || cell[DAY_TEXT_LENGTH] == 'T') ?
						  iso_date_digits(cell) :
						  0;
	}
	record_batch(batch)->ops->parse_days(clocks, count);
	count_days(clocks, count, days);
	for (int row = 0; row < count; row++)
	{
		Text cell = {text + cells[row].start, cells[row].end - cells[row].start};
		int64_t time = clocks[row] == NOT_PARSED ?
						   NOT_PARSED :
						   iso_time_of_day(cell.bytes + DAY_TEXT_LENGTH + 1,
										   cell.length - DAY_TEXT_LENGTH - 1);

		offsets[row] = NULL_VALUE;
		if (time != NOT_PARSED)
			clocks[row] = days[row] * DAY_US + time;
		else
			clocks[row] = read_clock(batch, row, out, cell, &offsets[row]);
	}
}

void
decode_clock(Batch *batch, Vector *out)
{
	int64_t offsets[BATCH_ROWS];

	parse_clocks(batch, out, offsets);
}

void
decode_instant(Batch *batch, Vector *out)
{
	int64_t offsets[BATCH_ROWS];
	int count = batch->count;

	parse_clocks(batch, out, offsets);
	for (int row = 0; row < count; row++)
		if (offsets[row] != NULL_VALUE)
			out->values[row] -= offsets[row];
}

void
derive_day(Batch *batch, Vector *out)
{
	const int64_t *clocks = batch_values(batch, out->binding->field->input);
	int64_t *days = out->values;
	int64_t midnight = 0;
	int64_t day = days_to_civil(0);

	for (int row = 0, count = batch->count; row < count; row++)
	{
		if ((uint64_t) clocks[row] - midnight >= DAY_US && clocks[row] != NULL_VALUE)
		{
			midnight = floor_divide(clocks[row], DAY_US) * DAY_US;
			day = days_to_civil(floor_divide(clocks[row], DAY_US));
		}
		days[row] = clocks[row] != NULL_VALUE ? day : NULL_VALUE;
	}
}

void
derive_date(Batch *batch, Vector *out)
{
	days_to_dates(batch_values(batch, COLUMN_DAY), batch->count, out->values);
}

/* NULL is the top bit alone, so it passes through. */
static VECTORIZED void
take_bits(const int64_t *days, int count, int shift, int64_t mask, int64_t *restrict parts)
{
	for (int row = 0; row < count; row++)
		parts[row] = (int64_t) ((uint64_t) days[row] >> shift & mask) | (days[row] & NULL_VALUE);
}

void
derive_year(Batch *batch, Vector *out)
{
	take_bits(batch_values(batch, COLUMN_DAY), batch->count, CIVIL_YEAR_SHIFT, INT32_MAX,
			  out->values);
}

void
derive_month(Batch *batch, Vector *out)
{
	take_bits(batch_values(batch, COLUMN_DAY), batch->count, CIVIL_MONTH_SHIFT, CIVIL_MONTH_MASK,
			  out->values);
}
