/*
 * reread.h
 *		Finding cached rows in their file again, for what the cache cannot give.
 */
#ifndef NCDC_REREAD_H
#define NCDC_REREAD_H

#include "cache/pack.h"
#include "source/file_source.h"

typedef void (*RowVisitor)(void *context, Batch *batch, int first, int count);

/*
 * Shows the visitor the segment's rows, in order.  It reads from the file's start, without the
 * setup's filter, observer and progress.  False if the file is no longer the listed one.
 */
extern bool reread_segment(Arena *arena, FileSourceSetup setup, RowSegment segment,
						   RowVisitor visit, void *context);

#endif
