/*
 * refresh.h
 *		Bringing a summary and its index up to date, in steps.
 *
 * The background worker commits after each step, so that an interrupted refresh
 * keeps the files that it finished.  Only the last step touches the summary.
 */
#ifndef NCDC_REFRESH_H
#define NCDC_REFRESH_H

#include "summary/state.h"

typedef enum Outcome
{
	REFRESH_CONTINUES,
	REFRESH_DONE,
	REFRESH_GIVEN_UP /* the summary is gone, has been changed, or is being changed */
} Outcome;

/* Ends a step that must not wait, when another session waits for it.  It is no failure. */
#define ERRCODE_GAVE_WAY ERRCODE_OBJECT_IN_USE

typedef struct Refresh
{
	Oid source;
	bool waits;			   /* for locks; the worker must not, as their holder may wait for it */
	MemoryContext context; /* which outlives the transactions */
	int steps;
	bool is_periodic;

	FileScan *scan;
	uint64 signature;
	ByteBuffer stale; /* of StaleFile */
	int next_stale;
	RefreshCounts counts;
} Refresh;

extern void require_testable_bounds(const Table *table);

/* The caller holds LOCK_REFRESH, and is in a transaction. */
extern Outcome refresh_step(Refresh *refresh);

/* give_way.c: between these, reading raises ERRCODE_GAVE_WAY if a session waits for it. */
extern void start_giving_way(const Schedule *schedule);
extern void stop_giving_way(void);

#endif
