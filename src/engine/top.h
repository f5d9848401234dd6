/*
 * top.h
 *		Dropping rows that cannot be among the first few of an ORDER BY.
 */
#ifndef NCDC_TOP_H
#define NCDC_TOP_H

#include "record/batch.h"

typedef struct Top
{
	int column;
	bool descending;
	bool nulls_first;
	bool keeps_ties; /* for later sort keys, or WITH TIES */
	int limit;
	int count;
	int64_t *ranks; /* the best so far, as a heap with the worst of them first */
} Top;

extern void top_apply(Top *top, Batch *batch);

#endif
