/*
 * table_store.h
 *		The table ncdc.file_index: an entry for each file that a refresh has read.
 *
 * It is read beside a listing, both in order of path, so it never supplies a
 * path, and takes no memory however many files there are.  All of these use the
 * active snapshot.
 */
#ifndef NCDC_TABLE_STORE_H
#define NCDC_TABLE_STORE_H

#include "catalog/definition.h"
#include "index/prune.h"

#include "access/genam.h"

/* An entry's parts are numbered from 0, and its further groups and days from these. */
#define FIRST_SEGMENT (1 << 20)
#define FIRST_DAYS (1 << 30)

typedef struct IndexCursor
{
	IndexStore store;
	uint64 signature;
	Grouping grouping; /* these three are the definition's */
	Rollups rollups;
	bool has_added_keys;

	Relation table;
	Relation key;
	SysScanDesc scan;
	HeapTuple row; /* NULL at the end */
	Text path;	   /* the row's */
	ByteBuffer path_room;
	int part;

	Text entry_path;
	Arena *entry_arena;
	ByteBuffer parts;
	ByteBuffer segment;
} IndexCursor;

/* For a query: NULL if the table has no index that it may use. */
extern IndexCursor *open_index(const Table *table);
extern IndexCursor *open_index_for(Oid source, const Definition *definition);

/* Releases the locks too, so a transaction that has run a query does not hold up REINDEX. */
extern void close_index(IndexCursor *index);

/* These only move forward.  What they return holds until the next such call. */

/* The path's entry, current or not; it has no parts if there is none. */
extern Entry index_entry(IndexCursor *index, const char *path);

/* The next entry, if its path sorts before the given one, which may be NULL for any. */
extern bool index_next_entry(IndexCursor *index, const char *before, Entry *entry);

/* The last entry's next segment of groups, padded. */
extern bool index_next_segment(IndexCursor *index, Text *segment);

/* After those: its next records of days that were too many for a part, padded. */
extern bool index_next_days(IndexCursor *index, Text *records);

/* Writing needs the source's LOCK_EDIT.  Closing makes the rows visible to the next command. */
typedef struct IndexWriter IndexWriter;

extern IndexWriter *open_index_writer(Oid source);
extern void index_add(IndexWriter *writer, const char *path, int part, Text body);
extern void close_index_writer(IndexWriter *writer);
extern void index_remove(Oid source, const char *path); /* NULL for all */

#endif
