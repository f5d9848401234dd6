/*
 * tasks.h
 *		The files that a scan must read, shared out among its processes.
 *
 * Each process takes whole files until none is left, and then helps with large
 * ones that are not finished: by blocks if plain, by members if an archive.
 */
#ifndef NCDC_TASKS_H
#define NCDC_TASKS_H

#include "input/listing.h"

typedef struct Task
{
	int file; /* its place in the listing */
	bool needs_no_help;
	int64_t next_part; /* a block or a member */
	int64_t marks;	   /* offset of a byte for each block, or -1 */
} Task;

/* One piece of memory without pointers, which workers change with atomic operations. */
typedef struct Work
{
	size_t size;
	int count;
	int next_task;
	int busy;		 /* processes that have not reached the end */
	bool found_data; /* or there is a reason not to expect any */
	Volume volume;
	size_t cache_offset; /* of the row groups that come with these files, or 0 */
	double cache_effort;
	Task tasks[]; /* the marks follow */
} Work;

typedef struct WorkBuilder
{
	const Listing *listing;
	ByteBuffer tasks;
	ByteBuffer marks;
	Volume volume;
} WorkBuilder;

/* How long reading takes, in the bytes of plain text that would take as long. */
extern double reading_effort(Volume volume);

/* The finished work lies in the arena. */
extern WorkBuilder work_builder(Arena *arena, const Listing *listing);

/* Returns the file's cleared marks, which hold until the next call, or NULL if it is small. */
extern uint8_t *work_add(WorkBuilder *builder, int file);
extern Work *work_finish(WorkBuilder *builder, bool found_data);

/* Otherwise one process may be left alone with a large packed file at the end. */
extern void put_large_files_first(Work *work, const Listing *listing);

/* The compressed file that is most of the work, and so worth a relay (input/relay.h); or -1. */
extern int file_to_relay(const Work *work, const Listing *listing);

/* Room for the work of reading every file. */
extern size_t largest_work_size(const Listing *listing);

/* Of a plain file of this size. */
extern int64_t block_count(int64_t size);

/* A byte for each block, which all processes share.  NULL for a file of one block. */
extern uint8_t *task_marks(Work *work, const Task *task);

/* "helping" starts at 0, and is the process's own.  NULL when nothing is left. */
extern Task *work_next_task(Work *work, int *helping);
extern int64_t task_take_parts(Task *task, int64_t count); /* returns the first */
extern bool task_take_whole(Task *task); /* false if another process has any part */

#endif
