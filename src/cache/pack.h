/*
 * pack.h
 *		A pack: an immutable file of row groups, and its description.
 *
 * The file holds nothing but chunks and dictionaries.  The description lies in the
 * manifest.  Rows of many files share a row group, and segments say whose they are.
 */
#ifndef NCDC_PACK_H
#define NCDC_PACK_H

#include "batch/column_set.h"
#include "cache/chunk.h"
#include "engine/zone_map.h"
#include "input/listing.h"

#define PACK_ROWS (16 * GROUP_ROWS)
#define PACK_GROUPS 128
#define PACK_SUFFIX ".pack"

/* The dictionaries of a pack end it once they take this much memory together. */
#define PACK_DICTIONARY_BYTES ((size_t) 8 << 20)

#define NO_FILE (-1)

/* Rows that follow each other both in a file and in a row group. */
typedef struct RowSegment
{
	int32_t file; /* its place in a listing, or NO_FILE if the rows no longer count */
	int32_t rows;
	int64_t first; /* among the file's rows; until they are numbered, its block or member */
} RowSegment;

typedef struct RowGroup
{
	int32_t rows;
	int32_t first_segment;
	int32_t segment_count;
} RowGroup;

typedef struct PackDictionary
{
	PackRegion region;
	uint64_t count;
} PackDictionary;

/*
 * One piece of memory without pointers.  Each column has a slot, in order of id.  After
 * the dictionaries come each group's chunks, the segments, and the bounds of text chunks.
 */
typedef struct Pack
{
	uint64_t size; /* a multiple of 8 */
	uint64_t id;
	Stamp stamp;
	int32_t slot_count;
	int32_t group_count;
	int64_t segment_count;
	RowGroup groups[PACK_GROUPS];
	PackDictionary dictionaries[];
} Pack;

static inline ColumnChunk *
pack_chunks(const Pack *pack, int group)
{
	return (ColumnChunk *) &pack->dictionaries[pack->slot_count] +
		   (size_t) group * pack->slot_count;
}

static inline RowSegment *
pack_segments(const Pack *pack)
{
	return (RowSegment *) pack_chunks(pack, pack->group_count);
}

/* Over descriptions that lie one after another. */
#define EACH_PACK(pack, list)                                                                      \
	for (Pack * (pack) = (Pack *) (list).bytes;                                                    \
		 (const char *) (pack) < (list).bytes + (list).length;                                     \
		 (pack) = (Pack *) ((char *) (pack) + (pack)->size))

#define EACH_SEGMENT(segment, pack)                                                                \
	for (RowSegment * (segment) = pack_segments(pack), *end_ = (segment) + (pack)->segment_count;  \
		 (segment) < end_; (segment)++)

#define EACH_SEGMENT_OF_GROUP(segment, pack, group)                                                \
	for (RowSegment * (segment) = pack_segments(pack) + (group)->first_segment,                    \
					  *end_ = (segment) + (group)->segment_count;                                  \
		 (segment) < end_; (segment)++)

typedef struct PackRows
{
	int64_t live;
	int64_t masked;
} PackRows;

/* How many of its rows still count, and how many no longer do. */
extern PackRows pack_rows(const Pack *pack);

/* Gives each column's slot, or -1, and returns how many there are. */
extern int number_slots(ColumnSet columns, int *slots);

/* Whether so many bytes hold a description whose every offset and count is safe to use. */
extern bool pack_is_sound(const Pack *pack, size_t room, const Schema *schema, ColumnSet columns,
						  int file_count);

/* Its texts point into the description. */
extern ZoneMap chunk_zone_map(const Pack *pack, const ColumnChunk *chunk, bool is_text);

/* Writes into PATH_MAX bytes. */
extern const char *pack_path(const char *folder, uint64_t id, char *path);

/* Whether the file is there, and is the one that was written. */
extern bool pack_is_intact(const char *folder, const Pack *pack);

/* False unless all of the region is there and has its checksum. */
extern bool read_region(int descriptor, PackRegion region, void *bytes);

/* False, with errno set, unless all is written. */
extern bool write_fully(int descriptor, Text bytes);

/* A descriptor that is closed when its arena is reset; -1 stands for none. */
extern int *descriptor_create(Arena *arena);
extern void descriptor_close(void *descriptor);

#endif
