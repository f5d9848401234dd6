/*
 * batch.c
 *		A run of records, whose columns are decoded when first asked for.
 */
#include "record/batch.h"

#include "record/records.h"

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

Text
write_civil_day(char *out, int64_t civil)
{
	int digits = CIVIL_MONTH(civil) * 1000 + CIVIL_DAY_OF_MONTH(civil);
	int year = CIVIL_YEAR(civil);

	for (int at = DAY_TEXT_LENGTH - 1; at >= 4; at--, digits /= 10)
		out[at] = (char) ('0' + digits % 10);
	for (int at = 3; at >= 0; at--, year /= 10)
		out[at] = (char) ('0' + year % 10);
	out[4] = out[7] = '-';
	return (Text){out, DAY_TEXT_LENGTH};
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

Hush
batch_hush(Batch *batch)
{
	Hush hush = {batch->decoded_count, batch->quiet_problems, batch->quiet};

	batch->quiet = true;
	return hush;
}

bool
batch_unhush(Batch *batch, Hush hush)
{
	batch->quiet = hush.quiet;
	if (batch->quiet_problems == hush.quiet_problems)
		return true;
	forget_since(batch, hush.decoded_count);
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

static Span
find_part(const char *text, Span cell, int part)
{
	uint32_t end = cell.start;

	for (;; cell.start = ++end)
	{
		while (end < cell.end && text[end] != ',')
			end++;
		if (--part == 0)
			return (Span){cell.start, end};
		if (end == cell.end)
			return (Span){end, end};
	}
}

/* Listing the separators of so many bytes costs as much as searching for one cell. */
#define BYTES_LISTED_FOR_ONE 48
#define MAX_LISTED_CELLS 48

static void
find_column_cells(Batch *batch, int index, Span *cells)
{
	const Span *records = batch->records;
	int width = batch->source->found.line.count - 1;
	int count = batch->count;
	const uint32_t *after;

	batch->cells_found += batch->is_regular;
	if (!batch->is_regular || count == 0 || width == 0 || width > MAX_LISTED_CELLS ||
		(size_t) batch->cells_found_before * count * BYTES_LISTED_FOR_ONE <=
			records[count - 1].end - records[0].start + (size_t) count * BYTES_LISTED_FOR_ONE)
	{
		batch->ops->find_cells(batch->frame, records, count, index, cells);
		return;
	}
	if (batch->separators == NULL)
		batch->separators = arena_alloc(batch->arena, (MAX_LISTED_CELLS * BATCH_ROWS + LIST_SLACK) *
														  sizeof(uint32_t));
	if (!batch->has_separators)
		batch->ops->list_separators(batch->frame, (Span){records[0].start, records[count - 1].end},
									batch->separators);
	batch->has_separators = true;

	after = batch->separators + index;
	if (index == 0)
		for (int row = 0; row < count; row++, after += width)
			cells[row] = (Span){records[row].start, *after};
	else if (index == width)
		for (int row = 0; row < count; row++, after += width)
			cells[row] = (Span){after[-1] + 1, records[row].end};
	else
		for (int row = 0; row < count; row++, after += width)
			cells[row] = (Span){after[-1] + 1, *after};
	unquote_cells(batch->frame, cells, count);
}

/* The slots may be NULL. */
static VECTORIZED void
cut_cells(const Span *from, const uint32_t *restrict slots, int count, uint32_t offset,
		  uint32_t width, uint32_t slot_width, Span *cells)
{
	for (int row = 0; row < count; row++)
	{
		uint32_t start = from[row].start + offset + (slots != NULL ? slots[row] * slot_width : 0);
		uint32_t end = from[row].end;

		cells[row].start = LESSER(start, end);
		cells[row].end = LESSER(start + width, end);
	}
}

/* Fills VECTOR_LANES more cells than the batch has rows. */
void
batch_cells(Batch *batch, Place place, Span *cells)
{
	const Source *source = place.source;
	const Span *from = batch->records;
	int count = batch->count;

	if (source == NULL)
	{
		memset(cells, 0, (count + VECTOR_LANES) * sizeof(Span));
		return;
	}
	if (place.cell >= 0)
	{
		find_column_cells(batch, place.cell, cells);
		from = cells;
	}
	for (int row = 0; source->part > 0 && row < count; row++)
		cells[row] = find_part(batch->frame->text, cells[row], source->part);

	if (source->position > 0)
		cut_cells(from, source->in_slot ? batch->slots : NULL, count, source->position - 1,
				  source->width, batch->layout->slots.width, cells);
	else if (from != cells)
		memcpy(cells, from, count * sizeof(Span));
	for (int lane = 0; lane < VECTOR_LANES; lane++)
		cells[count + lane] = count > 0 ? cells[0] : (Span){0, 0};
}

Text
batch_cell(const Batch *batch, Place place, int row)
{
	Span cell = {0, 0};

	if (place.source != NULL)
		batch->ops->find_cells(batch->frame, &batch->records[row], 1, place.cell, &cell);
	return batch_text(batch, cell);
}

char *
batch_alloc(Batch *batch, size_t size)
{
	batch->row_arena_used = true;
	return arena_alloc(batch->row_arena, size + TEXT_PADDING);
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
	records_report(batch->source, &problem, batch->records[row].start);
}
