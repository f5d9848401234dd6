/*
 * table_source.c
 *		One process's filtered batches of a table: from the cache, and then from the files.
 */
#include "cache/table_source.h"

#include "cache/cache_source.h"

static Batch *
next_batch(BatchSource *base)
{
	TableSource *source = (TableSource *) base;
	FileSource *files = source->files;
	Batch *batch = source->in_cache ? cache_source_next(source->cache) : NULL;

	source->in_cache = batch != NULL;
	if (batch == NULL)
		return file_source_next(files);
	files->counters.counts[ROWS_READ] += batch->count;
	filter_apply(files->filter, batch);
	return batch;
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
	FileSource *files = source->files;
	CacheWork *cached = work_of_cache(work);

	source->in_cache = false;
	if (cached != NULL && !listing_check_share(&cached->check, files->setup.listing, files->arena))
		return;
	file_source_start(files, work);
	if (cached == NULL)
		return;
	if (source->cache == NULL)
		source->cache = cache_source_create(files->arena, &files->setup, false);
	cache_source_start(source->cache, cached);
	source->in_cache = true;
}

void
table_source_move(TableSource *source, Work *copy)
{
	NCDC_ASSERT(source->in_cache);
	source->files->work = copy;
	cache_source_share(source->cache, work_of_cache(copy));
}
