/*
 * cells.c
 *		Finding where each of a batch's rows keeps a column.
 */
#include "text/records.h"

static Span
unquote_loosely(const char *text, char quote, Span cell)
{
	Text inner = text_trim((Text){text + cell.start, cell.end - cell.start});

	if (inner.length >= 2 && inner.bytes[0] == quote && inner.bytes[inner.length - 1] == quote)
		return (Span){inner.bytes + 1 - text, inner.bytes + inner.length - 1 - text};
	return cell;
}

void
unquote_cells(const Frame *frame, Span *cells, int count)
{
	const char *text = frame->text;
	char quote = frame->dialect.quote;

	for (int i = 0, quoted = frame->has_quotes ? count : 0; i < quoted; i++)
	{
		Span cell = cells[i];
		char first = text[cell.start];

		if (first == quote && cell.end - cell.start >= 2 && text[cell.end - 1] == quote)
			cells[i] = (Span){cell.start + 1, cell.end - 1};
		else if (RARELY(first == quote || first == ' '))
			cells[i] = unquote_loosely(text, quote, cell);
	}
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
	const Span *records = record_batch(batch)->records;
	int width = record_batch(batch)->owner->found.line.count - 1;
	int count = batch->count;
	const uint32_t *after;

	record_batch(batch)->cells_found += record_batch(batch)->is_regular;
	if (!record_batch(batch)->is_regular || count == 0 || width == 0 || width > MAX_LISTED_CELLS ||
		(size_t) record_batch(batch)->cells_found_before * count * BYTES_LISTED_FOR_ONE <=
			records[count - 1].end - records[0].start + (size_t) count * BYTES_LISTED_FOR_ONE)
	{
		record_batch(batch)->ops->find_cells(record_batch(batch)->frame, records, count, index,
											 cells);
		return;
	}
	if (record_batch(batch)->separators == NULL)
		record_batch(batch)->separators = arena_alloc(
			batch->arena, (MAX_LISTED_CELLS * BATCH_ROWS + LIST_SLACK) * sizeof(uint32_t));
	if (!record_batch(batch)->has_separators)
		record_batch(batch)->ops->list_separators(record_batch(batch)->frame,
												  (Span){records[0].start, records[count - 1].end},
												  record_batch(batch)->separators);
	record_batch(batch)->has_separators = true;

	after = record_batch(batch)->separators + index;
	if (index == 0)
		for (int row = 0; row < count; row++, after += width)
			cells[row] = (Span){records[row].start, *after};
	else if (index == width)
		for (int row = 0; row < count; row++, after += width)
			cells[row] = (Span){after[-1] + 1, records[row].end};
	else
		for (int row = 0; row < count; row++, after += width)
			cells[row] = (Span){after[-1] + 1, *after};
	unquote_cells(record_batch(batch)->frame, cells, count);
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
	const FieldLocation *source = place.source;
	const Span *from = record_batch(batch)->records;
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
		cells[row] = find_part(record_batch(batch)->frame->text, cells[row], source->part);

	if (source->position > 0)
		cut_cells(from, source->in_slot ? record_batch(batch)->slots : NULL, count,
				  source->position - 1, source->width, record_batch(batch)->layout->slots.width,
				  cells);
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
		record_batch(batch)->ops->find_cells(
			record_batch(batch)->frame, &record_batch(batch)->records[row], 1, place.cell, &cell);
	return batch_text(batch, cell);
}
