/*
 * choice.h
 *		Which of a mirror's objects a query needs, judged by their names.
 */
#ifndef NCDC_CHOICE_H
#define NCDC_CHOICE_H

#include "remote/inventory.h"

#include "source/path_filter.h"

/* All zeros means every object. */
typedef struct ObjectChoice
{
	const Filter *filter;
	int sample; /* if not 0, about so many, evenly spread */
} ObjectChoice;

/* A flag for each object.  With one come those that decide whether it is a duplicate. */
extern bool *choose_objects(const Inventory *inventory, const ObjectChoice *choice);

#endif
