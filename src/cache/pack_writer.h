/*
 * pack_writer.h
 *		Gathering batches into row groups, and writing those as packs.
 */
#ifndef NCDC_PACK_WRITER_H
#define NCDC_PACK_WRITER_H

#include "cache/pack.h"

/* What the processes of a fill must agree on.  No pointers: workers get a copy. */
typedef struct CacheTarget
{
	char folder[MAX_PATH_BYTES + 100];
	ColumnSet stored;
	int64_t spare_bytes; /* that packs must leave for the manifest */
} CacheTarget;

/* Asks for room on disk, where the spare bytes must still fit afterwards. */
typedef bool (*ReserveDisk)(int64_t bytes, int64_t spare_bytes);

#define NO_ROOM (-1) /* in place of an errno, when ReserveDisk refuses */

typedef struct PackWriter PackWriter;

/* Each finished pack's description is appended to "packs", whose owner may empty it. */
extern PackWriter *pack_writer_create(Arena *arena, const Schema *schema, const CacheTarget *target,
									  ReserveDisk reserve, ByteBuffer *packs);

/*
 * Adds rows that follow those last added for this part of the file.  A column with an
 * unreadable value is added to "unreadable", and is not reported.
 */
extern void pack_writer_add(PackWriter *writer, Batch *batch, int file, int64_t part,
							ColumnSet *unreadable);

/* Ends the current pack.  Returns 0, or the errno or NO_ROOM since which rows have been dropped. */
extern int pack_writer_finish(PackWriter *writer);

#endif
