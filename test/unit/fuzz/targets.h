/*
 * targets.h
 *		The fuzz targets, which between them reach every parser.
 */
#ifndef NCDC_TEST_TARGETS_H
#define NCDC_TEST_TARGETS_H

#include "../support/support.h"

typedef struct Target
{
	const char *name;
	void (*run)(Arena *arena, Text input);

	/* Makes an input from the random numbers. */
	void (*invent)(ByteBuffer *input);
} Target;

extern const Target files_target;
extern const Target vectors_target;
extern const Target values_target;
extern const Target cache_target;
extern const Target expressions_target;

#endif
