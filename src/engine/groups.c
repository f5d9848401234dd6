/*
 * groups.c
 *		Partial groups in bounded memory: adding batches and segments, and sending them on.
 */
#include "engine/groups.h"

#include "engine/group_table.h"
#include "engine/text_keys.h"

/* A batch whose first rows change key more often is not searched for runs. */
#define RUN_SAMPLE 32
#define RUN_SAMPLE_CHANGES 4

#define MERGED_AT_ONCE 128

struct Groups
{
	const Grouping *grouping;
	InputContext context;
	size_t memory;
	SegmentSink sink;
	void *sink_context;

	GroupTable table;
	TextKeys texts;
	bool is_text[MAX_KEYS];

	int64_t *scratch[MAX_KEY_WORDS + 1]; /* for each word of the key, and for a measure */
	int64_t *merged; /* the row counts and Stats of groups that wait for their search */
	char short_texts[MAX_KEYS][SHORT_TEXT + TEXT_PADDING];

	int level; /* of partitioning; 0 for none */
	ByteBuffer segments[PARTITIONS];
};

static size_t
total_words(const Groups *groups)
{
	return 1 + (size_t) groups->grouping->measure_count * STATS_WORDS;
}

Groups *
groups_create(Arena *arena, const Grouping *grouping, InputContext context, size_t memory,
			  SegmentSink sink, void *sink_context)
{
	Groups *groups = arena_alloc(arena, sizeof(Groups));
	int key_words = 0;

	*groups = (Groups){grouping, context,	   LESSER(memory, INT32_MAX),
					   sink,	 sink_context, .texts = text_keys(arena)};
	for (int i = 0; i < PARTITIONS; i++)
		groups->segments[i].arena = arena;
	for (int i = 0; i < grouping->key_count; i++)
	{
		groups->is_text[i] = input_is_text(context.schema, &grouping->keys[i]);
		key_words += groups->is_text[i] ? 2 : 1;
	}
	group_table_init(&groups->table, arena, key_words, grouping->measure_count);
	for (int w = 0; w <= key_words; w++)
		groups->scratch[w] = arena_alloc(arena, BATCH_ROWS * sizeof(int64_t));
	groups->merged = arena_alloc(arena, MERGED_AT_ONCE * total_words(groups) * sizeof(int64_t));
	return groups;
}

static void
make_room(Groups *groups, size_t more_groups)
{
	if (group_table_bytes(&groups->table) + text_keys_bytes(&groups->texts) > groups->memory)
		groups_flush(groups, NULL);
	group_table_reserve(&groups->table, more_groups);
}

static const int64_t *
measure_values(Groups *groups, int measure, Batch *batch)
{
	return input_values(&groups->context, &groups->grouping->measures[measure], batch,
						groups->scratch[groups->table.key_words]);
}

/* Where the measure's Stats would be for a group at offset 0. */
static int64_t *
measure_base(const Groups *groups, int measure)
{
	return group_table_words(&groups->table) + 1 + (size_t) measure * STATS_WORDS;
}

static int
run_end(KeyWords words, int key_words, int start, int until)
{
	for (int w = 0; w < key_words; w++)
	{
		const int64_t *word = words[w];
		int end = start + 1;

		while (end + 4 <= until &&
			   ((word[end] ^ word[start]) | (word[end + 1] ^ word[start]) |
				(word[end + 2] ^ word[start]) | (word[end + 3] ^ word[start])) == 0)
			end += 4;
		while (end < until && word[end] == word[start])
			end++;
		until = end;
	}
	return until;
}

static bool
comes_in_runs(KeyWords words, int key_words, int count)
{
	int sample = LESSER(count, RUN_SAMPLE);
	int row = 0;

	for (int changes = 0; changes < RUN_SAMPLE_CHANGES && row < sample; changes++)
		row = run_end(words, key_words, row, sample);
	return row == sample;
}

static void
add_in_runs(Groups *groups, KeyWords words, int key_words, Batch *batch)
{
	GroupTable *table = &groups->table;
	uint32_t offsets[BATCH_ROWS];
	int ends[BATCH_ROWS];
	int runs = 0;

	for (int row = 0; row < batch->count; row = ends[runs++])
	{
		ends[runs] = run_end(words, key_words, row, batch->count);
		offsets[runs] = group_table_find_one(table, words, row);
		group_table_words(table)[offsets[runs]] += ends[runs] - row;
	}
	for (int m = 0; m < groups->grouping->measure_count; m++)
	{
		const int64_t *values = measure_values(groups, m, batch);

		for (int run = 0, row = 0; run < runs; row = ends[run++])
			add_values((Stats *) (measure_base(groups, m) + offsets[run]), values + row,
					   ends[run] - row);
	}
}

static void
add_one_by_one(Groups *groups, KeyWords words, Batch *batch)
{
	uint32_t offsets[BATCH_ROOM];

	group_table_find_and_count(&groups->table, words, batch->count, offsets);
	for (int m = 0; m < groups->grouping->measure_count; m++)
		scatter_values(measure_base(groups, m), offsets, measure_values(groups, m, batch),
					   batch->count);
}

void
groups_add_batch(Groups *groups, Batch *batch)
{
	const Grouping *grouping = groups->grouping;
	const int64_t *words[MAX_KEY_WORDS];
	int64_t **scratch = groups->scratch;
	int w = 0;

	if (batch->count == 0)
		return;
	make_room(groups, batch->count);
	for (int i = 0; i < grouping->key_count; i++, w++)
	{
		Text texts[BATCH_ROWS];

		if (!groups->is_text[i])
		{
			words[w] = input_values(&groups->context, &grouping->keys[i], batch, scratch[w]);
			continue;
		}
		texts_to_words(&groups->texts,
					   input_texts(&groups->context, &grouping->keys[i], batch, texts),
					   batch->count, scratch[w], scratch[w + 1]);
		words[w] = scratch[w];
		w++;
		words[w] = scratch[w];
	}
	if (comes_in_runs(words, w, batch->count))
		add_in_runs(groups, words, w, batch);
	else
		add_one_by_one(groups, words, batch);
}

/* Puts a group in line for merge_queued. */
static void
queue_group(Groups *groups, const PartialGroup *group, int place)
{
	int64_t *totals = groups->merged + place * total_words(groups);
	int64_t **scratch = groups->scratch;

	for (int i = 0; i < groups->grouping->key_count; scratch += groups->is_text[i++] ? 2 : 1)
	{
		if (groups->is_text[i])
			texts_to_words(&groups->texts, &group->keys[i].text, 1, &scratch[0][place],
						   &scratch[1][place]);
		else
			scratch[0][place] = group->keys[i].value;
	}
	totals[0] = group->rows;
	for (int m = 0; m < groups->grouping->measure_count; m++)
		((Stats *) (totals + 1))[m] = group->stats[m];
}

static void
merge_queued(Groups *groups, int count)
{
	const int64_t *totals = groups->merged;
	uint32_t offsets[MERGED_AT_ONCE];

	group_table_find(&groups->table, (KeyWords) groups->scratch, count, offsets);
	for (int i = 0; i < count; i++, totals += total_words(groups))
	{
		int64_t *counted = group_table_words(&groups->table) + offsets[i];
		const Stats *more = (const Stats *) (totals + 1);
		Stats *stats = (Stats *) (counted + 1);

		*counted += totals[0];
		for (int m = 0; m < groups->grouping->measure_count; m++)
		{
			stats[m].count += more[m].count;
			stats[m].sum = (int64_t) ((uint64_t) stats[m].sum + more[m].sum);
			stats[m].min = LESSER(stats[m].min, more[m].min);
			stats[m].max = GREATER(stats[m].max, more[m].max);
		}
	}
}

/* Text keys must be padded. */
void
groups_add_group(Groups *groups, const PartialGroup *group)
{
	make_room(groups, 1);
	queue_group(groups, group, 0);
	merge_queued(groups, 1);
}

/* The segment must be padded. */
void
groups_add_segment(Groups *groups, Text segment)
{
	PartialGroup group;

	while (segment.length > 0)
	{
		int most = (int) LESSER(segment.length, MERGED_AT_ONCE);
		int count = 0;

		make_room(groups, most);
		while (count < most &&
			   group_read(groups->context.schema, groups->grouping, &segment, &group))
			queue_group(groups, &group, count++);
		merge_queued(groups, count);
	}
}

size_t
groups_count(const Groups *groups)
{
	return groups->table.count;
}

void
groups_get(Groups *groups, size_t index, PartialGroup *group)
{
	const Grouping *grouping = groups->grouping;
	const int64_t *word = group_table_group(&groups->table, index);

	for (int i = 0; i < grouping->key_count; i++, word++)
	{
		group->keys[i] = (Key){.value = *word};
		if (groups->is_text[i])
			group->keys[i].text = words_to_text(&groups->texts, word++, groups->short_texts[i]);
	}
	group->rows = *word;
	for (int m = 0; m < grouping->measure_count; m++)
		group->stats[m] = ((const Stats *) (word + 1))[m];
}

void
groups_partition(Groups *groups, int level)
{
	groups->level = level;
}

static int
partition_of(const Groups *groups, const PartialGroup *group)
{
	uint64_t hash = groups->level;

	for (int i = 0; groups->level > 0 && i < groups->grouping->key_count; i++)
		hash = hash_mix(hash, groups->is_text[i] ? (int64_t) text_hash(group->keys[i].text) :
												   group->keys[i].value);
	return (int) ((hash_mix(hash_mix(hash, groups->level), 0) >> 32) % PARTITIONS) *
		   (groups->level > 0);
}

static void
send_segment(Groups *groups, int partition)
{
	host_check_interrupts();
	groups->sink(groups->sink_context, partition, buffer_text(&groups->segments[partition]));
	groups->segments[partition].length = 0;
}

void
groups_flush(Groups *groups, ByteBuffer *rest)
{
	PartialGroup group = {0};

	for (size_t index = 0; index < groups_count(groups); index++)
	{
		int partition;

		groups_get(groups, index, &group);
		partition = partition_of(groups, &group);
		group_write(groups->context.schema, groups->grouping, &group, &groups->segments[partition]);
		if (groups->segments[partition].length >= SEGMENT_BYTES)
			send_segment(groups, partition);
	}
	for (int partition = 0; partition < (groups->level > 0 ? PARTITIONS : 1); partition++)
	{
		ByteBuffer *segment = &groups->segments[partition];

		if (rest != NULL)
			buffer_append(rest, segment->bytes, segment->length);
		else if (segment->length > 0)
			send_segment(groups, partition);
		segment->length = 0;
	}
	groups_clear(groups);
}

void
groups_clear(Groups *groups)
{
	group_table_clear(&groups->table);
	text_keys_clear(&groups->texts);
}
