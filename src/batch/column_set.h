/*
 * column_set.h
 *		Some of a schema's columns, by id.
 */
#ifndef NCDC_COLUMN_SET_H
#define NCDC_COLUMN_SET_H

#include "batch/schema.h"

#define COLUMN_SET_WORDS (MAX_COLUMNS / 64)

typedef struct ColumnSet
{
	uint64_t words[COLUMN_SET_WORDS];
} ColumnSet;

static inline void
column_set_add(ColumnSet *set, int column)
{
	set->words[column / 64] |= UINT64_C(1) << column % 64;
}

static inline bool
column_set_has(ColumnSet set, int column)
{
	return (set.words[column / 64] >> column % 64 & 1) != 0;
}

static inline int
column_set_count(ColumnSet set)
{
	int count = 0;

	for (int i = 0; i < COLUMN_SET_WORDS; i++)
		count += __builtin_popcountll(set.words[i]);
	return count;
}

static inline ColumnSet
column_set_union(ColumnSet set, ColumnSet other)
{
	for (int i = 0; i < COLUMN_SET_WORDS; i++)
		set.words[i] |= other.words[i];
	return set;
}

/* The least column above the given one, which may be -1; or -1 if there is none. */
static inline int
column_set_next(ColumnSet set, int column)
{
	for (column++; column < MAX_COLUMNS; column = (column | 63) + 1)
		if (set.words[column / 64] >> column % 64 != 0)
			return column + __builtin_ctzll(set.words[column / 64] >> column % 64);
	return -1;
}

/* How many of the set's columns are not in the other. */
static inline int
column_set_outside(ColumnSet set, ColumnSet other)
{
	for (int i = 0; i < COLUMN_SET_WORDS; i++)
		set.words[i] &= ~other.words[i];
	return column_set_count(set);
}

#endif
