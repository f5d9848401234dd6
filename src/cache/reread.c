/*
 * reread.c
 *		Finding cached rows in their file again, for what the cache cannot give.
 */
#include "cache/reread.h"

static bool
is_as_listed(const FileSource *reader)
{
	Stamp stamp = reader->file->stamp;
	struct stat status;

	if (fstat(reader->unpacker->file.descriptor, &status) != 0)
		return false;
	stamp.originals = 0;
	return stamps_equal(&stamp, (Stamp[]){stamp_of(&status)});
}

bool
reread_segment(Arena *arena, FileSourceSetup setup, RowSegment segment, RowVisitor visit,
			   void *context)
{
	Arena *scratch = arena_create(arena);
	WorkBuilder builder = work_builder(scratch, setup.listing);
	FileSource *reader;
	Batch *batch;
	bool is_whole;

	setup.filter = NULL;
	setup.observer = NULL;
	setup.progress = NULL;
	work_add(&builder, segment.file);
	reader = file_source_create(scratch, &setup);
	file_source_start(reader, work_finish(&builder, true));
	while (segment.rows > 0 && (batch = file_source_next(reader)) != NULL)
	{
		int passed = (int) LESSER(GREATER(segment.first, 0), batch->count);
		int count = LESSER(segment.rows, batch->count - passed);

		segment.first -= passed;
		segment.rows -= count;
		if (count > 0)
			visit(context, batch, passed, count);
	}
	is_whole = segment.rows == 0 && is_as_listed(reader);
	arena_delete(scratch);
	return is_whole;
}
