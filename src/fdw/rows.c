/*
 * rows.c
 *		Filling tuples from a batch.
 */
#include "fdw/rows.h"

#include "record/records.h"

typedef struct CastPlace
{
	const Rows *rows;
	const Output *output;
} CastPlace;

List *
all_attribute_numbers(const Table *table)
{
	List *numbers = NIL;

	for (int i = 0; i < table->attribute_count; i++)
		if (table->attributes[i].column != NULL)
			numbers = lappend_int(numbers, i + 1);
	return numbers;
}

void
rows_init(Rows *rows, const Table *table, List *numbers, ExprContext *context)
{
	ListCell *cell;

	*rows = (Rows){.outputs = palloc0(list_length(numbers) * sizeof(Output))};
	foreach(cell, numbers)
	{
		Output *output = &rows->outputs[rows->count++];

		output->place = lfirst_int(cell) - 1;
		converter_init(&output->converter, &table->attributes[output->place], context);
	}
}

void
rows_load(Rows *rows, Batch *batch)
{
	rows->batch = batch != NULL && batch->count > 0 ? batch : NULL;
	rows->next = 0;
	for (Output *output = rows->outputs;
		 rows->batch != NULL && output < rows->outputs + rows->count; output++)
	{
		const Column *column = output->converter.attribute->column;

		if (column_is_text(column))
			output->texts = batch_texts(batch, column->id);
		else
			output->values = batch_values(batch, column->id);
	}
}

/* A value that does not fit its declared type fails in PostgreSQL's own code. */
static void
name_place(void *argument)
{
	const CastPlace *place = argument;
	const Batch *batch = place->rows->batch;
	Blocks *blocks = &batch->source->blocks;

	HOLD_INTERRUPTS();
	errcontext("file \"%s\", line %lld, field %s", printable(text_of(batch->path)),
			   (long long) blocks_line_at(blocks, blocks->frame_offset +
													  batch->records[place->rows->next].start),
			   place->output->converter.attribute->column->name);
	if (InterruptHoldoffCount > 0)
		RESUME_INTERRUPTS();
}

bool
rows_next(Rows *rows, Datum *values, bool *nulls)
{
	CastPlace place = {rows};
	ErrorContextCallback context = {error_context_stack, name_place, &place};
	int row = rows->next;

	if (rows->batch == NULL || row >= rows->batch->count)
		return false;
	error_context_stack = &context;
	for (Output *output = rows->outputs; output < rows->outputs + rows->count; output++)
	{
		place.output = output;
		values[output->place] =
			output->texts != NULL ?
				convert_text(&output->converter, output->texts[row], &nulls[output->place]) :
				convert_value(&output->converter, output->values[row], &nulls[output->place]);
	}
	error_context_stack = context.previous;
	rows->next++;
	return true;
}
