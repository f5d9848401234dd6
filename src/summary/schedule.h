/*
 * schedule.h
 *		Adding, changing and removing what the refreshes of a source keep.
 *
 * All but the first two run inside SPI_connect, and take LOCK_EDIT.
 */
#ifndef NCDC_SCHEDULE_H
#define NCDC_SCHEDULE_H

#include "catalog/own_tables.h"

/* Locks the source, and raises an error unless it is our table, the caller's, and lasting. */
extern void begin_change(Oid source, const char *command);

/* Raises an error unless the interval is NULL or one that a schedule can have. */
extern void require_valid_interval(NullableDatum every);

/* These make a periodic refresh due now.  "is_outdated" says that the last one no longer counts. */
extern void schedule_summary(const Schedule *schedule, Datum group_by, NullableDatum every,
							 bool is_outdated);
extern void schedule_cache(Oid source, NullableDatum columns, NullableDatum every);

/* Whichever of these two comes last removes the source's state and history too. */
extern void unschedule_summary(Oid source); /* and its index, but not the table */
extern void unschedule_cache(Oid source);

/* Both, for a source that is gone. */
extern void forget_schedule(Oid source);

#endif
