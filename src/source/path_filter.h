/*
 * path_filter.h
 *		What a filter's conditions on the column "file" say about a path.
 */
#ifndef NCDC_PATH_FILTER_H
#define NCDC_PATH_FILTER_H

#include "engine/filter.h"

typedef enum Wanted
{
	UNWANTED,
	WANTED_IF_ARCHIVE,
	WANTED
} Wanted;

/* The filter may be NULL.  Nothing is left in the arena. */
extern Wanted filter_judge_path(const Filter *filter, Arena *arena, const char *path);

#endif
