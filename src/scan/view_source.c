/*
 * view_source.c
 *		Bringing together the chunks of each station's year, in bounded memory.
 *
 * A partition that fits in memory is sorted.  Of a larger one, the first year is
 * added up as it streams past, and the rest is split into further partitions.
 */
#include "scan/view_source.h"

#define PARTITION_MEMORY ((size_t) 4 * 1024 * 1024)

typedef struct Partition
{
	int level;
	size_t bytes;
	size_t first; /* the range of the spill's entries that holds it */
	size_t last;
} Partition;

struct ViewSource
{
	BatchSource batches;
	Totals *totals;
	bool has_year;
	Spill *spill;
	ByteBuffer partitions; /* a spill label is a place among them */
	size_t first_open;	   /* of those that receive */
	size_t next_partition;
	ChunkRouter router;

	/* The partition in memory. */
	ByteBuffer bytes;
	ByteBuffer chunks;
	size_t next_chunk;
};

static Partition *
partition_at(const ViewSource *source, size_t number)
{
	return (Partition *) source->partitions.bytes + number;
}

static void
open_partitions(ViewSource *source, int level)
{
	source->first_open = source->partitions.length / sizeof(Partition);
	source->router.level = level;
	for (int i = 0; i < CHUNK_PARTITIONS; i++)
		buffer_append(&source->partitions, &(Partition){level}, sizeof(Partition));
}

void
view_source_receive(void *context, int number, Text chunks)
{
	ViewSource *source = context;
	Partition *partition = partition_at(source, source->first_open + number);

	partition->last = spill_count(source->spill);
	if (partition->bytes == 0)
		partition->first = partition->last;
	partition->bytes += chunks.length;
	spill_put(source->spill, (int64) source->first_open + number, chunks);
}

static int
compare_chunks(const void *a, const void *b, void *unused)
{
	const Chunk *left = a;
	const Chunk *right = b;

	if (left->hash != right->hash)
		return left->hash < right->hash ? -1 : 1;
	return text_compare(left->unit, right->unit);
}

static void
sort_partition(ViewSource *source, size_t number)
{
	const Partition *partition = partition_at(source, number);
	Chunk chunk;

	for (size_t i = partition->first; i <= partition->last; i++)
		if (spill_label(source->spill, i) == (int64) number)
		{
			Text chunks = spill_get(source->spill, i);

			buffer_append(&source->bytes, chunks.bytes, chunks.length);
		}
	for (Text rest = buffer_text(&source->bytes); chunk_take(&rest, &chunk);)
		buffer_append(&source->chunks, &chunk, sizeof(chunk));
	host_sort(source->chunks.bytes, source->chunks.length / sizeof(Chunk), sizeof(Chunk),
			  compare_chunks, NULL);
}

static void
split_partition(ViewSource *source, size_t number)
{
	Partition partition = *partition_at(source, number);
	bool has_started = false;
	Chunk chunk;

	open_partitions(source, partition.level + 1);
	for (size_t i = partition.first; i <= partition.last; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (spill_label(source->spill, i) != (int64) number)
			continue;
		for (Text rest = spill_get(source->spill, i); chunk_take(&rest, &chunk); has_started = true)
		{
			if (!has_started)
				totals_start(source->totals, chunk.unit);
			if (totals_take(source->totals, &chunk))
				totals_add(source->totals, &chunk);
			else
				router_add(&source->router, &chunk);
		}
	}
	router_flush(&source->router);
}

Totals *
view_source_next_year(ViewSource *source)
{
	const Chunk *chunks;

	CHECK_FOR_INTERRUPTS();
	while (source->next_chunk == source->chunks.length / sizeof(Chunk))
	{
		size_t number = source->next_partition;

		if (number == source->partitions.length / sizeof(Partition))
		{
			view_source_end(source);
			return NULL;
		}
		source->next_partition++;
		source->bytes.length = source->chunks.length = source->next_chunk = 0;
		if (partition_at(source, number)->bytes > PARTITION_MEMORY)
		{
			split_partition(source, number);
			return source->totals;
		}
		if (partition_at(source, number)->bytes > 0)
			sort_partition(source, number);
	}

	chunks = (const Chunk *) source->chunks.bytes;
	totals_start(source->totals, chunks[source->next_chunk].unit);
	while (source->next_chunk < source->chunks.length / sizeof(Chunk) &&
		   totals_take(source->totals, &chunks[source->next_chunk]))
		totals_add(source->totals, &chunks[source->next_chunk++]);
	return source->totals;
}

static Batch *
next_batch(BatchSource *batches)
{
	ViewSource *source = (ViewSource *) batches;
	Batch *batch = source->has_year ? totals_next(source->totals) : NULL;

	while (batch == NULL)
	{
		source->has_year = view_source_next_year(source) != NULL;
		if (!source->has_year)
			return NULL;
		batch = totals_next(source->totals);
	}
	return batch;
}

BatchSource *
view_source_batches(ViewSource *source)
{
	return &source->batches;
}

ViewSource *
view_source_create(const WeatherView *view, ColumnSet columns)
{
	ViewSource *source = palloc0(sizeof(ViewSource));
	Arena *arena = current_arena();

	source->batches.next = next_batch;
	source->totals = totals_create(arena, view, columns);
	source->spill = spill_create();
	source->partitions.arena = source->bytes.arena = source->chunks.arena = arena;
	router_init(&source->router, arena, view_source_receive, source);
	open_partitions(source, 0);
	return source;
}

void
view_source_end(ViewSource *source)
{
	spill_end(source->spill);
}
