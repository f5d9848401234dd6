/*
 * tasks.c
 *		The files that a scan must read, shared out among its processes.
 */
#include "source/tasks.h"

#include "input/codec.h"
#include "input/window.h"

#define ALL_PARTS (INT64_C(1) << 60)

#define EFFORT_OF_FILE 30000
#define LEAST_RELAYED_BYTES (1 << 20)

double
reading_effort(Volume volume)
{
	return volume.bytes + volume.unpacking_effort + volume.files * EFFORT_OF_FILE;
}

WorkBuilder
work_builder(Arena *arena, const Listing *listing)
{
	return (WorkBuilder){listing, .tasks.arena = arena, .marks.arena = arena};
}

int64_t
block_count(int64_t size)
{
	return (size + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

size_t
largest_work_size(const Listing *listing)
{
	size_t size = sizeof(Work);

	for (int i = 0; i < listing->count; i++)
		size += sizeof(Task) + block_count(listing->files[i].stamp.size);
	return size;
}

uint8_t *
work_add(WorkBuilder *builder, int file)
{
	const ListedFile *listed = &builder->listing->files[file];
	int64_t size = listed->status == FILE_READABLE ? listed->stamp.size : 0;
	size_t blocks = block_count(size);
	Task task = {file, blocks <= 1, .marks = blocks > 1 ? (int64_t) builder->marks.length : -1};

	buffer_append(&builder->tasks, &task, sizeof(task));
	volume_add(&builder->volume, listing_path(builder->listing, listed), size, 1);
	return blocks > 1 ? memset(buffer_extend(&builder->marks, blocks), 0, blocks) : NULL;
}

Work *
work_finish(WorkBuilder *builder, bool found_data)
{
	size_t size = sizeof(Work) + builder->tasks.length + builder->marks.length;
	Work *work = arena_alloc(builder->tasks.arena, size);

	*work = (Work){size, (int) (builder->tasks.length / sizeof(Task)), .found_data = found_data,
				   .volume = builder->volume};
	memcpy(work->tasks, buffer_text(&builder->tasks).bytes, builder->tasks.length);
	memcpy(&work->tasks[work->count], buffer_text(&builder->marks).bytes, builder->marks.length);
	return work;
}

static int
compare_sizes(const void *a, const void *b, void *listing)
{
	const ListedFile *files = ((const Listing *) listing)->files;
	int64_t left = files[((const Task *) a)->file].stamp.size;
	int64_t right = files[((const Task *) b)->file].stamp.size;

	return (left < right) - (left > right);
}

void
put_large_files_first(Work *work, const Listing *listing)
{
	int large = 0;

	for (int i = 0; i < work->count; i++)
		if (!work->tasks[i].needs_no_help)
		{
			Task task = work->tasks[i];

			work->tasks[i] = work->tasks[large];
			work->tasks[large++] = task;
		}
	host_sort(work->tasks, large, sizeof(Task), compare_sizes, (void *) listing);
}

int
file_to_relay(const Work *work, const Listing *listing)
{
	for (int i = 0; i < work->count; i++)
	{
		const ListedFile *file = &listing->files[work->tasks[i].file];
		const char *path = listing_path(listing, file);
		Volume own = {0};

		if (file->stamp.size < LEAST_RELAYED_BYTES || codec_of_name(path) == NULL)
			continue;
		volume_add(&own, path, file->stamp.size, 1);
		if (2 * reading_effort(own) > reading_effort(work->volume))
			return work->tasks[i].file;
	}
	return -1;
}

uint8_t *
task_marks(Work *work, const Task *task)
{
	return task->marks >= 0 ? (uint8_t *) &work->tasks[work->count] + task->marks : NULL;
}

Task *
work_next_task(Work *work, int *helping)
{
	if (__atomic_load_n(&work->next_task, __ATOMIC_RELAXED) < work->count)
	{
		int next = __atomic_fetch_add(&work->next_task, 1, __ATOMIC_RELAXED);

		if (next < work->count)
			return &work->tasks[next];
	}
	while (*helping < work->count)
	{
		Task *task = &work->tasks[(*helping)++];

		if (!__atomic_load_n(&task->needs_no_help, __ATOMIC_RELAXED))
			return task;
	}
	return NULL;
}

int64_t
task_take_parts(Task *task, int64_t count)
{
	return __atomic_fetch_add(&task->next_part, count, __ATOMIC_RELAXED);
}

bool
task_take_whole(Task *task)
{
	int64_t untouched = 0;

	__atomic_store_n(&task->needs_no_help, true, __ATOMIC_RELAXED);
	return __atomic_compare_exchange_n(&task->next_part, &untouched, ALL_PARTS, false,
									   __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
