/*
 * merger.h
 *		Merging groups from all processes so that each key comes out once, in bounded memory.
 */
#ifndef NCDC_MERGER_H
#define NCDC_MERGER_H

#include "pg/spill.h"
#include "scan/workers.h"

typedef struct Merger
{
	Groups *groups;
	size_t next_group;
	Spill *spill;
	bool has_spilled;	/* since it began with the current partition */
	int64 partition;	/* a 1, then a digit in base PARTITIONS for each level */
	ByteBuffer pending; /* partitions in the spill file */
} Merger;

extern Merger *merger_create(FileScan *scan, const ScanJob *job);
extern void merger_receive(void *merger, int partition, bool is_part, Text segment);

/* Once all is received. */
extern bool merger_next(Merger *merger, PartialGroup *group);

#endif
