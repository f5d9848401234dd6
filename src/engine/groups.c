/*
 * groups.c
 *		A hash table of partial groups, which its user empties when it is full.
 *
 * A group is a row of 64-bit words: its keys, its row count, then its Stats.  A
 * text key takes two words, which hold short text itself, and otherwise the
 * place of its only copy.  So one loop over words serves every kind of key.
 */
#include "engine/groups.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define STATS_WORDS ((int) (sizeof(Stats) / sizeof(int64_t)))

/* Text is padded with zeros, which it cannot contain.  Longer text has a first word of 0. */
#define SHORT_TEXT (2 * sizeof(int64_t))

/* A batch whose first rows change key more often is not searched for runs. */
#define RUN_SAMPLE 32
#define RUN_SAMPLE_CHANGES 4

#define MERGED_AT_ONCE 128
#define LARGE_TABLE_SLOTS (1 << 18)
#define CACHED_BYTES ((size_t) 512 * 1024)
#define FRONT_SHIFT (64 - 15)
#define FRONT_BYTES (sizeof(uint32_t) << (64 - FRONT_SHIFT))

/* Open addressing.  A slot has an entry's number plus one, or 0. */
typedef struct HashSlots
{
	uint32_t *slots;
	uint32_t mask;
} HashSlots;

typedef struct LongText
{
	uint64_t hash;
	size_t offset;
	size_t length;
} LongText;

struct Groups
{
	Arena *arena;
	const Grouping *grouping;
	InputContext context;
	size_t memory;
	SegmentSink sink;
	void *sink_context;

	int key_words;
	int stride;
	ByteBuffer rows;
	size_t count;
	HashSlots slots;
	uint32_t *front; /* offsets of groups; 0 serves as "none" too */

	ByteBuffer long_texts;
	ByteBuffer text_bytes;
	HashSlots text_slots;

	int64_t new_key[2 * MAX_KEYS];
	const int64_t *words[2 * MAX_KEYS]; /* the current batch's keys */
	int64_t *scratch[2 * MAX_KEYS + 1];
	char short_texts[MAX_KEYS][SHORT_TEXT + TEXT_PADDING];
	int level; /* of partitioning; 0 for none */
	ByteBuffer segments[PARTITIONS];
};

static inline int64_t *
row_at(const Groups *groups, size_t index)
{
	return (int64_t *) groups->rows.bytes + index * groups->stride;
}

static inline uint64_t
mix(uint64_t hash, int64_t word)
{
	return (hash ^ (hash >> 32) ^ word) * GOLDEN_RATIO;
}

/* Nearby numbers, such as days, get nearby slots: few cache lines, and no collisions. */
static inline uint32_t
first_slot(HashSlots table, uint64_t hash)
{
	return (hash + (((hash >> 16) * GOLDEN_RATIO) >> 32)) & table.mask;
}

/* The steps differ between keys, or two such runs would form one long cluster. */
static inline uint32_t
next_slot(HashSlots table, uint32_t slot, uint64_t hash)
{
	return (slot + ((hash * GOLDEN_RATIO) >> 32 | 1)) & table.mask;
}

static inline uint64_t
add_to_hash(uint64_t hash, int64_t word)
{
	return mix(hash, 0) ^ word;
}

static uint64_t
hash_of_row(const Groups *groups, size_t index)
{
	uint64_t hash = 0;

	for (int w = 0; w < groups->key_words; w++)
		hash = add_to_hash(hash, row_at(groups, index)[w]);
	return hash;
}

static uint64_t
hash_of_text(const Groups *groups, size_t index)
{
	return ((const LongText *) groups->long_texts.bytes)[index].hash;
}

/* Small tables stay sparse, since a second probe costs a mispredicted branch. */
static void
reserve_slots(Groups *groups, HashSlots *table, size_t entries, size_t more,
			  uint64_t (*hash_of)(const Groups *, size_t))
{
	size_t size = (size_t) table->mask + 1;
	size_t wanted = GREATER(LESSER(8 * entries, LARGE_TABLE_SLOTS), 2 * (entries + more));

	if (table->slots != NULL && size >= wanted)
		return;
	for (size = 64; size < wanted;)
		size *= 2;
	table->slots = arena_resize(groups->arena, table->slots, size * sizeof(uint32_t));
	table->mask = size - 1;
	memset(table->slots, 0, size * sizeof(uint32_t));
	for (size_t index = 0; index < entries; index++)
	{
		uint64_t hash = hash_of(groups, index);
		uint32_t slot = first_slot(*table, hash);

		while (table->slots[slot] != 0)
			slot = next_slot(*table, slot, hash);
		table->slots[slot] = index + 1;
	}
}

Groups *
groups_create(Arena *arena, const Grouping *grouping, InputContext context, size_t memory,
			  SegmentSink sink, void *sink_context)
{
	Groups *groups = arena_zalloc(arena, sizeof(Groups));

	*groups = (Groups){arena, grouping, context, LESSER(memory, INT32_MAX), sink, sink_context};
	groups->rows.arena = groups->long_texts.arena = groups->text_bytes.arena = arena;
	for (int i = 0; i < PARTITIONS; i++)
		groups->segments[i].arena = arena;
	for (int i = 0; i < grouping->key_count; i++)
		groups->key_words += input_is_text(context.schema, &grouping->keys[i]) ? 2 : 1;
	buffer_extend(&groups->rows, 0);
	groups->stride = groups->key_words + 1 + grouping->measure_count * STATS_WORDS;
	for (int w = 0; w <= groups->key_words; w++)
		groups->scratch[w] = arena_alloc(arena, BATCH_ROWS * sizeof(int64_t));
	return groups;
}

/* The text must be padded. */
static size_t
keep_long_text(Groups *groups, Text text)
{
	size_t count = groups->long_texts.length / sizeof(LongText);
	LongText added = {text_hash(text) * GOLDEN_RATIO, groups->text_bytes.length, text.length};
	HashSlots *table = &groups->text_slots;
	uint32_t slot;

	reserve_slots(groups, table, count, 1, hash_of_text);
	for (slot = first_slot(*table, added.hash); table->slots[slot] != 0;
		 slot = next_slot(*table, slot, added.hash))
	{
		const LongText *kept = (LongText *) groups->long_texts.bytes + table->slots[slot] - 1;

		if (kept->hash == added.hash &&
			padded_text_equal((Text){groups->text_bytes.bytes + kept->offset, kept->length}, text))
			return table->slots[slot] - 1;
	}
	buffer_append(&groups->long_texts, &added, sizeof(added));
	buffer_append(&groups->text_bytes, text.bytes, text.length);
	table->slots[slot] = count + 1;
	return count;
}

static void
texts_to_words(Groups *groups, const Text *texts, int count, int64_t *first, int64_t *second)
{
	static const uint8_t masks[2 * SHORT_TEXT] = {[0 ... SHORT_TEXT - 1] = UINT8_MAX};

	for (int row = 0; row < count; row++)
	{
		Text text = texts[row];

		if (!RARELY(text.length - 1 >= SHORT_TEXT))
		{
			const uint8_t *mask = masks + SHORT_TEXT - text.length;

			first[row] = (int64_t) (load_word(text.bytes) & load_word(mask));
			second[row] = (int64_t) (load_word(text.bytes + 8) & load_word(mask + 8));
			continue;
		}
		first[row] = 0;
		if (text.bytes == NULL)
			second[row] = 0;
		else if (row > 0 && text.bytes == texts[row - 1].bytes)
			second[row] = second[row - 1];
		else
			second[row] = (int64_t) keep_long_text(groups, text) + 1;
	}
}

static Text
words_to_text(const Groups *groups, const int64_t *words, char *room)
{
	const LongText *kept = (const LongText *) groups->long_texts.bytes;
	int last = words[1] != 0;

	if (words[0] == 0)
		return words[1] == 0 ? NULL_TEXT :
							   (Text){groups->text_bytes.bytes + kept[words[1] - 1].offset,
									  kept[words[1] - 1].length};
	memcpy(room, (uint64_t[]){load_word(&words[0]), load_word(&words[1])}, SHORT_TEXT);
	return (Text){room, 8 * (last + 1) - __builtin_clzll(words[last]) / 8};
}

static __attribute__((noinline)) uint32_t
add_row(Groups *groups, uint32_t slot)
{
	int64_t *added = buffer_extend(&groups->rows, groups->stride * sizeof(int64_t));
	Stats *stats = (Stats *) (added + groups->key_words + 1);

	for (int w = 0; w < groups->key_words; w++)
		added[w] = groups->new_key[w];
	added[groups->key_words] = 0;
	for (int m = 0; m < groups->grouping->measure_count; m++)
		stats[m] = NO_STATS;
	groups->slots.slots[slot] = ++groups->count;
	return groups->count;
}

static inline uint64_t
hash_of_words(const int64_t *const *words, int key_words, int row)
{
	uint64_t hash = 0;

	for (int w = 0; w < key_words; w++)
		hash = add_to_hash(hash, words[w][row]);
	return hash;
}

static inline __attribute__((always_inline)) int64_t
key_difference(const int64_t *group, const int64_t *const *words, int key_words, int row)
{
	int64_t difference = 0;

	for (int w = 0; w < key_words; w++)
		difference |= group[w] ^ words[w][row];
	return difference;
}

/* Returns the offset of the row's group, in words. */
static inline __attribute__((always_inline)) size_t
find_row(Groups *groups, HashSlots table, const int64_t *const *words, int key_words, int row)
{
	uint64_t hash = hash_of_words(words, key_words, row);
	size_t stride = groups->stride;
	uint32_t slot;

	for (slot = first_slot(table, hash); !RARELY(table.slots[slot] == 0);
		 slot = next_slot(table, slot, hash))
	{
		size_t group = (table.slots[slot] - 1) * stride;

		if (!RARELY(key_difference(row_at(groups, 0) + group, words, key_words, row)))
			return group;
	}
	for (int w = 0; w < key_words; w++)
		groups->new_key[w] = words[w][row];
	return (add_row(groups, slot) - 1) * stride;
}

/*
 * A table that outgrows the cache has a small one in front of it.  That keeps the
 * oldest groups, since common keys turn up early.  Rows that miss it are looked up
 * in separate passes, so that their cache misses overlap.
 */
static inline __attribute__((always_inline)) void
find_in_large_table(Groups *groups, const int64_t *const *words, int key_words, int count,
					uint32_t *offsets)
{
	HashSlots table = groups->slots;
	const int64_t *rows = row_at(groups, 0);
	uint32_t *front = groups->front;
	uint8_t is_missed[BATCH_ROWS];
	uint32_t missed[BATCH_ROWS + LIST_SLACK];
	uint32_t slots[BATCH_ROWS];
	int misses;

	for (int row = 0; row < count; row++)
	{
		offsets[row] = front[(hash_of_words(words, key_words, row) * GOLDEN_RATIO) >> FRONT_SHIFT];
		is_missed[row] = key_difference(rows + offsets[row], words, key_words, row) != 0;
	}
	misses = vector_ops()->list_marked(is_missed, count, missed);
	for (int i = 0; i < misses; i++)
		__builtin_prefetch(
			&table.slots[slots[i] = first_slot(table, hash_of_words(words, key_words, missed[i]))]);
	for (int i = 0; i < misses; i++)
		__builtin_prefetch(row_at(groups, GREATER(table.slots[slots[i]], 1) - 1) + 1);
	for (int i = 0; i < misses; i++)
	{
		uint32_t *kept =
			&front[(hash_of_words(words, key_words, missed[i]) * GOLDEN_RATIO) >> FRONT_SHIFT];
		uint32_t found = offsets[missed[i]] = find_row(groups, table, words, key_words, missed[i]);

		if (RARELY(*kept - 1 >= found))
			*kept = found;
	}
}

/* Finds each row's group, as an offset in words, and counts the row. */
static inline __attribute__((always_inline)) void
find_rows(Groups *groups, const int64_t *const *words, int key_words, int count, uint32_t *offsets)
{
	HashSlots table = groups->slots;
	int64_t *counts;

	if (groups->rows.length <= CACHED_BYTES)
		for (int row = 0; row < count; row++)
			offsets[row] = find_row(groups, table, words, key_words, row);
	else
	{
		if (groups->front == NULL)
			groups->front = arena_zalloc(groups->arena, FRONT_BYTES);
		find_in_large_table(groups, words, key_words, count, offsets);
	}
	counts = row_at(groups, 0) + key_words;
	for (uint32_t row = 0, next = offsets[0]; row < (uint32_t) count; row++)
	{
		int64_t *counted = counts + next;

		next = offsets[row + 1];
		(*counted)++;
	}
}

/* Returns the group's row count, which its Stats follow. */
static int64_t *
add_run(Groups *groups, const int64_t *const *words, int row, int64_t length)
{
	size_t group = find_row(groups, groups->slots, words, groups->key_words, row);
	int64_t *counted = row_at(groups, 0) + group + groups->key_words;

	*counted += length;
	return counted;
}

static int
run_end(const int64_t *const *words, int key_words, int start, int until)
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
comes_in_runs(const int64_t *const *words, int key_words, int count)
{
	int sample = LESSER(count, RUN_SAMPLE);
	int row = 0;

	for (int changes = 0; changes < RUN_SAMPLE_CHANGES && row < sample; changes++)
		row = run_end(words, key_words, row, sample);
	return row == sample;
}

static void
add_in_runs(Groups *groups, const int64_t *const *words, Batch *batch)
{
	const Grouping *grouping = groups->grouping;
	uint32_t offsets[BATCH_ROWS];
	int ends[BATCH_ROWS];
	int runs = 0;

	for (int row = 0; row < batch->count; row = ends[runs++])
	{
		const int64_t *counted;

		ends[runs] = run_end(words, groups->key_words, row, batch->count);
		counted = add_run(groups, words, row, ends[runs] - row);
		offsets[runs] = counted - row_at(groups, 0);
	}
	for (int m = 0; m < grouping->measure_count; m++)
	{
		const int64_t *values = input_values(&groups->context, &grouping->measures[m], batch,
											 groups->scratch[groups->key_words]);

		for (int run = 0, row = 0; run < runs; row = ends[run++])
			batch->ops->add_values((Stats *) (row_at(groups, 0) + offsets[run] + 1) + m,
								   values + row, ends[run] - row);
	}
}

#define ROW_FINDER(name, key_words, ...)                                                           \
	static __attribute__((noinline)) void name(Groups *groups, const int64_t *const *words,        \
											   int count, uint32_t *offsets)                       \
	{                                                                                              \
		find_rows(groups, __VA_ARGS__, key_words, count, offsets);                                 \
	}

/* Copies of the pointers tell the compiler that no store changes them. */
ROW_FINDER(find_by_one_word, 1, (const int64_t *[]){words[0]})
ROW_FINDER(find_by_two_words, 2, (const int64_t *[]){words[0], words[1]})
ROW_FINDER(find_by_any_words, groups->key_words, words)

static void
find_and_count(Groups *groups, const int64_t *const *words, int count, uint32_t *offsets)
{
	offsets[count] = 0;
	if (groups->key_words == 1)
		find_by_one_word(groups, words, count, offsets);
	else if (groups->key_words == 2)
		find_by_two_words(groups, words, count, offsets);
	else
		find_by_any_words(groups, words, count, offsets);
}

static void
add_one_by_one(Groups *groups, const int64_t *const *words, Batch *batch)
{
	const Grouping *grouping = groups->grouping;
	uint32_t offsets[BATCH_ROOM];
	int count = batch->count;

	find_and_count(groups, words, count, offsets);
	for (int m = 0; m < grouping->measure_count; m++)
	{
		const int64_t *values = input_values(&groups->context, &grouping->measures[m], batch,
											 groups->scratch[groups->key_words]);

		batch->ops->scatter_values(row_at(groups, 0) + groups->key_words + 1 +
									   (size_t) m * STATS_WORDS,
								   offsets, values, count);
	}
}

static void
make_room(Groups *groups, size_t more_groups)
{
	size_t used = groups->rows.length + groups->long_texts.length + groups->text_bytes.length +
				  ((size_t) groups->slots.mask + groups->text_slots.mask) * sizeof(uint32_t);

	if (used > groups->memory)
		groups_flush(groups, NULL);
	reserve_slots(groups, &groups->slots, groups->count, more_groups, hash_of_row);
}

void
groups_add_batch(Groups *groups, Batch *batch)
{
	const Grouping *grouping = groups->grouping;
	const int64_t **words = groups->words;
	int w = 0;

	if (batch->count == 0)
		return;
	make_room(groups, batch->count);
	for (const Input *key = grouping->keys; key < grouping->keys + grouping->key_count; key++, w++)
	{
		Text scratch[BATCH_ROWS];

		if (!input_is_text(groups->context.schema, key))
		{
			words[w] = input_values(&groups->context, key, batch, groups->scratch[w]);
			continue;
		}
		texts_to_words(groups, input_texts(&groups->context, key, batch, scratch), batch->count,
					   groups->scratch[w], groups->scratch[w + 1]);
		words[w] = groups->scratch[w];
		w++;
		words[w] = groups->scratch[w];
	}
	if (comes_in_runs(words, w, batch->count))
		add_in_runs(groups, words, batch);
	else
		add_one_by_one(groups, words, batch);
}

static void
keys_to_words(Groups *groups, const FineGroup *group, int row)
{
	const Grouping *grouping = groups->grouping;

	for (int i = 0, w = 0; i < grouping->key_count; i++, w++)
	{
		groups->scratch[w][row] = group->keys[i].value;
		if (!input_is_text(groups->context.schema, &grouping->keys[i]))
			continue;
		texts_to_words(groups, &group->keys[i].text, 1, &groups->scratch[w][row],
					   &groups->scratch[w + 1][row]);
		w++;
	}
}

static void
merge_stats(const Groups *groups, int64_t *counted, const FineGroup *group)
{
	Stats *stats = (Stats *) (counted + 1);

	for (int m = 0; m < groups->grouping->measure_count; m++)
	{
		stats[m].count += group->stats[m].count;
		stats[m].sum = (int64_t) ((uint64_t) stats[m].sum + group->stats[m].sum);
		stats[m].min = LESSER(stats[m].min, group->stats[m].min);
		stats[m].max = GREATER(stats[m].max, group->stats[m].max);
	}
}

/* Text keys must be padded. */
void
groups_add_group(Groups *groups, const FineGroup *group)
{
	make_room(groups, 1);
	keys_to_words(groups, group, 0);
	merge_stats(groups, add_run(groups, (const int64_t *const *) groups->scratch, 0, group->rows),
				group);
}

/* The segment must be padded.  Its keys are looked up in batches, so that cache misses overlap. */
void
groups_add_segment(Groups *groups, Text segment)
{
	const Schema *schema = groups->context.schema;
	uint32_t offsets[BATCH_ROOM];
	FineGroup group;

	while (segment.length > 0)
	{
		int most = (int) LESSER(segment.length, MERGED_AT_ONCE);
		Text again = segment;
		int count = 0;

		make_room(groups, most);
		while (count < most && group_read(schema, groups->grouping, &segment, &group))
			keys_to_words(groups, &group, count++);
		find_and_count(groups, (const int64_t *const *) groups->scratch, count, offsets);
		for (int i = 0; i < count && group_read(schema, groups->grouping, &again, &group); i++)
		{
			int64_t *counted = row_at(groups, 0) + offsets[i] + groups->key_words;

			*counted += group.rows - 1;
			merge_stats(groups, counted, &group);
		}
	}
}

size_t
groups_count(const Groups *groups)
{
	return groups->count;
}

void
groups_get(Groups *groups, size_t index, FineGroup *group)
{
	const Grouping *grouping = groups->grouping;
	const int64_t *word = row_at(groups, index);

	for (int i = 0; i < grouping->key_count; i++, word++)
	{
		group->keys[i] = (Key){.value = *word};
		if (input_is_text(groups->context.schema, &grouping->keys[i]))
			group->keys[i].text = words_to_text(groups, word++, groups->short_texts[i]);
	}
	group->rows = *word;
	memcpy(group->stats, word + 1, grouping->measure_count * sizeof(Stats));
}

void
groups_partition(Groups *groups, int level)
{
	groups->level = level;
}

static int
partition_of(const Groups *groups, const FineGroup *group)
{
	uint64_t hash = groups->level;

	for (int i = 0; groups->level > 0 && i < groups->grouping->key_count; i++)
		hash = mix(hash, input_is_text(groups->context.schema, &groups->grouping->keys[i]) ?
							 (int64_t) text_hash(group->keys[i].text) :
							 group->keys[i].value);
	return (int) ((mix(mix(hash, groups->level), 0) >> 32) % PARTITIONS) * (groups->level > 0);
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
	FineGroup group;

	for (size_t index = 0; index < groups->count; index++)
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

/* The next use sizes the slots anew, so one large file does not slow the small ones after it. */
void
groups_clear(Groups *groups)
{
	groups->slots.mask = groups->text_slots.mask = 0;
	if (groups->front != NULL && groups->rows.length > CACHED_BYTES)
		memset(groups->front, 0, FRONT_BYTES);
	groups->count = groups->rows.length = groups->long_texts.length = groups->text_bytes.length = 0;
}
