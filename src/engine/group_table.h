/*
 * group_table.h
 *		Finding and counting groups by keys of 64-bit words.
 *
 * A group is a row of words: its keys, its row count, then its state.  It is known
 * by the offset of that count.  Keys come as an array for each of their words.
 */
#ifndef NCDC_GROUP_TABLE_H
#define NCDC_GROUP_TABLE_H

#include "base/hash_slots.h"
#include "engine/key_table.h"

#define MAX_KEY_WORDS (2 * MAX_KEYS)

typedef const int64_t *const *KeyWords;

typedef struct GroupTable
{
	int key_words;
	int stride;
	const int64_t *initial; /* the state of a new group */
	size_t count;
	size_t expected; /* the count before the last clearing, which sizes the slots */
	ByteBuffer rows;
	HashSlots slots;
	int64_t new_key[MAX_KEY_WORDS];

	/* A cache of common groups, which counts their rows until it is dropped. */
	int64_t *front;
	char *front_room;
	bool all_were_new; /* in the last batch, so the front would be no help */
	int front_bits;	   /* 0 while there is none */
} GroupTable;

/* The initial state must outlive the table. */
extern void group_table_init(GroupTable *table, Arena *arena, int key_words, const int64_t *initial,
							 int state_words);
extern size_t group_table_bytes(const GroupTable *table);
extern void group_table_clear(GroupTable *table);

/* Must come before any search that could add so many groups. */
extern void group_table_reserve(GroupTable *table, size_t more);

/* These add the groups that are new.  The last one sets an offset past the rows too. */
extern uint32_t group_table_find_one(GroupTable *table, KeyWords keys, int row);
extern void group_table_find(GroupTable *table, KeyWords keys, int count, uint32_t *offsets);
extern void group_table_find_and_count(GroupTable *table, KeyWords keys, int count,
									   uint32_t *offsets);

/* Brings all row counts up to date. */
extern void group_table_settle(GroupTable *table);

/* Adds one at each offset, and sets an offset past the last. */
static ALWAYS_INLINE void
count_rows(int64_t *words, uint32_t *offsets, int count)
{
	offsets[count] = 0;
	for (uint32_t row = 0, next = offsets[0]; row < (uint32_t) count; row++)
	{
		int64_t *counted = words + next;

		next = offsets[row + 1];
		(*counted)++;
	}
}

static inline int64_t *
group_table_words(const GroupTable *table)
{
	return (int64_t *) table->rows.bytes;
}

#endif
