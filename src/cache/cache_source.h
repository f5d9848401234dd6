/*
 * cache_source.h
 *		One process's batches from the row groups of a cache, as narrow codes.
 */
#ifndef NCDC_CACHE_SOURCE_H
#define NCDC_CACHE_SOURCE_H

#include "cache/cache_work.h"

typedef struct CacheSource CacheSource;

/*
 * The setup must outlive it.  It serves to read the text of what proves damaged, and its
 * filter is the caller's to apply.  With "keeps_segments", no batch has rows of two segments.
 */
extern CacheSource *cache_source_create(Arena *arena, const FileSourceSetup *setup,
										bool keeps_segments);

/* Starts, or starts again. */
extern void cache_source_start(CacheSource *source, CacheWork *work);

/* From now on it takes its turns at a copy of its work.  The original must stay. */
extern void cache_source_share(CacheSource *source, CacheWork *copy);

/* A batch holds until the next call.  NULL at the end. */
extern Batch *cache_source_next(CacheSource *source);

/* Of the last batch's first row. */
extern const RowSegment *cache_source_segment(const CacheSource *source);

#endif
