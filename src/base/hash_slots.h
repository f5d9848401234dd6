/*
 * hash_slots.h
 *		The slots of a hash table with open addressing, whose entries are numbered elsewhere.
 */
#ifndef NCDC_HASH_SLOTS_H
#define NCDC_HASH_SLOTS_H

#include "base/buffer.h"

/* Up to this size a table stays sparse, since a second probe costs a mispredicted branch. */
#define SPARSE_SLOTS (1 << 18)

/* A slot has an entry's number plus one, or 0. */
typedef struct HashSlots
{
	uint32_t *slots;
	uint32_t mask; /* 0 until there is room; the next reservation sizes it anew */
} HashSlots;

static inline uint64_t
hash_mix(uint64_t hash, int64_t word)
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

static inline void
reserve_slots(Arena *arena, HashSlots *table, size_t entries, size_t more,
			  uint64_t (*hash_of)(const void *owner, size_t entry), const void *owner)
{
	size_t wanted = GREATER(LESSER(8 * entries, SPARSE_SLOTS), 2 * (entries + more));
	size_t size = 64;

	if (table->mask > 0 && (size_t) table->mask + 1 >= wanted)
		return;
	while (size < wanted)
		size *= 2;
	table->slots = arena_resize(arena, table->slots, size * sizeof(uint32_t));
	table->mask = size - 1;
	memset(table->slots, 0, size * sizeof(uint32_t));
	for (size_t entry = 0; entry < entries; entry++)
	{
		uint64_t hash = hash_of(owner, entry);
		uint32_t slot = first_slot(*table, hash);

		while (table->slots[slot] != 0)
			slot = next_slot(*table, slot, hash);
		table->slots[slot] = entry + 1;
	}
}

#endif
