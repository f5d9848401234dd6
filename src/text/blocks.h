/*
 * blocks.h
 *		Framing a text block by block, so that workers can share a plain file.
 *
 * A block has the records that start in it.  It is "simple" if taking the first
 * line after each of its edges for a record's start is right, which only a
 * quoted line break can spoil.
 */
#ifndef NCDC_BLOCKS_H
#define NCDC_BLOCKS_H

#include "base/problem.h"
#include "input/window.h"
#include "simd/simd.h"

/* What workers know of each block, a byte each. */
#define BLOCK_SIMPLE 1
#define BLOCK_SKIPPED 2

typedef struct Blocks
{
	const SimdOps *ops;
	Window *window;
	Frame frame;
	int64_t frame_offset;
	int64_t data_offset;
	uint8_t *marks; /* shared; NULL if this worker reads every block */

	int64_t block;
	int64_t next; /* where the next record is looked for */
	bool next_is_first_line;
	bool framed; /* the frame is ready, and has not been handed out */
	bool finished;
	int faults;	   /* in this block */
	Problem fault; /* of the record that follows the frame */
	int64_t fault_offset;

	int64_t counted_offset; /* lines are counted up to here */
	int64_t counted_lines;
} Blocks;

/* The arena gets room for the frame of one block. */
extern void blocks_init(Blocks *blocks, Window *window, Arena *arena);

/* For the text that the window is now on, whose records start at an offset in its head. */
extern void blocks_start(Blocks *blocks, Dialect dialect, int64_t data_offset, uint8_t *marks);

/* Moves forward to a block; false if the text has ended. */
extern bool blocks_seek(Blocks *blocks, int64_t block);

/* Frames the block's next run of records; false if it has no more. */
extern bool blocks_frame(Blocks *blocks);

/* From 1, for an offset in the window.  It may read the blocks that other workers took. */
extern int64_t blocks_line_at(Blocks *blocks, int64_t offset);

#endif
