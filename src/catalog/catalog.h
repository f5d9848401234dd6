/*
 * catalog.h
 *		The extension's own tables, and the locks that guard a summary.
 */
#ifndef NCDC_CATALOG_H
#define NCDC_CATALOG_H

#include "pg/sql.h"

#include "storage/lock.h"

/* The columns of ncdc.schedules. */
enum
{
	SCHEDULE_SOURCE,
	SCHEDULE_SUMMARY,
	SCHEDULE_EVERY,
	SCHEDULE_BUCKET,
	SCHEDULE_OVERFLOW,
	SCHEDULE_GROUP_BY,
	SCHEDULE_COLUMNS
};

typedef struct Schedule
{
	Oid source;
	Oid summary;
	int bucket_s;
	int overflow_s;
	List *group_by; /* of C strings */
	bool is_periodic;
} Schedule;

typedef enum SummaryLock
{
	LOCK_REFRESH, /* for a whole refresh */
	LOCK_EDIT,	  /* for a transaction that changes the summary's settings, state or index */
	LOCK_RESTORE  /* by a session that is restoring a dump */
} SummaryLock;

extern Oid catalog_table(const char *name); /* InvalidOid without the extension */

extern List *catalog_tables(void);

/* Locks them all, and holds none while it waits: DROP EXTENSION takes them in any order. */
extern void lock_catalog(void);

/* Reads the source's row of such a table without SQL; false if it has none. */
extern bool read_catalog_row(const char *name, Oid source, Datum *values, bool *nulls);
extern bool load_schedule(Oid source, Schedule *schedule);
extern bool load_current_schedule(Oid source, Schedule *schedule); /* under a new snapshot */
extern List *text_array_to_list(Datum array);

/* run_sql as the extension's owner. */
extern uint64 catalog_sql(const char *sql, const Argument *arguments);

#define OID_ARGUMENT(id)                                                                           \
	{                                                                                              \
		OIDOID, ObjectIdGetDatum(id)                                                               \
	}

extern LOCKTAG summary_lock_tag(Oid source, SummaryLock lock);

/* Until the transaction ends.  Returns false only if it must not wait. */
extern bool lock_summary(Oid source, SummaryLock lock, bool waits);

/* Makes the summary go when its source does.  pg_upgrade does not carry this over. */
extern void tie_to_source(Oid summary, Oid source);

extern void forget_summary(Oid source);

#endif
