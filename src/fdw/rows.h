/*
 * rows.h
 *		Filling tuples from a batch.
 */
#ifndef NCDC_ROWS_H
#define NCDC_ROWS_H

#include "fdw/datum.h"

#include "record/batch.h"

typedef struct Output
{
	int place; /* in the tuple */
	Converter converter;
	const int64_t *values;
	const Text *texts;
} Output;

typedef struct Rows
{
	int count;
	Output *outputs;
	Batch *batch;
	int next;
} Rows;

/* For a list of attribute numbers.  The tuple's other attributes are left alone. */
extern void rows_init(Rows *rows, const Table *table, List *numbers, ExprContext *context);
extern void rows_load(Rows *rows, Batch *batch);
extern bool rows_next(Rows *rows, Datum *values, bool *nulls);

extern List *all_attribute_numbers(const Table *table);

#endif
