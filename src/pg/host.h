/*
 * host.h
 *		PostgreSQL's side of base/host.h, and its time zones as the reading layers want them.
 */
#ifndef NCDC_FDW_HOST_H
#define NCDC_FDW_HOST_H

#include "pg/compat.h"

#include "pgtime.h"

#include "base/buffer.h"
#include "base/calendar.h"

static inline Arena *
current_arena(void)
{
	return (Arena *) CurrentMemoryContext;
}

#define POLL_MS 100

/* Sleeps until the latch is set or the time is up, and then checks for interrupts. */
extern void wait_briefly(int64 milliseconds);

/* A text or bytea datum; 0 for NULL_TEXT. */
extern Datum varlena_of(Text bytes);

/* A string that is valid in the database's encoding, with \xNN for bytes that are not. */
extern char *printable(Text bytes);

/* time_zones.c: kept for the life of the process. */
extern TimeZone *time_zone_of(pg_tz *zone);

#endif
