/*
 * table_cache.h
 *		A table's cache as the catalog has it: its columns, and its manifest for a query.
 */
#ifndef NCDC_TABLE_CACHE_H
#define NCDC_TABLE_CACHE_H

#include "cache/manifest.h"
#include "catalog/definition.h"

/*
 * The signature and the columns that a cache of those attributes has; NIL stands for the
 * default ones.  Names that the table no longer has are passed over.
 */
extern ManifestHead describe_cache(const Table *table, List *names);

/* NULL unless the table has a cache of these columns that queries may use.  It holds a file open.
 */
extern Manifest *open_cache(Arena *arena, const Table *table, ColumnSet columns);

/* For the planner: what the last refresh left, if queries may use it.  It checks no file. */
extern bool load_cache_head(const Table *table, ManifestHead *head);

/* The cache's ReserveDisk. */
extern bool reserve_for_cache(int64_t bytes, int64_t spare_bytes);

#endif
