/*
 * packer.c
 *		One process's part of filling a cache: an observer that writes packs as files are read.
 */
#include "cache/packer.h"

typedef struct Packer
{
	Observer observer;
	IndexerSetup setup;
	Observer *indexer;
	PackWriter *writer;
	ByteBuffer packs;
	ByteBuffer message;
	ByteBuffer index_part;

	/* Of the current file. */
	FileSource *reader;
	ColumnSet unreadable;
	int64_t bad_values_of_index;
	Counters earlier; /* the examples and headers of the files before it */
} Packer;

static ByteBuffer *
start_message(Packer *packer, CacheMessage kind)
{
	packer->message.length = 0;
	buffer_put_number(&packer->message, kind);
	return &packer->message;
}

static void
send_message(const Packer *packer)
{
	packer->setup.emit(packer->setup.context, CACHE_LABEL, true, buffer_text(&packer->message));
}

static void
send_packs(Packer *packer)
{
	if (packer->packs.length == 0)
		return;
	buffer_append(start_message(packer, CACHE_PACKS), packer->packs.bytes, packer->packs.length);
	packer->packs.length = 0;
	send_message(packer);
}

/* Counters keep only the first example, and the entry needs this file's own. */
static void
move_examples(Counters *from, Counters *to)
{
	to->header_columns |= from->header_columns;
	from->header_columns = 0;
	for (int i = 0; i < EXAMPLE_COUNT; i++)
	{
		if (from->examples[i][0] != '\0')
			counters_note(to, i, "%s", from->examples[i]);
		from->examples[i][0] = '\0';
	}
}

static void
start_file(Observer *observer, FileSource *reader)
{
	Packer *packer = (Packer *) observer;

	packer->reader = reader;
	packer->unreadable = (ColumnSet){0};
	packer->bad_values_of_index = 0;
	move_examples(&reader->counters, &packer->earlier);
	reader->sink.wants_lines = true;
	packer->indexer->file_start(packer->indexer, reader);
}

static void
add_member(Observer *observer, FileSource *reader)
{
	Observer *indexer = ((Packer *) observer)->indexer;

	indexer->member(indexer, reader);
}

/* The index's bad values are the refresh's to tell of, and must not become the file's example. */
static void
index_batch(Packer *packer, FileSource *reader, Batch *batch)
{
	char *example = reader->counters.examples[FIRST_PROBLEM];
	int64_t bad_values = reader->counters.counts[BAD_VALUES];
	bool lacks_example = reader->setup.ignores_problems && example[0] == '\0';

	if (lacks_example)
		reader->sink.wants_lines = packer->earlier.examples[FIRST_PROBLEM][0] == '\0';
	packer->indexer->batch(packer->indexer, reader, batch);
	packer->bad_values_of_index += reader->counters.counts[BAD_VALUES] - bad_values;
	if (!lacks_example)
		return;
	counters_note(&packer->earlier, FIRST_PROBLEM, "%s", example);
	example[0] = '\0';
	reader->sink.wants_lines = true;
}

/* The cache goes first, as it could not tell a NULL that the index has left for a bad value. */
static void
add_batch(Observer *observer, FileSource *reader, Batch *batch)
{
	Packer *packer = (Packer *) observer;

	pack_writer_add(packer->writer, batch, reader->task->file,
					reader->shares_parts ? reader->part : 0, &packer->unreadable);
	send_packs(packer);
	if (packer->setup.grouping != NULL)
		index_batch(packer, reader, batch);
}

static void
end_block(Observer *observer, FileSource *reader)
{
	Observer *indexer = ((Packer *) observer)->indexer;

	indexer->block_end(indexer, reader);
}

static void
end_file(Observer *observer, FileSource *reader)
{
	Observer *indexer = ((Packer *) observer)->indexer;

	indexer->file_end(indexer, reader);
}

static void
send_entry(Packer *packer, int file, EntryPart indexed)
{
	const FileSource *reader = packer->reader;
	CacheEntryPart part = {.header_columns = reader->counters.header_columns,
						   .unreadable = packer->unreadable};
	ByteBuffer *message = start_message(packer, CACHE_ENTRY);

	memcpy(part.counts, indexed.counts, sizeof(part.counts));
	part.counts[BAD_VALUES] -= packer->bad_values_of_index;
	for (int i = 0; i < EXAMPLE_COUNT; i++)
		part.examples[i] = text_of(reader->counters.examples[i]);
	if (indexed.is_archive)
	{
		indexed.zone_maps = indexed.block_ranges = indexed.groups = NULL_TEXT;
		packer->index_part.length = 0;
		entry_part_write(&indexed, &packer->index_part);
		part.index_part = buffer_text(&packer->index_part);
	}
	buffer_put_number(message, file);
	buffer_put_number(message,
					  indexed.is_proof && stamps_equal(&indexed.stamp, &reader->file->stamp));
	cache_entry_write(&part, message);
	send_message(packer);
}

static void
take_from_indexer(void *context, int file, bool is_part, Text body)
{
	Packer *packer = context;

	if (packer->setup.grouping != NULL)
		packer->setup.emit(packer->setup.context, file, is_part, body);
	if (is_part)
		send_entry(packer, file, entry_part_read(&body));
}

static void
end_work(Observer *observer, FileSource *reader)
{
	Packer *packer = (Packer *) observer;
	int failure = pack_writer_finish(packer->writer);

	move_examples(&reader->counters, &packer->earlier);
	move_examples(&packer->earlier, &reader->counters);
	send_packs(packer);
	if (failure == 0)
		return;
	buffer_put_number(start_message(packer, CACHE_FAILURE), failure);
	send_message(packer);
}

Observer *
packer_create(Arena *arena, const Schema *schema, const IndexerSetup *setup,
			  const CacheTarget *target, ReserveDisk reserve)
{
	Packer *packer = arena_zalloc(arena, sizeof(Packer));
	IndexerSetup own = *setup;

	packer->observer = (Observer){.file_start = start_file,
								  .member = add_member,
								  .batch = add_batch,
								  .block_end = end_block,
								  .file_end = end_file,
								  .work_end = end_work,
								  .stores_results = true};
	packer->setup = *setup;
	packer->packs.arena = packer->message.arena = packer->index_part.arena = arena;
	packer->writer = pack_writer_create(arena, schema, target, reserve, &packer->packs);
	own.emit = take_from_indexer;
	own.context = packer;
	packer->indexer = indexer_create(arena, schema, &own);
	return &packer->observer;
}
