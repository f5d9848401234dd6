/*
 * table_source.c
 *		One process's filtered batches of a table: from the cache, and then from the files.
 */
#include "cache/table_source.h"

static Batch *
next_batch(BatchSource *base)
{
	return file_source_next(((TableSource *) base)->files);
}

TableSource *
table_source_create(Arena *arena, const FileSourceSetup *setup)
{
	TableSource *source = arena_alloc(arena, sizeof(TableSource));

	*source = (TableSource){.source.next = next_batch, .files = file_source_create(arena, setup)};
	return source;
}

void
table_source_start(TableSource *source, Work *work)
{
	file_source_start(source->files, work);
}
