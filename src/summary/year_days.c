/*
 * year_days.c
 *		Writing the records of a file's days, and reading them back as rows for SQL.
 */
#include "summary/year_days.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "pg/datum.h"

/* A record is these numbers, and then its keys. */
enum
{
	DAYS_YEAR,
	DAYS_COUNT,
	DAYS_SUM,
	DAYS_HIGH,
	DAYS_HIGH_DATE,
	DAYS_LOW,
	DAYS_LOW_DATE,
	DAYS_NUMBERS
};

struct DayRows
{
	const ViewRequest *request;
	TupleDesc descriptor;
	Tuplestorestate *rows;
	MemoryContext scratch;
	Attribute attributes[MAX_VIEW_KEYS];
	Converter converters[MAX_VIEW_KEYS];
};

/* The extreme and its date.  Days come in order, so a tie goes to the earliest. */
static void
find_extreme(Batch *days, int column, int sign, int64 *numbers)
{
	const int64_t *values = batch_values(days, column);
	const int64_t *dates = batch_values(days, COLUMN_DATE);

	numbers[0] = numbers[1] = NULL_VALUE;
	for (int row = 0; row < days->count; row++)
		if (values[row] != NULL_VALUE &&
			(numbers[0] == NULL_VALUE || sign * values[row] > sign * numbers[0]))
		{
			numbers[0] = values[row];
			numbers[1] = dates[row];
		}
}

void
write_year_days(Totals *totals, const WeatherView *view, ByteBuffer *records)
{
	Batch *days = totals_next(totals); /* a year's days fit in one */
	int64 numbers[DAYS_NUMBERS];
	Stats temperatures = NO_STATS;
	int year;
	int file;
	Text keys = totals_keys(totals, &year, &file);

	if (days == NULL)
		return;
	add_values(&temperatures, batch_values(days, view_column_id(view, "temp_c")), days->count);
	numbers[DAYS_YEAR] = year;
	numbers[DAYS_COUNT] = temperatures.count;
	numbers[DAYS_SUM] = temperatures.sum;
	find_extreme(days, view_column_id(view, "high_c"), 1, &numbers[DAYS_HIGH]);
	find_extreme(days, view_column_id(view, "low_c"), -1, &numbers[DAYS_LOW]);
	if (temperatures.count == 0 && numbers[DAYS_HIGH] == NULL_VALUE &&
		numbers[DAYS_LOW] == NULL_VALUE)
		return;
	for (int i = 0; i < DAYS_NUMBERS; i++)
		buffer_put_number(records, numbers[i]);
	buffer_append(records, keys.bytes, keys.length);
}

DayRows *
day_rows_create(const Schema *schema, const Definition *definition)
{
	static const char *const names[DAYS_NUMBERS] = {
		"day_year", "day_count", "day_sum", "day_high", "day_high_date", "day_low", "day_low_date"};
	DayRows *rows = palloc0(sizeof(DayRows));
	const ViewRequest *request = rows->request = &definition->days;
	AttrNumber number = 0;

	rows->descriptor = CreateTemplateTupleDesc(DAYS_NUMBERS + request->key_count);
	for (int i = 0; i < DAYS_NUMBERS; i++)
		TupleDescInitEntry(rows->descriptor, ++number, names[i], INT8OID, -1, 0);
	for (int i = 0; i < request->key_count; i++)
	{
		const Column *column = schema->columns[request->keys[i]];

		rows->attributes[i] = (Attribute){column, natural_type(column), -1, true};
		converter_init(&rows->converters[i], &rows->attributes[i], NULL);
		TupleDescInitEntry(rows->descriptor, ++number, definition->day_key_names[i],
						   natural_type(column), -1, 0);
	}
	rows->rows = tuplestore_begin_heap(false, false, work_mem);
	rows->scratch = (MemoryContext) arena_create(current_arena());
	return rows;
}

void
day_rows_add(DayRows *rows, Text records)
{
	MemoryContext caller = MemoryContextSwitchTo(rows->scratch);
	Datum values[DAYS_NUMBERS + MAX_VIEW_KEYS];
	bool nulls[DAYS_NUMBERS + MAX_VIEW_KEYS];

	while (records.length > 0)
	{
		int at;

		for (at = 0; at < DAYS_NUMBERS; at++)
		{
			int64 number = take_number(&records);

			values[at] = Int64GetDatum(number);
			nulls[at] = number == NULL_VALUE;
		}
		for (int i = 0; i < rows->request->key_count; i++, at++)
			values[at] =
				column_is_text(rows->attributes[i].column) ?
					convert_text(&rows->converters[i], (Text[]){take_text(&records)}, &nulls[at]) :
					convert_value(&rows->converters[i], take_number(&records), &nulls[at]);
		tuplestore_putvalues(rows->rows, rows->descriptor, values, nulls);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(rows->scratch);
}

void
day_rows_register(DayRows *rows)
{
	register_rows("days", rows->rows, rows->descriptor);
}

void
day_rows_end(DayRows *rows)
{
	tuplestore_end(rows->rows);
}
