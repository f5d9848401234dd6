/*
 * filter.h
 *		Conditions on rows, as sets of values.
 *
 * NOT has been pushed down to the leaves, so SQL's "unknown" is just false.  A
 * filter is one piece of memory without pointers, so workers can share it.
 */
#ifndef NCDC_FILTER_H
#define NCDC_FILTER_H

#include "engine/zone_map.h"

typedef enum FilterKind
{
	FILTER_ALL_OF, /* true without children */
	FILTER_ANY_OF, /* false without children */
	FILTER_VALUES,
	FILTER_TEXTS,
	FILTER_LIKE
} FilterKind;

/*
 * The head is followed by its children, its edges, or the offsets of its edges' text.
 *
 * A set is its sorted edges.  Going up from the lowest value, each edge is the
 * first value that is in the set if those before it are not, and the reverse.
 */
typedef struct Filter
{
	size_t size; /* with all that follows it */
	FilterKind kind;
	int column;
	int count;			/* of edges */
	bool starts_inside; /* for LIKE: negated */
	bool null_matches;
} Filter;

#define NO_FILTER (-1) /* in place of an offset among filters */

static inline const Filter *
filter_at(const char *filters, int64_t offset)
{
	return offset != NO_FILTER ? (const Filter *) (filters + offset) : NULL;
}

/* Building.  A leaf's kind, column and flags come from the model. */
extern size_t filter_begin(ByteBuffer *out, FilterKind kind);
extern void filter_end(ByteBuffer *out, size_t begun);
extern void filter_add_values(ByteBuffer *out, const Filter *model, const int64_t *edges,
							  int count);
extern void filter_add_texts(ByteBuffer *out, const Filter *model, const Text *edges, int count);

extern void filter_test(const Filter *filter, Batch *batch, uint8_t *matches);

/* Drops rows, one condition at a time, so that later ones decode less. */
extern void filter_apply(const Filter *filter, Batch *batch);

extern bool filter_uses(const Filter *filter, int column);

/* What rows within some zone maps, or without them any rows, can do; as bits. */
#define MAY_MATCH 1
#define MAY_FAIL 2

extern int filter_judge(const Filter *filter, const ZoneMap *const *zone_maps);

/* Whether the zone maps, together with exact values of the marked columns, always settle it. */
extern bool filter_is_settled(const Filter *filter, const ZoneMap *const *zone_maps,
							  const bool *exact);

#endif
