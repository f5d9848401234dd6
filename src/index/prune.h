/*
 * prune.h
 *		Deciding from index entries which files and blocks a query need not read.
 */
#ifndef NCDC_PRUNE_H
#define NCDC_PRUNE_H

#include "index/index_entry.h"

/* The pieces of one file's entry. */
typedef struct Entry
{
	const Piece *pieces;
	int count;
} Entry;

/* Where a query's key or measure is found in a stored group. */
typedef struct Borrowed
{
	int key;
	int measure;
} Borrowed;

typedef struct Triage
{
	const Schema *schema;
	const Listing *listing;
	const Filter *filter;
	Tally *tally;
	WorkBuilder work;
	Duplicates duplicates;
	Extents extents;
	Extents stretch;
	bool found_data;

	/* Set by triage_offer_groups. */
	Groups *groups;
	const Grouping *wanted;
	const Grouping *stored;
	Borrowed keys[MAX_KEYS];
	Borrowed measures[MAX_MEASURES];
	bool needs_file; /* as a key, which only a file that is no archive can give */
	bool exact[MAX_COLUMNS];
	const Extent *by_column[MAX_COLUMNS];
	Extent key_extents[MAX_KEYS];
	Extent file_extent;
	Arena *file_arena;
} Triage;

extern Triage *triage_create(Arena *arena, const Schema *schema, const Listing *listing,
							 const Filter *filter, Tally *tally);

/* Lets stored groups stand in for reading, if they have all that the query wants. */
extern void triage_offer_groups(Triage *triage, Groups *groups, const Grouping *wanted,
								const Grouping *stored);

/* Whether the entry is proof of what the file, as listed, reads as. */
extern bool entry_is_current(Triage *triage, int file, Entry entry, uint64_t signature);

/*
 * Skips the file, adds it to the work, or takes its stored groups.  In the last
 * case it returns true, and the entry's further segments must follow.  The entry
 * is current, or has no pieces.
 */
extern bool triage_file(Triage *triage, int file, Entry entry);
extern void triage_segment(Triage *triage, Text segment);

extern Work *triage_finish(Triage *triage);

#endif
