/*
 * summarize.c
 *		ncdc.summarize, ncdc.refresh and ncdc.unsummarize.
 */
#include "summary/refresh.h"

#include "access/htup_details.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "funcapi.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "scheduler/scheduler.h"

#define LONGEST_SCHEDULE_US (INT64CONST(36525) * DAY_US)

static void
require_owner(Oid source, const char *command)
{
	PreventCommandDuringRecovery(command);
	PreventCommandIfReadOnly(command);
	require_our_table(source);
	if (!owns_relation(source, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_FOREIGN_TABLE, get_rel_name(source));
}

static void
report_no_summary(Oid source)
{
	require_our_table(source);
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("foreign table \"%s\" has no summary", get_rel_name(source)),
			errhint("ncdc.summarize makes one."));
}

static void
reject_argument(const char *message)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", message));
}

static Schedule
read_arguments(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(2) || PG_ARGISNULL(3) || PG_ARGISNULL(4) ||
		array_contains_nulls(PG_GETARG_ARRAYTYPE_P(4)))
		reject_argument("of the arguments of ncdc.summarize, only every may be null");
	if (PG_GETARG_INT32(2) <= 0 || PG_GETARG_INT32(3) <= 0)
		reject_argument("bucket_s and overflow_s must be greater than zero");
	if (!PG_ARGISNULL(1) &&
		(DatumGetBool(DirectFunctionCall2(interval_le, PG_GETARG_DATUM(1),
										  IntervalPGetDatum(&(Interval){0}))) ||
		 DatumGetBool(DirectFunctionCall2(interval_gt, PG_GETARG_DATUM(1),
										  IntervalPGetDatum(&(Interval){LONGEST_SCHEDULE_US})))))
		reject_argument("every must be greater than zero and at most 100 years, or null");
	return (Schedule){PG_GETARG_OID(0), InvalidOid, PG_GETARG_INT32(2), PG_GETARG_INT32(3),
					  text_array_to_list(PG_GETARG_DATUM(4))};
}

static bool
same_names(List *a, List *b)
{
	ListCell *left;
	ListCell *right;

	forboth(left, a, right, b)
		if (strcmp(lfirst(left), lfirst(right)) != 0)
			return false;
	return list_length(a) == list_length(b);
}

/* Returns whether the summary's rows, if it had any, no longer count. */
static bool
create_or_change(Schedule *schedule, const Definition *definition)
{
	Schedule old;
	bool exists;

	/* Altering the table comes after LOCK_EDIT, but everyone locks the table first. */
	if (load_schedule(schedule->source, &old) && !same_names(old.group_by, schedule->group_by))
		LockRelationOid(old.summary, AccessExclusiveLock);
	lock_summary(schedule->source, LOCK_EDIT, true);
	exists = load_current_schedule(schedule->source, &old);
	schedule->summary = exists ? old.summary : create_summary(schedule->source, definition);
	return !exists || regroup_summary(&old, definition) || old.bucket_s != schedule->bucket_s ||
		   old.overflow_s != schedule->overflow_s;
}

SQL_FUNCTION(ncdc_summarize);

Datum
ncdc_summarize(PG_FUNCTION_ARGS)
{
	Schedule schedule = read_arguments(fcinfo);
	Definition definition;
	const char *obstacle;
	Identity identity;
	Table *table;
	bool outdated;

	require_owner(schedule.source, "ncdc.summarize()");
	LockRelationOid(schedule.source, AccessShareLock);
	require_our_table(schedule.source);
	if (isAnyTempNamespace(get_rel_namespace(schedule.source)))
		reject_argument("a temporary table cannot have a summary");
	table = describe_table(schedule.source);
	require_testable_bounds(table);
	if ((obstacle = define_summary(table, &schedule, &definition)) != NULL)
		reject_argument(obstacle);

	SPI_connect();
	identity = become_role(GetUserId());
	outdated = create_or_change(&schedule, &definition);
	restore_identity(identity);
	catalog_sql(
		"INSERT INTO ncdc.schedules VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (source) DO UPDATE"
		"  SET (every, bucket_s, overflow_s, group_by) = ($3, $4, $5, $6)",
		ARGUMENTS(OID_ARGUMENT(schedule.source), OID_ARGUMENT(schedule.summary),
				  {INTERVALOID, PG_GETARG_DATUM(1), PG_ARGISNULL(1)}, {INT4OID, PG_GETARG_DATUM(2)},
				  {INT4OID, PG_GETARG_DATUM(3)}, {TEXTARRAYOID, PG_GETARG_DATUM(4)}));
	record_request(schedule.source, outdated);
	SPI_finish();

	if (!PG_ARGISNULL(1))
		call_worker_at_commit();
	if (!PG_ARGISNULL(1) && !launcher_is_preloaded())
		ereport(WARNING, errmsg("the schedule will stop at the next restart of the server"),
				errhint("Add ncdc_fdw to shared_preload_libraries."));
	PG_RETURN_OID(schedule.summary);
}

SQL_FUNCTION(ncdc_refresh);

Datum
ncdc_refresh(PG_FUNCTION_ARGS)
{
	Refresh refresh = {PG_GETARG_OID(0), true, (MemoryContext) arena_create(current_arena())};
	const RefreshCounts *counts = &refresh.counts;
	LOCKTAG editing = summary_lock_tag(refresh.source, LOCK_EDIT);
	TupleDesc descriptor;
	Outcome outcome;

	require_owner(refresh.source, "ncdc.refresh()");

	/*
	 * A transaction that is changing the summary may refresh it next, so it goes first.
	 * A worker that is refreshing gives way.
	 */
	LockRelationOid(refresh.source, AccessShareLock);
	lock_summary(refresh.source, LOCK_EDIT, true);
	LockRelease(&editing, ExclusiveLock, false);
	lock_summary(refresh.source, LOCK_REFRESH, true);
	while ((outcome = refresh_step(&refresh)) == REFRESH_CONTINUES)
		continue;
	if (outcome != REFRESH_DONE)
		report_no_summary(refresh.source);
	MemoryContextDelete(refresh.context);

	/* This ends a back-off, and without preloading takes up the schedules after a restart. */
	if (refresh.is_periodic)
		call_worker_at_commit();

	get_call_result_type(fcinfo, NULL, &descriptor);
	return HeapTupleGetDatum(heap_form_tuple(
		BlessTupleDesc(descriptor),
		(Datum[]){Int64GetDatum(counts->files_read), Int64GetDatum(counts->files_unchanged),
				  Int64GetDatum(counts->files_removed), Int64GetDatum(counts->rows_read)},
		(bool[4]){0}));
}

SQL_FUNCTION(ncdc_unsummarize);

Datum
ncdc_unsummarize(PG_FUNCTION_ARGS)
{
	Oid source = PG_GETARG_OID(0);
	Schedule schedule;

	require_owner(source, "ncdc.unsummarize()");
	if (!load_schedule(source, &schedule))
		report_no_summary(source);
	SPI_connect();
	if (get_rel_name(schedule.summary) != NULL)
		run_sql(psprintf("DROP TABLE %s", qualified_name(schedule.summary)), NULL);
	forget_summary(source);
	SPI_finish();
	PG_RETURN_VOID();
}
