/*
 * batch.h
 *		A run of records, whose columns are decoded when first asked for.
 */
#ifndef NCDC_BATCH_H
#define NCDC_BATCH_H

#include "base/buffer.h"
#include "base/problem.h"
#include "text/line.h"

#define BATCH_ROWS MAX_VECTOR_ROWS
#define BATCH_ROOM (BATCH_ROWS + VECTOR_LANES)

/* A source, resolved for the current file. */
typedef struct Place
{
	const FieldLocation *source; /* NULL if the file lacks it */
	int cell;					 /* -1 for the whole record */
} Place;

struct Vector
{
	const Column *column;
	const Field *field; /* NULL if the file's layout has none */
	Place value;
	Place flag;
	Place origin;
	int64_t *values;
	Text *texts; /* padded, and valid in the database's encoding */
	bool has_values;
	bool has_texts;
};

struct Batch
{
	int count;
	Span records[BATCH_ROOM];
	uint32_t slots[BATCH_ROOM];
	bool is_regular; /* its records are neighbours with equally many cells */
	int cells_found;
	int cells_found_before; /* in the last such batch */
	uint32_t *separators;	/* of a regular batch, once enough of its cells are wanted */
	bool has_separators;

	const Schema *schema;
	const Layout *layout;
	const Frame *frame;
	const SimdOps *ops;
	struct Records *owner;
	const char *path;

	Arena *arena;
	Arena *row_arena; /* see batch_arena */
	bool row_arena_used;
	bool quiet; /* problems are only counted */
	int quiet_problems;

	Vector vectors[MAX_COLUMNS];
	Vector *decoded[MAX_COLUMNS];
	int decoded_count;
};

extern const int64_t *batch_values(Batch *batch, int column);
extern const Text *batch_texts(Batch *batch, int column);

/*
 * Between these calls an unreadable value is NULL and goes unreported.  The
 * second returns false if there was one, and forgets what was decoded, so that a
 * query which does use the column meets the problem again.
 */
typedef struct QuietMark
{
	int decoded_count;
	int quiet_problems;
	bool quiet;
} QuietMark;

extern QuietMark batch_begin_quiet(Batch *batch);
extern bool batch_end_quiet(Batch *batch, QuietMark mark);

/* Keeps the rows whose byte is 1. */
extern void batch_keep(Batch *batch, const uint8_t *kept);
extern void batch_clear(Batch *batch);

/* For decoders. */
extern Vector *batch_vector(Batch *batch, int column); /* that a decoder fills on the side */
extern void batch_cells(Batch *batch, Place place, Span *cells);
extern Text batch_cell(const Batch *batch, Place place, int row); /* a whole one, of a CSV row */
extern Arena *batch_arena(Batch *batch);						  /* lasts as long as the rows */
extern char *batch_alloc(Batch *batch, size_t size);
extern void batch_reject(Batch *batch, int row, const Vector *vector, ProblemKind kind, Text data,
						 const char *cause, const char *hint);

static inline Text
batch_text(const Batch *batch, Span span)
{
	return (Text){batch->frame->text + span.start, span.end - span.start};
}

#endif
