/*
 * state.h
 *		How a summary's refreshes are going, and when the next is due.
 *
 * All of these run inside SPI_connect, under the summary's LOCK_EDIT.
 */
#ifndef NCDC_STATE_H
#define NCDC_STATE_H

#include "summary/publish.h"

typedef struct RefreshCounts
{
	int64 files_read;
	int64 files_unchanged;
	int64 files_removed;
	int64 rows_read;
} RefreshCounts;

/* Makes it due now, if it has a schedule.  "outdated" means that its rows no longer count. */
extern void record_request(Oid source, bool outdated);
extern void record_start(Oid source);
extern void record_success(Oid source, const RefreshCounts *counts, const Published *published,
						   uint64 signature);
extern void record_failure(Oid source, const char *error);

#endif
