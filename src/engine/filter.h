/*
 * filter.h
 *		Conditions on rows, as sets of values.
 *
 * NOT has been pushed down to the leaves, so SQL's "unknown" is just false.  A
 * filter is one piece of memory without pointers, so workers can share it.
 */
#ifndef NCDC_FILTER_H
#define NCDC_FILTER_H

#include "engine/expr.h"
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
	int column;			/* or NO_COLUMN, if a leaf tests an expression */
	int count;			/* of edges */
	bool starts_inside; /* for LIKE: negated */
	bool null_matches;
	int16_t unused;			/* equal filters have equal bytes */
	int64_t operand_offset; /* of that expression, or 0 */
} Filter;

#define NO_FILTER (-1) /* in place of an offset among filters */

static inline const Filter *
filter_at(const char *filters, int64_t offset)
{
	return offset != NO_FILTER ? (const Filter *) (filters + offset) : NULL;
}

static inline bool
filter_has_children(const Filter *filter)
{
	return filter->kind == FILTER_ALL_OF || filter->kind == FILTER_ANY_OF;
}

/* The first child follows the head, and the last one ends where its parent does. */
static inline const Filter *
filter_next(const Filter *filter)
{
	return (const Filter *) ((const char *) filter + filter->size);
}

static inline const int64_t *
filter_edges(const Filter *filter)
{
	return (const int64_t *) (filter + 1);
}

static inline const VecExpr *
filter_operand(const Filter *filter)
{
	return filter->operand_offset > 0 ?
			   (const VecExpr *) ((const char *) filter + filter->operand_offset) :
			   NULL;
}

/* Building.  A leaf's kind, column and flags come from the model. */
extern size_t filter_begin(ByteBuffer *out, FilterKind kind);
extern void filter_end(ByteBuffer *out, size_t begun);
extern void filter_add_values(ByteBuffer *out, const Filter *model, const int64_t *edges,
							  int count);
extern void filter_add_texts(ByteBuffer *out, const Filter *model, const Text *edges, int count);

/* Gives its expression to the leaf that was added last. */
extern void filter_set_operand(ByteBuffer *out, size_t begun, const VecExpr *operand);

/* Whether each of some values is in a leaf's set.  Texts must be padded. */
extern void filter_test_values(const Filter *filter, const int64_t *values, int count,
							   uint8_t *restrict matches);
extern void filter_test_texts(const Filter *filter, const Text *texts, int count, uint8_t *matches);

/* What its leaves read, expressions included, and whether one of those can raise an error. */
extern ColumnSet filter_columns(const Filter *filter);
extern bool filter_uses(const Filter *filter, int column);
extern bool filter_may_fail(const Filter *filter);

/* What rows within some zone maps, or without them any rows, can do; as bits. */
#define MAY_MATCH 1
#define MAY_FAIL 2

/* The zone maps are by column, and any or all of them may be NULL. */
extern int filter_judge(const Filter *filter, const ZoneMap *const *zone_maps);

/*
 * Whether the zone maps always settle it, together with each row's values as far as the
 * steps tell them: a column's is 0 if they are unknown, 1 if exact, or DAY_US for their day.
 */
extern bool filter_is_settled(const Filter *filter, const ZoneMap *const *zone_maps,
							  const int64_t *steps);

#endif
