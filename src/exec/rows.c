/*
 * rows.c
 *		Filling tuples from a batch.
 */
#include "exec/rows.h"

#include "utils/memutils.h"

/* Few enough to stay in the nearest cache. */
#define ROWS_BUILT 64

typedef struct CastPlace
{
	const Rows *rows;
	const Output *output;
} CastPlace;

void
rows_init(Rows *rows, const Table *table, List *numbers, ExprContext *context)
{
	ListCell *cell;
	size_t size;

	*rows = (Rows){.outputs = palloc0(list_length(numbers) * sizeof(Output))};
	foreach(cell, numbers)
	{
		Output *output = &rows->outputs[rows->count++];

		output->place = lfirst_int(cell) - 1;
		converter_init(&output->converter, &table->attributes[output->place], context);
		rows->needs_finishing |= needs_finishing(&output->converter);
		rows->first_place = rows->outputs[0].place;
		rows->width = output->place - rows->first_place + 1;
	}
	size = (size_t) ROWS_BUILT * rows->width;
	rows->values = palloc0(size * sizeof(Datum));
	rows->nulls = memset(palloc(size), true, size);
	rows->context = (MemoryContext) arena_create(current_arena());
}

void
rows_load(Rows *rows, Batch *batch)
{
	rows->batch = batch;
	rows->next = rows->built_until = 0;
}

static void
build_rows(Rows *rows)
{
	MemoryContext caller = MemoryContextSwitchTo(rows->context);
	int first = rows->built_from = rows->next;
	int count = Min(ROWS_BUILT, rows->batch->count - first);

	MemoryContextReset(rows->context);
	for (Output *output = rows->outputs; output < rows->outputs + rows->count; output++)
	{
		const Column *column = output->converter.attribute->column;
		int at = output->place - rows->first_place;

		if (column_is_text(column))
			build_from_texts(&output->converter, batch_texts(rows->batch, column->id) + first,
							 count, rows->values + at, rows->nulls + at, rows->width);
		else
			build_from_values(&output->converter, batch_values(rows->batch, column->id) + first,
							  count, rows->values + at, rows->nulls + at, rows->width);
	}
	rows->built_until = first + count;
	MemoryContextSwitchTo(caller);
}

/* A value that does not fit its declared type fails in PostgreSQL's own code. */
static void
name_place(void *argument)
{
	const CastPlace *place = argument;
	Problem where = {0};

	HOLD_INTERRUPTS();
	batch_locate(place->rows->batch, place->rows->next, &where);
	errcontext("file \"%s\", line %lld, field %s", printable(text_of(where.file)),
			   (long long) where.line, place->output->converter.attribute->column->name);
	if (InterruptHoldoffCount > 0)
		RESUME_INTERRUPTS();
}

static void
finish_row(Rows *rows, Datum *values, bool *nulls)
{
	CastPlace place = {rows};
	ErrorContextCallback context = {error_context_stack, name_place, &place};

	error_context_stack = &context;
	for (Output *output = rows->outputs; output < rows->outputs + rows->count; output++)
	{
		place.output = output;
		if (needs_finishing(&output->converter))
			values[output->place] =
				finish_datum(&output->converter, values[output->place], &nulls[output->place]);
	}
	error_context_stack = context.previous;
}

bool
rows_next(Rows *rows, Datum *values, bool *nulls)
{
	size_t at;

	if (rows->next == rows->built_until)
	{
		if (rows->batch == NULL || rows->next == rows->batch->count)
			return false;
		build_rows(rows);
	}
	at = (size_t) (rows->next - rows->built_from) * rows->width;
	memcpy(values + rows->first_place, rows->values + at, rows->width * sizeof(Datum));
	memcpy(nulls + rows->first_place, rows->nulls + at, rows->width);
	if (rows->needs_finishing)
		finish_row(rows, values, nulls);
	rows->next++;
	return true;
}
