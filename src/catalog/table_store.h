/*
 * table_store.h
 *		The table ncdc.file_index: an entry for each file that a refresh has read.
 *
 * It is read beside a listing, both in order of path, so it never supplies a
 * path, and takes no memory however many files there are.
 */
#ifndef NCDC_TABLE_STORE_H
#define NCDC_TABLE_STORE_H

#include "catalog/definition.h"
#include "index/prune.h"

#include "access/genam.h"

/* An entry's parts are numbered from 0, and its further segments from here. */
#define FIRST_SEGMENT (1 << 20)

typedef struct IndexCursor
{
	uint64 signature;
	Grouping grouping; /* of the stored groups */
	const Listing *listing;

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
extern IndexCursor *open_index(const Table *table, const Listing *listing);
extern IndexCursor *open_index_for(Oid source, const Definition *definition,
								   const Listing *listing);
extern void close_index(IndexCursor *index);

/* These move forward.  What they return holds until the next such call. */
extern Entry index_entry(IndexCursor *index, int file); /* without parts if there is none */
extern bool index_next_entry(IndexCursor *index, const char *before, Entry *entry);
extern bool index_next_segment(IndexCursor *index, Text *segment);

/* Writing. */
typedef struct IndexWriter IndexWriter;

extern IndexWriter *open_index_writer(Oid source);
extern void index_add(IndexWriter *writer, const char *path, int part, Text body);
extern void close_index_writer(IndexWriter *writer);
extern void index_remove(Oid source, const char *path); /* NULL for all */

#endif
