/*
 * time_bucket.h
 *		How coarsely the engine may see a time, given the expressions that use it.
 */
#ifndef NCDC_TIME_BUCKET_H
#define NCDC_TIME_BUCKET_H

#include "translate/expressions.h"

/* Every use is constant over a span of so many seconds, or over one of these. */
#define GRAIN_EXACT 0
#define GRAIN_HOUR 3600
#define GRAIN_DAY 86400
#define GRAIN_MONTH (2 * GRAIN_DAY)
#define GRAIN_YEAR (4 * GRAIN_DAY)

typedef struct Grain
{
	int seconds;
	int period;		  /* in seconds, after which every use repeats; 0 if some never does */
	const char *zone; /* NULL if none is involved; empty for the session's */
} Grain;

/* "time" is any part of the uses, and may be of any type. */
extern Grain find_grain(Node *uses, Node *time);

/* For a plan.  An exact grain is NIL. */
extern List *grain_list(Grain grain);
extern Grain listed_grain(List *list);

/* A time that all uses of that grain take for the given one, and that has fewer values. */
extern const Translated *time_bucket(const Scope *scope, const Translated *time, Grain grain);

/* The table's own column for the day of a time in a zone; NULL if it has none. */
extern const Translated *own_date(const Scope *scope, const Translated *time, const char *zone);

extern bool is_extraction(Node *node);
extern int unit_seconds(Node *node); /* the grain of a unit of date_trunc or extract */
extern bool is_utc(const char *zone);

#endif
