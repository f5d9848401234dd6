/*
 * cache_refresh.h
 *		The cache's part in the steps of a refresh.
 */
#ifndef NCDC_CACHE_REFRESH_H
#define NCDC_CACHE_REFRESH_H

#include "cache/cache_update.h"
#include "scan/scan.h"

/*
 * Compares the cache with the scan's listing, and drops what no longer counts.  The caller
 * holds the source's locks.  The result lies in the scan's context.
 */
extern CacheUpdate *cache_refresh_begin(FileScan *scan, List *columns, int64 listed_ns);

/* Returns why files were left uncached, which it has warned of, or NULL. */
extern const char *cache_refresh_finish(CacheUpdate *update, FileScan *scan);

#endif
