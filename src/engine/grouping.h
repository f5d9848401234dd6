/*
 * grouping.h
 *		What an aggregate groups by and measures, and one group of its result.
 */
#ifndef NCDC_GROUPING_H
#define NCDC_GROUPING_H

#include "engine/filter.h"

#define MAX_KEYS 32
#define MAX_MEASURES 64
#define NO_COLUMN (-1)

typedef enum Transform
{
	AS_IS,
	FLOORED,		/* to a multiple of the width */
	LOCAL_SLICE,	/* the last instant with the same offset and the same local multiple */
	PRESENCE,		/* 1 unless it is NULL; with NO_COLUMN, 1 for every row */
	DECIMALS_SHOWN, /* once trailing zeros are trimmed */

	/* The value and its date in one number, whose maximum is the earliest such peak. */
	HIGHEST_WITH_DATE,
	LOWEST_WITH_DATE
} Transform;

/* That number is the value times twice this, plus this less the date; or plus 0 without one. */
#define PEAK_DATE_ORIGIN (1 << 23)

/* A key or a measure.  Rows that fail its filter yield NULL. */
typedef struct Input
{
	int column;
	Transform transform;
	int64_t width;
	int64_t filter; /* offset among the query's filters */
} Input;

/* No pointers: workers get a copy. */
typedef struct Grouping
{
	int key_count;
	int measure_count;
	Input keys[MAX_KEYS];
	Input measures[MAX_MEASURES];
} Grouping;

typedef struct Key
{
	int64_t value;
	Text text;
} Key;

typedef struct PartialGroup
{
	int64_t rows;
	Key keys[MAX_KEYS];
	Stats stats[MAX_MEASURES];
} PartialGroup;

/* What decoding an input needs besides the batch. */
typedef struct InputContext
{
	const Schema *schema;
	const char *filters;
	TimeZone *slice_zone;
} InputContext;

static inline Input
plain_input(int column)
{
	return (Input){column, AS_IS, 0, NO_FILTER};
}

static inline bool
input_is_text(const Schema *schema, const Input *input)
{
	return input->transform == AS_IS && column_is_text(schema->columns[input->column]);
}

extern int find_input(const Input *inputs, int count, Input input);		/* -1 if absent */
extern int add_input(Input *inputs, int *count, int room, Input input); /* -1 if full */

/* These return the batch's own array, or the scratch one. */
extern const int64_t *input_values(const InputContext *context, const Input *input, Batch *batch,
								   int64_t *scratch);
extern const Text *input_texts(const InputContext *context, const Input *input, Batch *batch,
							   Text *scratch);

/* Groups one after another make a "segment", as sent between processes and kept in the index. */
extern void group_write(const Schema *schema, const Grouping *grouping, const PartialGroup *group,
						ByteBuffer *segment);
extern bool group_read(const Schema *schema, const Grouping *grouping, Text *segment,
					   PartialGroup *group);

#endif
