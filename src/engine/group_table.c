/*
 * group_table.c
 *		Finding and counting groups by keys of 64-bit words.
 *
 * A collision costs a mispredicted branch, and a large table cache misses.  So
 * rows first try the "front", a small table without probing or branches.  It keeps
 * the oldest groups, since common keys turn up early.
 */
#include "engine/group_table.h"

/* Up to here a table of single numbers has few collisions, and needs no front. */
#define CACHED_BYTES ((size_t) 512 * 1024)
#define MAX_FRONT_WORDS (1 << 18)
#define PREFETCH_ROWS 24
#define CACHE_LINE 64

/* An entry of the front.  An offset of 0 marks a free one. */
enum
{
	FRONT_OFFSET,
	FRONT_ROWS,
	FRONT_KEY
};

void
group_table_init(GroupTable *table, Arena *arena, int key_words, const int64_t *initial,
				 int state_words)
{
	*table = (GroupTable){key_words, key_words + 1 + state_words, initial, .rows.arena = arena};
	buffer_extend(&table->rows, 0);
}

size_t
group_table_bytes(const GroupTable *table)
{
	return table->rows.length + table->slots.mask * sizeof(uint32_t);
}

/* The next use starts at the size that this one needed, not at the largest ever. */
void
group_table_clear(GroupTable *table)
{
	table->expected = table->count;
	table->count = table->rows.length = table->slots.mask = table->front_bits = 0;
}

static inline uint64_t
add_to_hash(uint64_t hash, int64_t word)
{
	return hash_mix(hash, 0) ^ word;
}

static uint64_t
hash_of_group(const void *owner, size_t index)
{
	const GroupTable *table = owner;
	uint64_t hash = 0;

	for (int w = 0; w < table->key_words; w++)
		hash = add_to_hash(hash, group_table_words(table)[index * table->stride + w]);
	return hash;
}

static ALWAYS_INLINE uint64_t
hash_of_row(KeyWords keys, int key_words, int row)
{
	uint64_t hash = 0;

	for (int w = 0; w < key_words; w++)
		hash = add_to_hash(hash, keys[w][row]);
	return hash;
}

void
group_table_reserve(GroupTable *table, size_t more)
{
	reserve_slots(table->rows.arena, &table->slots, table->count,
				  table->count == 0 ? GREATER(more, table->expected) : more, hash_of_group, table);
}

static __attribute__((noinline)) size_t
add_group(GroupTable *table, uint32_t slot)
{
	int64_t *added = buffer_extend(&table->rows, table->stride * sizeof(int64_t));

	for (int w = 0; w < table->key_words; w++)
		added[w] = table->new_key[w];
	added[table->key_words] = 0;
	for (int w = table->key_words + 1; w < table->stride; w++)
		added[w] = table->initial[w - table->key_words - 1];
	table->slots.slots[slot] = ++table->count;
	return added - group_table_words(table);
}

static ALWAYS_INLINE int64_t
key_difference(const int64_t *key, KeyWords keys, int key_words, int row)
{
	int64_t difference = 0;

	for (int w = 0; w < key_words; w++)
		difference |= key[w] ^ keys[w][row];
	return difference;
}

/* The slots are a copy, which tells the compiler that no store changes them. */
static ALWAYS_INLINE uint32_t
find_group(GroupTable *table, HashSlots slots, KeyWords keys, int key_words, int row)
{
	uint64_t hash = hash_of_row(keys, key_words, row);
	size_t stride = table->stride;
	uint32_t slot;

	for (slot = first_slot(slots, hash); !RARELY(slots.slots[slot] == 0);
		 slot = next_slot(slots, slot, hash))
	{
		size_t group = (slots.slots[slot] - 1) * stride;

		if (!RARELY(key_difference(group_table_words(table) + group, keys, key_words, row)))
			return group + key_words;
	}
	for (int w = 0; w < key_words; w++)
		table->new_key[w] = keys[w][row];
	return add_group(table, slot) + key_words;
}

uint32_t
group_table_find_one(GroupTable *table, KeyWords keys, int row)
{
	return find_group(table, table->slots, keys, table->key_words, row);
}

/* For some rows, or without a list the first ones.  In passes, so that cache misses overlap. */
static ALWAYS_INLINE void
find_groups(GroupTable *table, KeyWords keys, int key_words, const uint32_t *rows, int count,
			uint32_t *offsets)
{
	HashSlots slots = table->slots;

	for (int i = 0; i < count; i++)
	{
		offsets[i] =
			first_slot(slots, hash_of_row(keys, key_words, rows != NULL ? (int) rows[i] : i));
		__builtin_prefetch(&slots.slots[offsets[i]]);
	}
	for (int i = 0; i < count; i++)
		__builtin_prefetch(group_table_words(table) +
						   (size_t) (GREATER(slots.slots[offsets[i]], 1) - 1) * table->stride + 1);
	for (int i = 0; i < count; i++)
		offsets[i] = find_group(table, slots, keys, key_words, rows != NULL ? (int) rows[i] : i);
}

void
group_table_find(GroupTable *table, KeyWords keys, int count, uint32_t *offsets)
{
	if (table->key_words == 2)
		find_groups(table, (const int64_t *[]){keys[0], keys[1]}, 2, NULL, count, offsets);
	else
		find_groups(table, keys, table->key_words, NULL, count, offsets);
}

void
group_table_settle(GroupTable *table)
{
	const int64_t *entry = table->front;

	for (int i = 0; table->front_bits > 0 && i < 1 << table->front_bits;
		 i++, entry += FRONT_KEY + table->key_words)
		group_table_words(table)[entry[FRONT_OFFSET]] += entry[FRONT_ROWS];
	table->front_bits = 0;
}

/* The front grows with the groups. */
static void
prepare_front(GroupTable *table)
{
	size_t entry_words = FRONT_KEY + table->key_words;
	int bits = GREATER(table->front_bits, 6);

	while (entry_words << bits <= MAX_FRONT_WORDS / 2 && (size_t) 1 << bits < 16 * table->count)
		bits++;
	if (bits == table->front_bits)
		return;
	group_table_settle(table);

	/* An entry that straddles two cache lines would miss twice. */
	table->front_room = arena_resize(table->rows.arena, table->front_room,
									 (entry_words << bits) * sizeof(int64_t) + CACHE_LINE);
	table->front = (int64_t *) (table->front_room + -(uintptr_t) table->front_room % CACHE_LINE);
	table->front_bits = bits;
	memset(table->front, 0, (entry_words << bits) * sizeof(int64_t));

	/* A free entry must have a key that belongs elsewhere, and zeros belong in the first. */
	table->front[FRONT_KEY + table->key_words - 1] = 1;
}

/* In 32 bits, which vectors can multiply. */
static ALWAYS_INLINE uint32_t
front_place(KeyWords keys, int key_words, int row, int bits)
{
	uint32_t hash = 0;

	for (int w = 0; w < key_words; w++)
		hash = (hash + (uint32_t) keys[w][row] + (uint32_t) (keys[w][row] >> 32) * 0x85ebca6bU) *
			   0x9e3779b1U;
	return (hash >> (32 - bits)) * (FRONT_KEY + key_words);
}

static ALWAYS_INLINE void
count_through_front(GroupTable *table, KeyWords keys, int key_words, int count, uint32_t *offsets)
{
	int64_t *front = table->front;
	int bits = table->front_bits;
	uint32_t places[BATCH_ROWS + PREFETCH_ROWS];
	uint8_t is_missed[BATCH_ROWS];
	uint32_t missed[BATCH_ROWS + LIST_SLACK];
	uint32_t found[BATCH_ROOM];
	int misses;

	for (int row = 0; row < count; row++)
		places[row] = front_place(keys, key_words, row, bits);
	memset(places + count, 0, PREFETCH_ROWS * sizeof(uint32_t));
	for (uint32_t row = 0, next = places[0]; row < (uint32_t) count; row++)
	{
		int64_t *entry = front + next;
		bool is_hit = key_difference(entry + FRONT_KEY, keys, key_words, (int) row) == 0;

		next = places[row + 1];
		__builtin_prefetch(front + places[row + PREFETCH_ROWS] + FRONT_KEY);
		offsets[row] = entry[FRONT_OFFSET];
		is_missed[row] = !is_hit;
		entry[FRONT_ROWS] += is_hit;
	}

	misses = list_marked(is_missed, count, missed);
	find_groups(table, keys, key_words, missed, misses, found);
	count_rows(group_table_words(table), found, misses);
	for (int i = 0; i < misses; i++)
	{
		int64_t *entry = front + places[missed[i]];

		offsets[missed[i]] = found[i];
		if (!RARELY((uint64_t) entry[FRONT_OFFSET] - 1 >= found[i]))
			continue;
		group_table_words(table)[entry[FRONT_OFFSET]] += entry[FRONT_ROWS];
		entry[FRONT_OFFSET] = found[i];
		entry[FRONT_ROWS] = 0;
		for (int w = 0; w < key_words; w++)
			entry[FRONT_KEY + w] = keys[w][missed[i]];
	}
}

static __attribute__((noinline)) void
count_numbers(GroupTable *table, const int64_t *numbers, int count, uint32_t *offsets)
{
	HashSlots slots = table->slots;

	for (int row = 0; row < count; row++)
		offsets[row] = find_group(table, slots, &numbers, 1, row);
	count_rows(group_table_words(table), offsets, count);
}

/* Copies of the pointers tell the compiler that no store changes them. */
static VECTORIZED void
count_by_two_words(GroupTable *table, KeyWords keys, int count, uint32_t *offsets)
{
	count_through_front(table, (const int64_t *[]){keys[0], keys[1]}, 2, count, offsets);
}

void
group_table_find_and_count(GroupTable *table, KeyWords keys, int count, uint32_t *offsets)
{
	size_t before = table->count;

	offsets[count] = 0;
	if (table->key_words == 1 && table->rows.length <= CACHED_BYTES)
	{
		count_numbers(table, keys[0], count, offsets);
		return;
	}
	if (table->all_were_new)
	{
		group_table_find(table, keys, count, offsets);
		count_rows(group_table_words(table), offsets, count);
	}
	else
	{
		prepare_front(table);
		if (table->key_words == 2)
			count_by_two_words(table, keys, count, offsets);
		else
			count_through_front(table, keys, table->key_words, count, offsets);
	}
	table->all_were_new = table->count - before == (size_t) count;
}
