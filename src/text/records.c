/*
 * records.c
 *		The sound records of one text, in batches.
 */
#include "text/records.h"

#include "text/slots.h"

/* How far a packed text is read on, to see whether damage explains a bad record. */
#define DAMAGE_SEARCH_BYTES (INT64_C(256) << 20)

Records *
records_create(Arena *arena, const Schema *schema, Unpacker *unpacker, Sink *sink)
{
	Records *records = arena_zalloc(arena, sizeof(Records));

	records->schema = schema;
	records->unpacker = unpacker;
	records->sink = sink;
	records->arena = arena;
	records->layout_arena = arena_create(arena);
	records->scratch_arena = arena_create(arena);
	blocks_init(&records->blocks, &unpacker->window, arena);
	record_batch_init(&records->rows, arena, records);
	return records;
}

const Recognition *
records_recognise(Records *records)
{
	Unpacker *unpacker = records->unpacker;
	Text head = {unpacker->window.bytes, unpacker->window.length};
	Recognition *found = &records->found;
	Recogniser recogniser = {
		records->schema->known_formats,		records->schema->format, records->named,
		records->schema->settings.encoding, &records->blocks.frame,	 records->scratch_arena};

	/* Most files in a folder start with the same header as the one before. */
	arena_reset(records->scratch_arena);
	if (recognise_again(&recogniser, found, head))
	{
		found->header_offset = 0;
		found->data_offset = found->line.text.length + 1;
		return found;
	}
	found->verdict = TEXT_UNRECOGNISED;
	arena_reset(records->layout_arena);
	*found =
		recognise(&recogniser, unpacker->path, head, unpacker->window.at_end, &unpacker->fault);
	if (found->verdict != TEXT_DATA || found->format != records->schema->format)
		return found;

	if (found->line.count > MAX_FIELDS)
		problem_set(&unpacker->fault, PROBLEM_LIMIT, NULL, "more than the limit of %d columns",
					MAX_FIELDS);
	else if (found->line.text.bytes + found->line.text.length == head.bytes + head.length &&
			 !unpacker->window.at_end)
		problem_set(&unpacker->fault, PROBLEM_LIMIT, NULL,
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
	NCDC_ASSERT(records->found.verdict == TEXT_DATA &&
				records->found.format == records->schema->format);
	records->conventions = (FileConventions){0};
	records->text_number++;
	records->rows_made = 0;
	records->rows.path = records->unpacker->path;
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
	Unpacker *unpacker = records->unpacker;
	Sink *sink = records->sink;

	if (sink == NULL)
		return;
	if (sink->stops && unpacker->window.file == NULL)
		stream_drain(unpacker->window.stream, DAMAGE_SEARCH_BYTES);
	if (sink->stops && (unpacker_file_changed(unpacker) || unpacker->fault.kind != PROBLEM_NONE))
		problem = &unpacker->fault;
	problem->file = unpacker->path;
	if (sink->wants_lines)
		problem->line = blocks_line_at(&records->blocks, records->blocks.frame_offset + start);
	sink->report(sink, problem);
}

static void
fill_batch(Records *records)
{
	const Layout *layout = records->found.layout;
	const Frame *frame = &records->blocks.frame;
	const Span *from = frame->records + records->taken;
	Batch *batch = &records->rows.batch;
	NamedSlots *named = records->rows.named_slots;
	int count = LESSER(frame->count - records->taken, BATCH_ROWS / GREATER(layout->slots.count, 1));

	records->taken += count;
	if (layout->framing == FRAME_WORDS)
		memcpy(record_batch(batch)->records, from, (batch->count = count) * sizeof(Span));
	else if (named != NULL)
	{
		named->line_count = take_sound_records(records, from, count, named->lines);
		named->lines_taken = 0;
	}
	else if (layout->slots.count == 0)
		batch->count = take_sound_records(records, from, count, record_batch(batch)->records);
	else
	{
		Span lines[BATCH_ROWS];

		spread_fixed_slots(batch, lines, take_sound_records(records, from, count, lines));
	}
}

Batch *
records_next(Records *records)
{
	Blocks *blocks = &records->blocks;

	for (record_batch_clear(&records->rows); records->rows.batch.count == 0;)
	{
		host_check_interrupts();
		if (records->taken > 0 && spread_named_slots(&records->rows.batch))
			continue;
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
	records->rows_made += records->rows.batch.count;
	if (records->follower != NULL)
		records->follower->see(records->follower, records);
	return &records->rows.batch;
}
