/*
 * group_table.h
 *		Finding and counting groups by keys of 64-bit words.
 *
 * A group is a row of words: its keys, its row count, then its Stats.  It is known
 * by the offset of that count.  Keys come as an array for each of their words.
 */
#ifndef NCDC_GROUP_TABLE_H
#define NCDC_GROUP_TABLE_H

#include "engine/grouping.h"
#include "base/hash_slots.h"

#define STATS_WORDS ((int) (sizeof(Stats) / sizeof(int64_t)))
#define MAX_KEY_WORDS (2 * MAX_KEYS)

typedef const int64_t *const *KeyWords;

typedef struct GroupTable
{
	int key_words;
	int stride;
	size_t count;
	size_t expected; /* the count before the last clearing, which sizes the slots */
	ByteBuffer rows;
	HashSlots slots;
	int64_t new_key[MAX_KEY_WORDS];

	/* A cache of common groups, which counts their rows until it is dropped. */
	int64_t *front;
	bool all_were_new; /* in the last batch, so the front would be no help */
	int front_bits;	   /* 0 while there is none */
} GroupTable;

extern void group_table_init(GroupTable *table, Arena *arena, int key_words, int measure_count);
extern size_t group_table_bytes(const GroupTable *table);
extern void group_table_clear(GroupTable *table);

/* Must come before any search that could add so many groups. */
extern void group_table_reserve(GroupTable *table, size_t more);

/* These add the groups that are new.  The last one sets an offset past the rows too. */
extern uint32_t group_table_find_one(GroupTable *table, KeyWords keys, int row);
extern void group_table_find(GroupTable *table, KeyWords keys, int count, uint32_t *offsets);
extern void group_table_find_and_count(GroupTable *table, KeyWords keys, int count,
									   uint32_t *offsets);

/* A whole group, with its row count up to date. */
extern const int64_t *group_table_group(GroupTable *table, size_t index);

static inline int64_t *
group_table_words(const GroupTable *table)
{
	return (int64_t *) table->rows.bytes;
}

#endif
