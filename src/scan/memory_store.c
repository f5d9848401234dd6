/*
 * memory_store.c
 *		Files' zone maps in memory, for a scan that is repeated with other parameters.
 */
#include "scan/memory_store.h"

#include "catalog/table_store.h"

typedef struct Outlines
{
	Arena *arena;
	int count;
	Text *files; /* each one's parts, without groups; NULL_TEXT if nothing is known */
	ByteBuffer scratch;
	Observer *learner;
} Outlines;

static void
keep(Outlines *outlines, int file, Entry entry)
{
	ByteBuffer *scratch = &outlines->scratch;

	scratch->length = 0;
	for (int i = 0; i < entry.count; i++)
	{
		EntryPart part = entry.parts[i];

		part.members = part.groups = NULL_TEXT;
		entry_part_write(&part, scratch);
	}
	outlines->files[file] = (Text){
		memcpy(arena_alloc(outlines->arena, scratch->length), scratch->bytes, scratch->length),
		scratch->length};
}

static bool
is_unknown(void *context, int file)
{
	return ((Outlines *) context)->files[file].bytes == NULL;
}

/* What was read is one true state of the file, which is all that one query needs. */
static void
learn(void *context, int file, bool is_part, Text body)
{
	EntryPart part = entry_part_read(&body);

	keep(context, file, (Entry){&part, 1});
}

static Outlines *
load_outlines(FileScan *scan, Pruner *pruner)
{
	Outlines *outlines = arena_zalloc((Arena *) scan->context, sizeof(Outlines));
	IndexCursor *index = open_index(scan->table, scan->listing);

	outlines->arena = outlines->scratch.arena = (Arena *) scan->context;
	outlines->count = scan->listing->count;
	outlines->files = arena_zalloc(outlines->arena, outlines->count * sizeof(Text));
	outlines->learner =
		indexer_create(outlines->arena, scan->table->schema,
					   &(IndexerSetup){.wants = is_unknown, .emit = learn, .context = outlines});
	if (index == NULL)
		return outlines;
	for (int file = 0; file < outlines->count; file++)
	{
		Entry entry = index_entry(index, file);

		if (entry_is_current(pruner, file, entry, index->signature))
			keep(outlines, file, entry);
	}
	close_index(index);
	return outlines;
}

Work *
prune_by_memory(FileScan *scan, Pruner *pruner)
{
	Outlines *outlines = scan->outlines != NULL ? scan->outlines : load_outlines(scan, pruner);
	ByteBuffer *parts = &outlines->scratch;

	/* A condition on the name leaves members unread, and nothing can be learnt of those. */
	bool can_learn = !filter_uses(pruner->filter, COLUMN_FILE);

	scan->outlines = outlines;
	for (int file = 0; file < outlines->count; file++)
	{
		CHECK_FOR_INTERRUPTS();
		if (can_learn && is_unknown(outlines, file) &&
			scan->listing->files[file].status == FILE_READABLE)
			scan->learner = outlines->learner;
		parts->length = 0;
		for (Text rest = outlines->files[file]; rest.length > 0;)
			*(EntryPart *) buffer_extend(parts, sizeof(EntryPart)) = entry_part_read(&rest);
		prune_file(pruner, file,
				   (Entry){(EntryPart *) parts->bytes, (int) (parts->length / sizeof(EntryPart))});
	}
	return pruner_finish(pruner);
}
