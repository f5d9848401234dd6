/*
 * record_batch.c
 *		A batch whose rows are records of text, decoded a column at a time.
 */
#include "text/records.h"

static void
decode(Batch *batch, Vector *vector)
{
	if (vector->binding->field != NULL)
		vector->binding->field->decode(batch, vector);
	else if (vector->column->derive != NULL)
		vector->column->derive(batch, vector);
	else
		batch_fill_nulls(batch, vector);
}

static void
keep_records(Batch *batch, const uint32_t *kept, int count)
{
	RecordBatch *rows = record_batch(batch);

	for (int i = 0; i < count; i++)
	{
		rows->records[i] = rows->records[kept[i]];
		rows->slots[i] = rows->slots[kept[i]];
	}
	for (int i = 0; rows->has_separators && i < count; i++)
		rows->first_separators[i] = rows->first_separators[kept[i]];
	rows->is_regular = false;
}

static void
locate_record(Batch *batch, int row, Problem *where)
{
	RecordBatch *rows = record_batch(batch);
	Blocks *blocks = &rows->owner->blocks;

	where->file = rows->path;
	where->line = blocks_line_at(blocks, blocks->frame_offset + rows->records[row].start);
}

void
record_batch_init(RecordBatch *rows, Arena *arena, Records *owner)
{
	static const BatchOps ops = {.load = decode, .keep = keep_records, .locate = locate_record};

	batch_init(&rows->batch, arena, owner->schema, &ops);
	rows->batch.quiet = owner->sink == NULL;
	rows->frame = &owner->blocks.frame;
	rows->ops = owner->blocks.ops;
	rows->owner = owner;
	for (int column = 0; column < MAX_COLUMNS; column++)
		rows->batch.vectors[column].binding = &rows->bindings[column];
}

void
record_batch_clear(RecordBatch *rows)
{
	batch_start(&rows->batch, 0);
	if (rows->cells_found > 0)
		rows->cells_found_before = rows->cells_found;
	rows->cells_found = 0;
	rows->has_separators = false;
}

void
batch_reject(Batch *batch, int row, const Vector *vector, ProblemKind kind, Text data,
			 const char *cause, const char *hint)
{
	Problem problem = {0};

	NCDC_ASSERT(row >= 0 && row < batch->count);
	if (batch->quiet)
	{
		batch->quiet_problems++;
		return;
	}
	problem_set(&problem, kind, hint, "%s", cause);
	problem.field = vector->column->name;
	problem.data = data;
	records_report(record_batch(batch)->owner, &problem, record_batch(batch)->records[row].start);
}
