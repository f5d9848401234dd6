/*
 * zone_map.h
 *		The range of a column's values over some rows, which can prove that none match.
 */
#ifndef NCDC_ZONE_MAP_H
#define NCDC_ZONE_MAP_H

#include "batch/batch.h"

#define MAX_EXTENTS 12
#define MAX_EXTENT_TEXT 32

typedef struct Extent
{
	bool unknown; /* some value was unreadable, or too long to keep */
	bool has_null;
	bool has_value;
	int64_t low;
	int64_t high;
	Text low_text;
	Text high_text;
} Extent;

/* The extents of a format's indexed columns. */
typedef struct Extents
{
	int count;
	const Column *columns[MAX_EXTENTS];
	Extent each[MAX_EXTENTS];
	const Extent *by_column[MAX_COLUMNS]; /* NULL for the others */
	char texts[MAX_EXTENTS][2][MAX_EXTENT_TEXT];
} Extents;

extern void extents_init(Extents *extents, const Format *format);
extern void extents_clear(Extents *extents);
extern void extents_add_batch(Extents *extents, Batch *batch);
extern void extents_write(const Extents *extents, ByteBuffer *out);
extern void extents_add_written(Extents *extents, Text *input);

static inline Extent
extent_of(int64_t value, Text text, bool is_null)
{
	return (Extent){false, is_null, !is_null, value, value, text, text};
}

#endif
