/*
 * time_bucket.h
 *		How coarsely the engine may group by a time, given the keys that use it.
 */
#ifndef NCDC_TIME_BUCKET_H
#define NCDC_TIME_BUCKET_H

#include "pg/compat.h"

#include "nodes/primnodes.h"

/* Every key is constant over a stretch of so many seconds, or over one of these. */
#define GRAIN_EXACT 0
#define GRAIN_HOUR 3600
#define GRAIN_DAY 86400
#define GRAIN_MONTH (2 * GRAIN_DAY)
#define GRAIN_YEAR (4 * GRAIN_DAY)

typedef struct Grain
{
	int seconds;
	const char *zone; /* NULL if none is involved; empty for the session's */
} Grain;

extern Grain find_grain(List *keys, const Var *column);

#endif
