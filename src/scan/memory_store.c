/*
 * memory_store.c
 *		Files' zone maps in memory, for a scan that is repeated with other parameters.
 */
#include "scan/memory_store.h"

#include "catalog/table_store.h"

typedef struct MemoryStore
{
	IndexStore store;
	FileScan *scan;
	Text *files; /* each one's parts, without groups; NULL_TEXT if nothing is known */
	ByteBuffer scratch;
	Observer *learner;
} MemoryStore;

static void
put(MemoryStore *memory, int file, Entry entry)
{
	ByteBuffer *scratch = &memory->scratch;

	scratch->length = 0;
	for (int i = 0; i < entry.count; i++)
	{
		EntryPart part = entry.parts[i];

		part.members = part.groups = part.days = NULL_TEXT;
		memset(part.rollups, 0, sizeof(part.rollups));
		entry_part_write(&part, scratch);
	}
	memory->files[file] = (Text){
		memcpy(arena_alloc(scratch->arena, scratch->length), scratch->bytes, scratch->length),
		scratch->length};
}

static bool
is_unknown(void *memory, int file)
{
	return ((MemoryStore *) memory)->files[file].bytes == NULL;
}

/* What was read is one true state of the file, which is all that one query needs. */
static void
learn(void *memory, int file, bool is_part, Text body)
{
	EntryPart part = entry_part_read(&body);

	put(memory, file, (Entry){&part, 1});
}

static Entry
find(IndexStore *store, Pruner *pruner, int file)
{
	MemoryStore *memory = (MemoryStore *) store;
	ByteBuffer *parts = &memory->scratch;

	/* A condition on the name leaves members unread, and nothing can be learnt of those. */
	if (is_unknown(memory, file) && pruner->listing->files[file].status == FILE_READABLE &&
		!filter_uses(pruner->filter, COLUMN_FILE))
		memory->scan->learner = memory->learner;
	parts->length = 0;
	for (Text rest = memory->files[file]; rest.length > 0;)
		*(EntryPart *) buffer_extend(parts, sizeof(EntryPart)) = entry_part_read(&rest);
	return (Entry){(EntryPart *) parts->bytes, (int) (parts->length / sizeof(EntryPart))};
}

IndexStore *
memory_store(FileScan *scan, Pruner *pruner)
{
	Arena *arena = (Arena *) scan->context;
	MemoryStore *memory;
	IndexCursor *index;

	NCDC_ASSERT(pruner->filter != NULL);
	if (scan->memory_store != NULL)
		return scan->memory_store;
	memory = arena_alloc(arena, sizeof(MemoryStore));
	*memory =
		(MemoryStore){.store.find = find,
					  .scan = scan,
					  .files = arena_zalloc(arena, scan->listing->count * sizeof(Text)),
					  .scratch.arena = arena,
					  .learner = indexer_create(
						  arena, scan->table->schema,
						  &(IndexerSetup){.wants = is_unknown, .emit = learn, .context = memory})};
	scan->memory_store = &memory->store;

	if ((index = open_index(scan->table)) == NULL)
		return scan->memory_store;
	for (int file = 0; file < scan->listing->count; file++)
	{
		Entry entry = index->store.find(&index->store, pruner, file);

		if (entry.count > 0)
			put(memory, file, entry);
	}
	close_index(index);
	return scan->memory_store;
}
