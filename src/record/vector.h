/*
 * vector.h
 *		The innermost loops, in the fastest form that the processor runs.
 */
#ifndef NCDC_VECTOR_H
#define NCDC_VECTOR_H

#include "base/text.h"

/* A record or a cell, as offsets into a frame's text. */
typedef struct Span
{
	uint32_t start;
	uint32_t end;
} Span;

typedef enum Framing
{
	FRAME_LINES,
	FRAME_SEPARATED, /* lines of cells between separators, which may be quoted */
	FRAME_SPACED,	 /* lines of cells; each but the first starts with its run of blanks */
	FRAME_WORDS
} Framing;

typedef struct Dialect
{
	Framing framing;
	char separator;
	bool quotes;
} Dialect;

/* Text with its records found.  Blank lines yield none. */
typedef struct Frame
{
	const char *text;
	Dialect dialect;
	size_t length; /* framed so far */
	Span *records;
	int count;
	uint64_t *separators; /* a bit for each byte */
	uint32_t *ranks;	  /* separators before each word of that bitmap */
	int64_t lines;
	bool complete;	 /* the last record's end was seen */
	bool in_quote;	 /* if not, whether a quote is to blame */
	bool multi_line; /* some record has a quoted line break */
} Frame;

/* Every value but text is a 64-bit integer, and this one is NULL. */
#define NULL_VALUE INT64_MIN

/* Of the values that are not NULL.  The sum wraps, and is used only where it cannot. */
typedef struct Stats
{
	int64_t count;
	int64_t sum;
	int64_t min;
	int64_t max;
} Stats;

#define NO_STATS ((Stats){0, 0, INT64_MAX, INT64_MIN})

/* What a fast parser leaves to the careful one. */
#define NOT_PARSED (INT64_MIN + 1)

/* Arrays may be read and written up to the next multiple of this. */
#define VECTOR_LANES 4

typedef struct VectorOps
{
	/* Frames records until one ends at or after stop - 1.  text[-1] must be readable. */
	void (*frame)(Frame *frame, Text text, size_t stop);
	void (*count_cells)(const Frame *frame, const Span *records, int count, uint32_t *cells);
	/* Without its quotes.  Each record must have the cell. */
	void (*find_cells)(const Frame *frame, const Span *records, int count, int index, Span *cells);

	/* These return whether they left any value NOT_PARSED. */
	bool (*parse_decimals)(const char *text, const Span *cells, int count, int scale,
						   int64_t *values);
	/* From words that hold YYYYMMDD to civil days, in place. */
	bool (*parse_days)(int64_t *values, int count);

	void (*add_values)(Stats *stats, const int64_t *values, int count);
} VectorOps;

extern bool use_vector_instructions;
extern const VectorOps *vector_ops(void);

extern const VectorOps *avx2_ops(void); /* NULL where it would not run */

#endif
