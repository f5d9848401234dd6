/*
 * selection.c
 *		Testing a batch's rows against a filter, on narrow codes where there are some.
 */
#include "engine/evaluator.h"

/* Other codes than a dictionary's get a table of answers up to this many. */
#define MAX_TESTED_CODES 8192

struct Test
{
	const Filter *filter;
	Evaluator *evaluator;
	Test *first_child;
	Test *next;
	Step *operand;	  /* NULL if a leaf tests a column */
	uint64_t serial;  /* of the codes that the answers are for */
	uint8_t *answers; /* by code */
};

Test *
test_create(Evaluator *evaluator, const Filter *filter, bool is_masked)
{
	Test *test = arena_alloc(evaluator->arena, sizeof(Test));
	Test **link = &test->first_child;

	*test = (Test){filter, evaluator};
	if (filter_operand(filter) != NULL)
		test->operand = step_create(evaluator, filter_operand(filter), is_masked);
	if (!filter_has_children(filter))
		return test;
	for (const Filter *child = filter + 1; child < filter_next(filter); child = filter_next(child))
	{
		*link = test_create(evaluator, child, is_masked || child > filter + 1);
		link = &(*link)->next;
	}
	return test;
}

static void
answer_codes(Test *test, const Coding *coding)
{
	test->answers = arena_resize(test->evaluator->arena, test->answers, coding->count);
	test->serial = coding->serial;
	for (uint32_t first = 0; first < coding->count; first += BATCH_ROWS)
	{
		int count = (int) LESSER(coding->count - first, BATCH_ROWS);
		int64_t values[BATCH_ROWS];

		if (coding->texts != NULL)
		{
			filter_test_texts(test->filter, coding->texts + first, count, test->answers + first);
			continue;
		}
		for (int i = 0; i < count; i++)
			values[i] = coding_value(coding, first + i);
		filter_test_values(test->filter, values, count, test->answers + first);
	}
}

/* The first code whose value is at least an edge. */
static uint32_t
code_at(const Coding *coding, int64_t edge)
{
	Wide code = ((Wide) edge - coding->low + coding->step - 1) / coding->step;

	return (uint32_t) LESSER(GREATER(code, 0), coding->count);
}

/* One range of values is one range of codes, which compare many at a time. */
static VECTORIZED void
test_code_range(const Filter *filter, const Vector *vector, int count, uint8_t *restrict matches)
{
	const Coding *coding = vector->coding;
	uint32_t first = filter->count > 0 ? code_at(coding, filter_edges(filter)[0]) : coding->count;
	uint32_t end = filter->count > 1 ? code_at(coding, filter_edges(filter)[1]) : coding->count;
	uint8_t flipped = filter->starts_inside;
	uint8_t if_null = filter->null_matches;

	if (first >= end)
		memset(matches, flipped, count);
	else
		WITH_CODES(vector, {
			Code low = first;
			Code width = end - 1 - first;

			for (int row = 0; row < count; row++)
				matches[row] = ((Code) (CODE(row) - low) <= width) ^ flipped;
		});
	if (coding->null_code != NO_CODE)
		WITH_CODES(vector, {
			Code null_code = coding->null_code;

			for (int row = 0; row < count; row++)
				matches[row] = CODE(row) == null_code ? if_null : matches[row];
		});
}

/* False if the column is better tested flat. */
static bool
test_codes(Test *test, const Vector *vector, int count, uint8_t *restrict matches)
{
	const Filter *filter = test->filter;
	const Coding *coding = vector->coding;
	const uint8_t *answers;

	/* A civil day has codes of values, and is tested as text. */
	if (coding == NULL || (filter->kind == FILTER_VALUES) != (coding->texts == NULL))
		return false;
	if (coding->texts == NULL && coding->values == NULL && filter->count <= 2)
	{
		test_code_range(filter, vector, count, matches);
		return true;
	}
	if (coding->texts == NULL && coding->values == NULL && coding->count > MAX_TESTED_CODES)
		return false;
	if (test->serial != coding->serial)
		answer_codes(test, coding);
	answers = test->answers;
	WITH_CODES(vector, for (int row = 0; row < count; row++) matches[row] = answers[CODE(row)]);
	return true;
}

static void
test_leaf(Test *test, const uint8_t *mask, uint8_t *matches)
{
	const Filter *filter = test->filter;
	Batch *batch = test->evaluator->batch;
	Values operand = {0};

	if (test->operand != NULL)
		operand = step_evaluate(test->operand, mask);
	else if (test_codes(test, batch_column(batch, filter->column), batch->count, matches))
		return;
	else if (filter->kind == FILTER_VALUES)
		operand.values = batch_values(batch, filter->column);
	else
		operand.texts = batch_texts(batch, filter->column);

	if (operand.values != NULL)
		filter_test_values(filter, operand.values, batch->count, matches);
	else
		filter_test_texts(filter, operand.texts, batch->count, matches);
}

/* The analyzer cannot tell that each level sees the same number of rows. */
/* NOLINTBEGIN(clang-analyzer-core.Undefined*,clang-analyzer-core.uninitialized.Assign) */

/* Each child sees only the rows that the earlier ones have left open. */
void
test_evaluate(Test *test, const uint8_t *mask, uint8_t *matches)
{
	int count = test->evaluator->batch->count;
	uint8_t needs_all = test->filter->kind == FILTER_ALL_OF;

	if (!filter_has_children(test->filter))
	{
		test_leaf(test, mask, matches);
		return;
	}
	memset(matches, needs_all, count);
	for (Test *child = test->first_child; child != NULL; child = child->next)
	{
		uint8_t open[BATCH_ROWS];
		uint8_t others[BATCH_ROWS];

		for (int row = 0; row < count; row++)
			open[row] = (matches[row] == needs_all) & (mask != NULL ? mask[row] : 1);
		test_evaluate(child, open, others);
		for (int row = 0; row < count; row++)
			matches[row] = needs_all ? matches[row] & others[row] : matches[row] | others[row];
	}
}

static bool
tests_only_columns(const Test *test)
{
	for (const Test *child = test->first_child; child != NULL; child = child->next)
		if (!tests_only_columns(child))
			return false;
	return test->operand == NULL;
}

/* Sets of a column's values go first: they cost least, and can neither fail nor leak a row. */
Test *
filter_prepare(Arena *arena, const Filter *filter)
{
	Test *test = filter != NULL ? test_create(evaluator_create(arena), filter, false) : NULL;
	Test *others = NULL;
	Test **ends[2] = {&others};

	if (test == NULL || filter->kind != FILTER_ALL_OF)
		return test;
	ends[1] = &test->first_child;
	for (Test *child = test->first_child; child != NULL; child = child->next)
	{
		Test ***end = &ends[tests_only_columns(child)];

		**end = child;
		*end = &child->next;
	}
	*ends[0] = NULL;
	*ends[1] = others;
	return test;
}

/* Whether a condition takes less time than dropping rows before it would. */
static bool
is_cheap(const Test *test, Batch *batch)
{
	return batch->ops->keep == NULL && test->filter->kind <= FILTER_TEXTS &&
		   !filter_has_children(test->filter) && test->operand == NULL;
}

void
filter_apply(Test *test, Batch *batch)
{
	uint8_t matches[BATCH_ROWS];
	uint8_t others[BATCH_ROWS];
	Test *next;

	if (test == NULL)
		return;
	next = test->filter->kind == FILTER_ALL_OF ? test->first_child : test;
	while (next != NULL && batch->count > 0)
	{
		int count = batch->count;

		evaluator_start(test->evaluator, batch);
		test_evaluate(next, NULL, matches);
		for (next = next->next; next != NULL && is_cheap(next, batch); next = next->next)
		{
			if (memchr(matches, 1, count) == NULL)
				break;
			test_evaluate(next, NULL, others);
			for (int row = 0; row < count; row++)
				matches[row] &= others[row];
		}
		batch_keep(batch, matches);
	}
}

/* NOLINTEND(clang-analyzer-core.Undefined*,clang-analyzer-core.uninitialized.Assign) */
