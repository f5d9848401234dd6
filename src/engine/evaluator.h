/*
 * evaluator.h
 *		Evaluating expressions and filters for all rows of a batch at once.
 *
 * A mask has a byte of 1 for each row that reaches an expression, or is NULL if
 * all do.  The other rows raise no error, and get some valid value.
 */
#ifndef NCDC_EVALUATOR_H
#define NCDC_EVALUATOR_H

#include "engine/filter.h"

/* One of the two, by the expression's kind. */
typedef struct Values
{
	const int64_t *values;
	const Text *texts; /* padded */
} Values;

/* A set of expressions, of which equal ones are evaluated once for a batch. */
typedef struct Evaluator
{
	Arena *arena;
	Batch *batch;
	uint64_t turn;
	struct Step *shared; /* a list */
} Evaluator;

/* An expression, with what evaluating it takes. */
typedef struct Step
{
	const VecExpr *expr;
	Evaluator *evaluator;
	struct Step **arguments;
	struct Step *next_shared;
	bool is_shared; /* then it is evaluated for all rows */
	uint64_t turn;	/* of its result */
	Values result;
	void *room;
	void *detail; /* a test, a zone, a call or text pairs */
} Step;

typedef struct Test Test;

/* It and its steps go with the arena. */
extern Evaluator *evaluator_create(Arena *arena);

/* Call it for each batch, and again when rows were dropped. */
static inline void
evaluator_start(Evaluator *evaluator, Batch *batch)
{
	evaluator->batch = batch;
	evaluator->turn++;
}

/* The expression must outlive the evaluator.  "is_masked" says that it will be given masks. */
extern Step *step_create(Evaluator *evaluator, const VecExpr *expr, bool is_masked);

/* The result holds until the evaluator starts again. */
extern Values step_evaluate(Step *step, const uint8_t *mask);

/* Its column, if it is one that the batch has as codes of texts; or else NULL. */
extern const Vector *step_dictionary(const Step *step);

/* selection.c: the same for a filter.  A row outside the mask gets 0 or 1. */
extern Test *test_create(Evaluator *evaluator, const Filter *filter, bool is_masked);
extern void test_evaluate(Test *test, const uint8_t *mask, uint8_t *matches);

/* Prepares a filter for filter_apply, in an evaluator of its own.  NULL gives NULL. */
extern Test *filter_prepare(Arena *arena, const Filter *filter);

/* Drops rows, one condition at a time, so that later ones decode less.  NULL drops none. */
extern void filter_apply(Test *test, Batch *batch);

/* arithmetic.c: any operation whose arguments are all evaluated, but a call. */
extern void compute(const Step *step, const Values *arguments, const uint8_t *mask, int count,
					int64_t *out);

/* text_pairs.c */
typedef struct TextPairs TextPairs;

/* For a step that compares two texts.  The result is 0 where they are equal, 1 or NULL. */
extern TextPairs *text_pairs_create(const Step *step);
extern void text_pairs_compare(TextPairs *pairs, const uint8_t *mask, int64_t *out);

/* calls.c */
typedef struct Call Call;

/* For a step whose arguments are made.  It writes values or texts, by the step's kind. */
extern Call *call_create(Step *step);
extern void call_evaluate(Call *call, const uint8_t *mask, void *out);

#endif
