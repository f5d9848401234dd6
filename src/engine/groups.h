/*
 * groups.h
 *		Partial groups in bounded memory.
 */
#ifndef NCDC_GROUPS_H
#define NCDC_GROUPS_H

#include "engine/grouping.h"

#define SEGMENT_BYTES ((size_t) 24 * 1024)

typedef struct Groups Groups;

#define PARTITIONS 64

typedef void (*SegmentSink)(void *context, int partition, Text segment);

/* When it outgrows its memory it empties itself into the sink. */
extern Groups *groups_create(Arena *arena, const Grouping *grouping, InputContext context,
							 size_t memory, SegmentSink sink, void *sink_context);

/*
 * From now on each segment has one partition's groups.  All processes agree on a
 * key's partition at one level, and each level splits differently.
 */
extern void groups_partition(Groups *groups, int level);

extern void groups_add_batch(Groups *groups, Batch *batch);
extern void groups_add_group(Groups *groups, const PartialGroup *group);
extern void groups_add_segment(Groups *groups, Text segment);

extern void groups_clear(Groups *groups);
extern size_t groups_count(const Groups *groups);

/* Text keys hold until the next call. */
extern void groups_get(Groups *groups, size_t index, PartialGroup *group);

/* Sends on every group, except those that fit in "rest" if that is given. */
extern void groups_flush(Groups *groups, ByteBuffer *rest);

#endif
