/*
 * batch.c
 *		A run of records, whose columns are decoded when first asked for.
 */
#include "batch/batch.h"

#include "text/records.h"

Vector *
batch_vector(Batch *batch, int column)
{
	Vector *vector = &batch->vectors[column];

	if (!vector->has_values && !vector->has_texts)
		batch->decoded[batch->decoded_count++] = vector;
	if (column_is_text(vector->column))
	{
		if (vector->texts == NULL)
			vector->texts = arena_alloc(batch->arena, BATCH_ROOM * sizeof(Text));
		vector->has_texts = true;
	}
	else
	{
		if (vector->values == NULL)
			vector->values = arena_alloc(batch->arena, BATCH_ROOM * sizeof(int64_t));
		vector->has_values = true;
	}
	return vector;
}

static void
decode(Batch *batch, int column)
{
	Vector *vector = batch_vector(batch, column);

	if (vector->field != NULL)
		vector->field->decode(batch, vector);
	else if (vector->column->derive != NULL)
		vector->column->derive(batch, vector);
	else if (vector->has_texts)
		memset(vector->texts, 0, batch->count * sizeof(Text));
	else
		for (int row = 0; row < batch->count; row++)
			vector->values[row] = NULL_VALUE;
}

const int64_t *
batch_values(Batch *batch, int column)
{
	if (!batch->vectors[column].has_values)
		decode(batch, column);
	return batch->vectors[column].values;
}

static void
write_days(Batch *batch, Vector *vector, const int64_t *days)
{
	char *out = batch_alloc(batch, (size_t) batch->count * DAY_TEXT_LENGTH);

	if (vector->texts == NULL)
		vector->texts = arena_alloc(batch->arena, BATCH_ROOM * sizeof(Text));
	for (int row = 0; row < batch->count; row++, out += DAY_TEXT_LENGTH)
		vector->texts[row] = days[row] != NULL_VALUE ? write_civil_day(out, days[row]) : NULL_TEXT;
	vector->has_texts = true;
}

const Text *
batch_texts(Batch *batch, int column)
{
	Vector *vector = &batch->vectors[column];

	if (vector->has_texts)
		return vector->texts;
	if (vector->column->type == TYPE_CIVIL_DAY)
		write_days(batch, vector, batch_values(batch, column));
	else
		decode(batch, column);
	return vector->texts;
}

static void
forget_since(Batch *batch, int decoded_count)
{
	while (batch->decoded_count > decoded_count)
	{
		Vector *vector = batch->decoded[--batch->decoded_count];

		vector->has_values = vector->has_texts = false;
	}
}

QuietMark
batch_begin_quiet(Batch *batch)
{
	QuietMark mark = {batch->decoded_count, batch->quiet_problems, batch->quiet};

	batch->quiet = true;
	return mark;
}

bool
batch_end_quiet(Batch *batch, QuietMark mark)
{
	batch->quiet = mark.quiet;
	if (batch->quiet_problems == mark.quiet_problems)
		return true;
	forget_since(batch, mark.decoded_count);
	return false;
}

void
batch_clear(Batch *batch)
{
	forget_since(batch, 0);
	if (batch->row_arena_used)
		arena_reset(batch->row_arena);
	batch->row_arena_used = false;
	if (batch->cells_found > 0)
		batch->cells_found_before = batch->cells_found;
	batch->count = batch->cells_found = 0;
	batch->has_separators = false;
}

void
batch_keep(Batch *batch, const uint8_t *kept)
{
	uint32_t rows[BATCH_ROWS + LIST_SLACK];
	int count;

	if (memchr(kept, 0, batch->count) == NULL)
		return;
	count = batch->ops->list_marked(kept, batch->count, rows);
	for (int i = 0; i < count; i++)
	{
		batch->records[i] = batch->records[rows[i]];
		batch->slots[i] = batch->slots[rows[i]];
	}
	for (int v = 0; v < batch->decoded_count; v++)
	{
		Vector *vector = batch->decoded[v];

		for (int i = 0; vector->has_values && i < count; i++)
			vector->values[i] = vector->values[rows[i]];
		for (int i = 0; vector->has_texts && i < count; i++)
			vector->texts[i] = vector->texts[rows[i]];
	}
	batch->count = count;
	batch->is_regular = false;
}

Arena *
batch_arena(Batch *batch)
{
	batch->row_arena_used = true;
	return batch->row_arena;
}

char *
batch_alloc(Batch *batch, size_t size)
{
	return arena_alloc(batch_arena(batch), size + TEXT_PADDING);
}

void
batch_reject(Batch *batch, int row, const Vector *vector, ProblemKind kind, Text data,
			 const char *cause, const char *hint)
{
	Problem problem = {0};

	if (batch->quiet)
	{
		batch->quiet_problems++;
		return;
	}
	problem_set(&problem, kind, hint, "%s", cause);
	problem.field = vector->column->name;
	problem.data = data;
	records_report(batch->owner, &problem, batch->records[row].start);
}
