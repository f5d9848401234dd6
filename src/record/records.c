/*
 * records.c
 *		The sound records of one text, in batches.
 */
#include "record/records.h"

/* How far a packed text is read on, to see whether damage explains a bad record. */
#define DAMAGE_SEARCH_BYTES (INT64_C(256) << 20)

#define HEADER_CELLS_TRIED 64

Records *
records_create(Arena *arena, const Schema *schema, Walker *walker, Sink *sink)
{
	Records *records = arena_zalloc(arena, sizeof(Records));
	Batch *batch = &records->batch;

	records->schema = batch->schema = schema;
	records->walker = walker;
	records->sink = sink;
	records->arena = batch->arena = arena;
	records->layout_arena = arena_create(arena);
	blocks_init(&records->blocks, &walker->window, arena);
	batch->frame = &records->blocks.frame;
	batch->ops = records->blocks.ops;
	batch->source = records;
	batch->row_arena = arena_create(arena);
	batch->quiet = sink == NULL;
	for (int column = 0; column < MAX_COLUMNS; column++)
		batch->vectors[column].column = schema->columns[column];
	return records;
}

/* Most files in a folder start with the same header as the one before. */
static bool
has_same_header(Records *records, Text head)
{
	Text header = records->found.line.text;

	if (records->found.verdict != TEXT_DATA || !records->found.has_header ||
		records->found.format != records->schema->format || head.length <= header.length ||
		!is_line_break(head.bytes[header.length]) ||
		!text_equal(text_slice(head, 0, header.length), header))
		return false;
	records->found.data_offset = header.length + 1;
	return true;
}

const Recognition *
records_recognise(Records *records)
{
	Walker *walker = records->walker;
	Text head = {walker->window.bytes, walker->window.length};
	Recognition *found = &records->found;
	Recogniser recogniser = {records->schema->known_formats, records->schema->format,
							 records->named, &records->blocks.frame, records->layout_arena};

	if (has_same_header(records, head))
		return found;
	found->verdict = TEXT_UNRECOGNISED;
	arena_reset(records->layout_arena);
	*found = recognise(&recogniser, walker->path, head, walker->window.at_end, &walker->fault);
	if (found->verdict != TEXT_DATA || found->format != records->schema->format)
		return found;

	if (found->line.count > MAX_FIELDS)
		problem_set(&walker->fault, PROBLEM_LIMIT, NULL, "more than the limit of %d columns",
					MAX_FIELDS);
	else if (found->line.text.bytes + found->line.text.length == head.bytes + head.length &&
			 !walker->window.at_end)
		problem_set(&walker->fault, PROBLEM_LIMIT, NULL,
					"the first line ends past the limit of %d kB", HEAD_BYTES / 1024);
	else
	{
		records_bind(records);
		return found;
	}
	found->verdict = TEXT_UNRECOGNISED;
	return found;
}

void
records_start(Records *records, uint8_t *marks)
{
	records->habits = (Habits){0};
	records->batch.path = records->walker->path;
	blocks_start(&records->blocks, records->found.line.dialect,
				 (int64_t) records->found.data_offset, marks);
}

bool
records_seek(Records *records, int64_t block)
{
	records->taken = -1;
	return blocks_seek(&records->blocks, block);
}

void
records_report(Records *records, Problem *problem, uint32_t start)
{
	Walker *walker = records->walker;
	Sink *sink = records->sink;

	if (sink == NULL)
		return;
	if (sink->stops && walker->window.file == NULL)
		walker_drain(walker->window.stream, DAMAGE_SEARCH_BYTES);
	if (sink->stops && (walker_file_changed(walker) || walker->fault.kind != PROBLEM_NONE))
		problem = &walker->fault;
	problem->file = walker->path;
	if (sink->wants_lines)
		problem->line = blocks_line_at(&records->blocks, records->blocks.frame_offset + start);
	sink->report(sink, problem);
}

static Text
cell_text(const Records *records, Span record, int index)
{
	Span cell;

	records->blocks.ops->find_cells(&records->blocks.frame, &record, 1, index, &cell);
	return text_trim(batch_text(&records->batch, cell));
}

static bool
cells_empty_from(const Records *records, Span record, uint32_t first, uint32_t cells)
{
	for (uint32_t i = first; i < cells; i++)
		if (i >= MAX_FIELDS || cell_text(records, record, (int) i).length > 0)
			return false;
	return true;
}

/* How many cells at the record's start are the header's. */
static uint32_t
header_cells(const Records *records, Span record, uint32_t cells)
{
	const Line *header = &records->found.line;
	uint32_t same = 0;

	while (records->found.has_header && same < LESSER(cells, records->cells_needed) &&
		   names_equal(cell_text(records, record, (int) same), header->cells[same]))
		same++;
	return same;
}

static bool
has_clock(Text text)
{
	const char *colon = memchr(text.bytes, ':', text.length);

	return colon != NULL && colon > text.bytes && is_digit(colon[-1]);
}

static bool
is_header(const Records *records, Span record, uint32_t cells)
{
	Text texts[HEADER_CELLS_TRIED];
	Line line = {batch_text(&records->batch, record), records->found.line.dialect,
				 (int) LESSER(cells, HEADER_CELLS_TRIED), texts};

	if (!records->found.has_header || has_clock(line.text))
		return false;
	for (int i = 0; i < line.count; i++)
		texts[i] = cell_text(records, record, i);
	return records->found.layout->match(&line) == MATCH_HEADER;
}

static bool
is_fixed_header(const Layout *layout, Text line)
{
	Text header = text_of(layout->header != NULL ? layout->header : "");

	return header.length > 0 && (names_equal(text_slice(line, 0, header.length), header) ||
								 layout->match(&(Line){.text = line}) == MATCH_HEADER);
}

/* Where another line starts inside this one, as when a file without a final newline is joined. */
static size_t
find_second_line(const Layout *layout, Text text)
{
	for (size_t at = layout->least_length; at + layout->least_length <= text.length; at++)
		if (layout->match(&(Line){.text = text_from(text, at)}) != MATCH_NONE)
			return at;
	return 0;
}

static bool
vet_line(const Layout *layout, Text text, Problem *problem)
{
	size_t second = layout->strict ? find_second_line(layout, text) : 0;

	if (second > 0)
		problem_set(problem, PROBLEM_RECORD, NULL,
					"a line break is missing: another record starts at character %zu", second + 1);
	else if (is_fixed_header(layout, text))
		return false;
	else if (text.length < (size_t) layout->least_length)
		problem_set(problem, PROBLEM_RECORD, NULL,
					"the line is too short: it has %zu characters, and %s needs %d", text.length,
					layout->name, layout->least_length);
	else if (layout->strict && layout->match(&(Line){.text = text}) != MATCH_DATA)
		problem_set(problem, PROBLEM_RECORD, NULL, "the line is not laid out as %s", layout->name);
	return problem->kind == PROBLEM_NONE;
}

static bool
vet_cells(const Records *records, Span record, uint32_t cells, Problem *problem)
{
	uint32_t same;

	if (cells_empty_from(records, record, 0, cells) ||
		(same = header_cells(records, record, cells)) == records->cells_needed)
		return false;
	if (names_equal(cell_text(records, record, 0), text_of("Total")))
		problem_set(problem, PROBLEM_RECORD, NULL, "a spreadsheet's row of totals, not a record");
	else if ((same > 0 && records->found.line.cells[0].length > 0) ||
			 is_header(records, record, cells))
		problem_set(problem, PROBLEM_RECORD, "Keep files with different headers apart.",
					"a different header starts here");
	else if (cells < records->cells_needed ||
			 !cells_empty_from(records, record, records->found.line.count, cells))
		problem_set(problem, PROBLEM_RECORD, NULL,
					"the number of fields is %u, where %u are expected", cells,
					records->cells_needed);
	return problem->kind == PROBLEM_NONE;
}

/* The careful look at a record that is out of the ordinary; true if it is a row. */
static bool
vet_record(Records *records, Span *record)
{
	const Layout *layout = records->found.layout;
	Text text = without_byte_order_mark(batch_text(&records->batch, *record));
	Problem problem = {0};
	uint32_t cells = 0;

	if (layout->framing != FRAME_LINES)
		records->blocks.ops->count_cells(&records->blocks.frame, record, 1, &cells);
	record->start = record->end - text.length;
	if (text_trim(text).length == 0 || text_is(text, "\x1a"))
		return false;
	if (layout->framing == FRAME_LINES ? vet_line(layout, text, &problem) :
										 vet_cells(records, *record, cells, &problem))
		return true;
	problem.data = text;
	if (problem.kind != PROBLEM_NONE)
		records_report(records, &problem, record->start);
	return false;
}

/*
 * Another year's header may have as many cells, but has a word for its start time.
 * The records must have all their cells.
 */
static bool
find_wordy_starts(const Records *records, const Span *rows, int count, uint32_t *odd)
{
	const Batch *batch = &records->batch;
	Place start = batch->vectors[batch->layout->start_column].value;
	Span cells[BATCH_ROOM];
	uint32_t any = 0;

	if (start.source == NULL)
		return false;
	batch->ops->find_cells(batch->frame, rows, count, start.cell, cells);
	for (int i = 0; i < count; i++)
		any |= odd[i] =
			RARELY(cells[i].end > cells[i].start && batch->frame->text[cells[i].end - 1] >= 'A') &&
			!has_clock(batch_text(batch, cells[i]));
	return any != 0;
}

static int
drop_unsound(Records *records, Span *rows, int count, const uint32_t *odd)
{
	int kept = 0;

	records->batch.is_regular = false;
	for (int i = 0; i < count; i++)
	{
		rows[kept] = rows[i];
		if (!RARELY(odd[i]) || vet_record(records, &rows[kept]))
			kept++;
	}
	return kept;
}

/* Copies the records that are rows, and returns how many. */
static int
take_rows(Records *records, const Span *from, int count, Span *to)
{
	uint32_t odd[BATCH_ROWS];
	int found =
		records->blocks.ops->find_odd(&records->blocks.frame, from, count, &records->ordinary, odd);

	records->batch.is_regular = true;
	memcpy(to, from, count * sizeof(Span));
	if ((found & ANY_ODD) != 0)
		count = drop_unsound(records, to, count, odd);
	if ((found & ANY_WORDY) != 0 && find_wordy_starts(records, to, count, odd))
		count = drop_unsound(records, to, count, odd);
	return count;
}

/* Makes a row of each slot that is in use. */
static void
spread_slots(Batch *batch, const Span *lines, int count)
{
	Slots slots = batch->layout->slots;
	uint64_t compared = first_bytes(strlen(slots.empty));
	uint64_t empty = 0;
	int rows = 0;

	memcpy(&empty, slots.empty, strlen(slots.empty));
	empty = load_word(&empty);
	for (int i = 0; i < count; i++)
	{
		Span line = lines[i];
		const char *first = batch->frame->text + line.start + slots.position - 1;
		uint64_t used = 0;

#pragma GCC unroll 4
		for (int slot = slots.count; slot-- > 0;)
			used =
				2 * used + ((load_word(first + (size_t) slot * slots.width) & compared) != empty);
#pragma GCC unroll 4
		for (int slot = 0; slot < slots.count; slot++, used >>= 1)
		{
			batch->records[rows] = line;
			batch->slots[rows] = slot;
			rows += (int) (used & 1);
		}
	}
	batch->count = rows;
}

static void
fill_batch(Records *records)
{
	const Layout *layout = records->found.layout;
	const Frame *frame = &records->blocks.frame;
	const Span *from = frame->records + records->taken;
	Batch *batch = &records->batch;
	int count = LESSER(frame->count - records->taken, BATCH_ROWS / GREATER(layout->slots.count, 1));

	records->taken += count;
	if (layout->framing == FRAME_WORDS)
		memcpy(batch->records, from, (batch->count = count) * sizeof(Span));
	else if (layout->slots.count == 0)
		batch->count = take_rows(records, from, count, batch->records);
	else
	{
		Span lines[BATCH_ROWS];

		spread_slots(batch, lines, take_rows(records, from, count, lines));
	}
}

Batch *
records_next(Records *records)
{
	Blocks *blocks = &records->blocks;

	for (batch_clear(&records->batch); records->batch.count == 0;)
	{
		host_check_interrupts();
		if (records->taken >= 0 && records->taken < blocks->frame.count)
		{
			fill_batch(records);
			continue;
		}
		if (records->taken >= 0 && blocks->fault.kind != PROBLEM_NONE)
			records_report(records, &blocks->fault, blocks->fault_offset - blocks->frame_offset);
		records->taken = -1;
		if (!blocks_frame(blocks))
			return NULL;
		records->taken = 0;
	}
	return &records->batch;
}
