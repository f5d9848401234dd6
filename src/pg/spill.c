/*
 * spill.c
 *		Labelled byte strings kept in order, on disk once they outgrow work_mem.
 */
#include "pg/spill.h"

#include "commands/tablespace.h"
#include "storage/buffile.h"
#include "utils/resowner.h"

#define IN_MEMORY (-1)

typedef struct SpillPlace
{
	int file; /* among BufFile's, or IN_MEMORY */
	off_t offset;
} SpillPlace;

typedef struct Spilled
{
	int64 label;
	size_t length;
	SpillPlace place;
} Spilled;

struct Spill
{
	ByteBuffer entries;
	ByteBuffer memory;
	ByteBuffer room;
	ResourceOwner owner; /* of the file, which must outlive any subtransaction */
	BufFile *file;
	SpillPlace end;
};

Spill *
spill_create(void)
{
	Spill *spill = palloc0(sizeof(Spill));

	spill->entries.arena = spill->memory.arena = spill->room.arena = current_arena();
	spill->owner = CurrentResourceOwner;
	return spill;
}

static void
seek(Spill *spill, SpillPlace place)
{
	if (spill->file == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo((MemoryContext) spill->room.arena);
		ResourceOwner owner = CurrentResourceOwner;

		PrepareTempTablespaces();
		CurrentResourceOwner = spill->owner;
		spill->file = BufFileCreateTemp(false);
		CurrentResourceOwner = owner;
		MemoryContextSwitchTo(caller);
	}
	if (BufFileSeek(spill->file, place.file, place.offset, SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in a temporary file"));
}

void
spill_put(Spill *spill, int64 label, Text bytes)
{
	Spilled entry = {label, bytes.length, {IN_MEMORY, (off_t) spill->memory.length}};

	if (spill->memory.length + bytes.length <= (size_t) work_mem * 1024)
		buffer_append(&spill->memory, bytes.bytes, bytes.length);
	else
	{
		seek(spill, entry.place = spill->end);
		BufFileWrite(spill->file, (void *) bytes.bytes, bytes.length);
		BufFileTell(spill->file, &spill->end.file, &spill->end.offset);
	}
	buffer_append(&spill->entries, &entry, sizeof(entry));
}

size_t
spill_count(const Spill *spill)
{
	return spill->entries.length / sizeof(Spilled);
}

int64
spill_label(const Spill *spill, size_t index)
{
	return ((const Spilled *) spill->entries.bytes)[index].label;
}

Text
spill_get(Spill *spill, size_t index)
{
	Spilled entry = ((const Spilled *) spill->entries.bytes)[index];
	char *room;

	spill->room.length = 0;
	room = buffer_extend(&spill->room, entry.length);
	if (entry.place.file == IN_MEMORY)
		memcpy(room, spill->memory.bytes + entry.place.offset, entry.length);
	else
	{
		seek(spill, entry.place);
		if (BufFileRead(spill->file, room, entry.length) != entry.length)
			ereport(ERROR, errcode_for_file_access(), errmsg("could not read a temporary file"));
	}
	return buffer_text(&spill->room);
}

void
spill_end(Spill *spill)
{
	if (spill->file != NULL)
		BufFileClose(spill->file);
	spill->file = NULL;
}
