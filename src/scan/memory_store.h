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

/* Decides on every file of the scan's pass, and sets its learner. */
extern Work *prune_by_memory(FileScan *scan, Pruner *pruner);

#endif
