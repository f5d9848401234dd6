/*
 * spill.c
 *		Labelled byte strings kept in order, on disk once they outgrow work_mem.
 */
#include "pg/spill.h"

#include "commands/tablespace.h"
#include "storage/buffile.h"
#include "utils/resowner.h"

#define IN_MEMORY (-1)

typedef struct SpoolPlace
{
	int file; /* among BufFile's, or IN_MEMORY */
	off_t offset;
} SpoolPlace;

typedef struct Spooled
{
	int64 label;
	size_t length;
	SpoolPlace place;
} Spooled;

struct Spool
{
	ByteBuffer entries;
	ByteBuffer memory;
	ByteBuffer room;
	ResourceOwner owner; /* of the file, which must outlive any subtransaction */
	BufFile *file;
	SpoolPlace end;
};

Spool *
spool_create(void)
{
	Spool *spool = palloc0(sizeof(Spool));

	spool->entries.arena = spool->memory.arena = spool->room.arena = current_arena();
	spool->owner = CurrentResourceOwner;
	return spool;
}

static void
seek(Spool *spool, SpoolPlace place)
{
	if (spool->file == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo((MemoryContext) spool->room.arena);
		ResourceOwner owner = CurrentResourceOwner;

		PrepareTempTablespaces();
		CurrentResourceOwner = spool->owner;
		spool->file = BufFileCreateTemp(false);
		CurrentResourceOwner = owner;
		MemoryContextSwitchTo(caller);
	}
	if (BufFileSeek(spool->file, place.file, place.offset, SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in a temporary file"));
}

void
spool_put(Spool *spool, int64 label, Text bytes)
{
	Spooled entry = {label, bytes.length, {IN_MEMORY, (off_t) spool->memory.length}};

	if (spool->memory.length + bytes.length <= (size_t) work_mem * 1024)
		buffer_append(&spool->memory, bytes.bytes, bytes.length);
	else
	{
		seek(spool, entry.place = spool->end);
		BufFileWrite(spool->file, (void *) bytes.bytes, bytes.length);
		BufFileTell(spool->file, &spool->end.file, &spool->end.offset);
	}
	buffer_append(&spool->entries, &entry, sizeof(entry));
}

size_t
spool_count(const Spool *spool)
{
	return spool->entries.length / sizeof(Spooled);
}

int64
spool_label(const Spool *spool, size_t index)
{
	return ((const Spooled *) spool->entries.bytes)[index].label;
}

Text
spool_get(Spool *spool, size_t index)
{
	Spooled entry = ((const Spooled *) spool->entries.bytes)[index];
	char *room;

	spool->room.length = 0;
	room = buffer_extend(&spool->room, entry.length);
	if (entry.place.file == IN_MEMORY)
		memcpy(room, spool->memory.bytes + entry.place.offset, entry.length);
	else
	{
		seek(spool, entry.place);
		if (BufFileRead(spool->file, room, entry.length) != entry.length)
			ereport(ERROR, errcode_for_file_access(), errmsg("could not read a temporary file"));
	}
	return buffer_text(&spool->room);
}

void
spool_end(Spool *spool)
{
	if (spool->file != NULL)
		BufFileClose(spool->file);
	spool->file = NULL;
}
