/*
 * prune.h
 *		Deciding from index entries which files and blocks a query need not read.
 */
#ifndef NCDC_PRUNE_H
#define NCDC_PRUNE_H

#include "index/index_entry.h"

/* The parts of one file's entry. */
typedef struct Entry
{
	const EntryPart *parts;
	int count;
} Entry;

/* Where a query's key or measure is found in a stored group. */
typedef struct Borrowed
{
	int key;
	int measure;
} Borrowed;

typedef struct Pruner
{
	const Schema *schema;
	const Listing *listing;
	const Filter *filter;
	Counters *counters;
	WorkBuilder work;
	Duplicates duplicates;
	ZoneMaps zone_maps;
	ZoneMaps block_range;
	bool found_data;

	/* Set by pruner_offer_groups. */
	Groups *groups;
	const Grouping *wanted;
	const Grouping *stored;
	Borrowed keys[MAX_KEYS];
	Borrowed measures[MAX_MEASURES];
	bool needs_file; /* as a key, which only a file that is no archive can give */
	bool exact[MAX_COLUMNS];
	const ZoneMap *by_column[MAX_COLUMNS];
	ZoneMap key_zone_maps[MAX_KEYS];
	ZoneMap file_zone_map;
	Arena *file_arena;
} Pruner;

extern Pruner *pruner_create(Arena *arena, const Schema *schema, const Listing *listing,
							 const Filter *filter, Counters *counters);

/* Lets stored groups stand in for reading, if they have all that the query wants. */
extern void pruner_offer_groups(Pruner *pruner, Groups *groups, const Grouping *wanted,
								const Grouping *stored);

/* Whether the entry is proof of what the file, as listed, reads as. */
extern bool entry_is_current(Pruner *pruner, int file, Entry entry, uint64_t signature);

/*
 * Skips the file, adds it to the work, or takes its stored groups.  In the last
 * case it returns true, and the entry's further segments must follow.  The entry
 * is current, or has no parts.
 */
extern bool prune_file(Pruner *pruner, int file, Entry entry);
extern void pruner_add_segment(Pruner *pruner, Text segment);

extern Work *pruner_finish(Pruner *pruner);

#endif
