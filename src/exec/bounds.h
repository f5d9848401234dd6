/*
 * bounds.h
 *		Having PostgreSQL test a batch against a partition's bounds.
 *
 * Bounds may run a user's functions, so this is not for workers of our own.
 */
#ifndef NCDC_BOUNDS_H
#define NCDC_BOUNDS_H

#include "exec/rows.h"

typedef struct BoundsTest BoundsTest;

/* The attribute numbers that the conditions use, in order. */
extern List *attributes_of_bounds(List *conditions);

/* For some of the table's bounds.  It lives in the current memory context. */
extern BoundsTest *bounds_test_create(const Table *table, List *conditions);

/* Sets each row's byte to 1 if it is within them, and else to 0. */
extern void bounds_test_rows(BoundsTest *test, Batch *batch, uint8_t *within);

#endif
