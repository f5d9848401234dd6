/*
 * memory_store.h
 *		Files' zone maps in memory, for a scan that is repeated with other parameters.
 *
 * They come from the index, or are learnt when a file is first read.  So a nested
 * loop does not reread files that cannot match, even if the index is out of date.
 */
#ifndef NCDC_MEMORY_STORE_H
#define NCDC_MEMORY_STORE_H

#include "scan/scan.h"

/*
 * The scan's store, made at the first call; it has no groups.  The pass needs a filter.
 * Asking for a file that the store lacks sets the scan's learner, which will add it.
 */
extern IndexStore *memory_store(FileScan *scan, Pruner *pruner);

#endif
