/*
 * table_source.h
 *		One process's filtered batches of a table: from the cache, and then from the files.
 */
#ifndef NCDC_TABLE_SOURCE_H
#define NCDC_TABLE_SOURCE_H

#include "source/file_source.h"

typedef struct TableSource
{
	BatchSource source;
	FileSource *files; /* its counters and its arena serve the whole */
	struct CacheSource *cache;
	bool in_cache;
} TableSource;

/* All that it holds goes with the arena. */
extern TableSource *table_source_create(Arena *arena, const FileSourceSetup *setup);

/*
 * Starts, or starts again, with the setup that its file source has now.  If the work has a
 * listing to check and that proves out of date, there are no batches.
 */
extern void table_source_start(TableSource *source, Work *work);

/* While rows still come from the cache: goes on with a copy of the work that others share. */
extern void table_source_move(TableSource *source, Work *copy);

/* A batch holds until the next call, and may be empty.  NULL at the end. */
static inline Batch *
table_source_next(TableSource *source)
{
	return source->source.next(&source->source);
}

#endif
