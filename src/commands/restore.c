/*
 * restore.c
 *		Schedules that come from elsewhere: a dump, a publisher, or an older version.
 */
#include "commands/restore.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "commands/extension.h"
#include "commands/trigger.h"
#include "replication/logicalworker.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "scheduler/scheduler.h"
#include "summary/state.h"
#include "summary/summary_table.h"

static TriggerData *
trigger_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "not called as a trigger");
	return (TriggerData *) fcinfo->context;
}

static HeapTuple
written_row(const TriggerData *trigger)
{
	return TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple :
														trigger->tg_trigtuple;
}

/* A column of a schedule that names a table.  It is InvalidOid for NULL, or an unknown name. */
static Oid
table_in(const TriggerData *trigger, int column, bool *is_null)
{
	Datum table = heap_getattr(written_row(trigger), column + 1,
							   RelationGetDescr(trigger->tg_relation), is_null);

	return *is_null ? InvalidOid : DatumGetObjectId(table);
}

/* The schedule without what this database lacks; NULL if that leaves nothing. */
static HeapTuple
without_unknown_tables(const TriggerData *trigger)
{
	TupleDesc descriptor = RelationGetDescr(trigger->tg_relation);
	HeapTuple row = written_row(trigger);
	bool is_null;

	if (!OidIsValid(table_in(trigger, SCHEDULE_SOURCE, &is_null)))
		return NULL;
	if (OidIsValid(table_in(trigger, SCHEDULE_SUMMARY, &is_null)) || is_null)
		return row;
	if (!DatumGetBool(heap_getattr(row, SCHEDULE_IS_CACHED + 1, descriptor, &is_null)))
		return NULL;
	return heap_modify_tuple_by_cols(row, descriptor, 2,
									 (int[]){SCHEDULE_SUMMARY + 1, SCHEDULE_EVERY + 1},
									 (Datum[]){0, 0}, (bool[]){true, true});
}

SQL_FUNCTION(ncdc_filter_write);

/*
 * Before each write to the extension's tables.  What a subscription brings is dropped:
 * it is about the publisher's files and identifiers, and would start a second writer.
 */
Datum
ncdc_filter_write(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = trigger_of(fcinfo);

	if (IsLogicalWorker())
		return PointerGetDatum(NULL);
	if (TRIGGER_FIRED_FOR_STATEMENT(trigger->tg_event))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("only a refresh can change the index, since queries take it as proof"),
				errhint("ncdc.unsummarize removes a table's entries."));
	if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event) &&
		RelationGetRelid(trigger->tg_relation) == catalog_table("schedules"))
		return PointerGetDatum(without_unknown_tables(trigger));
	return PointerGetDatum(written_row(trigger));
}

static void
take_up_schedule(Oid source, Oid summary)
{
	LOCKTAG editing = source_lock_tag(source, LOCK_EDIT);
	LOCKTAG restoring = source_lock_tag(source, LOCK_RESTORE);

	if (OidIsValid(summary))
		tie_to_source(summary, source);

	/*
	 * Only our own functions hold LOCK_EDIT here, so this is a restore.  It may not
	 * have loaded the summary's rows yet, and they would double a refresh's.
	 */
	if (!lock_is_held(&editing, ExclusiveLock))
	{
		(void) LockAcquire(&restoring, ShareLock, true, false);
		call_worker_at_commit();
	}
}

SQL_FUNCTION(ncdc_schedule_added);

Datum
ncdc_schedule_added(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = trigger_of(fcinfo);
	bool is_null;
	Oid source;
	Oid summary;

	if (RelationGetRelid(trigger->tg_relation) != catalog_table("schedules"))
		elog(ERROR, "not called as the trigger of ncdc.schedules");
	source = table_in(trigger, SCHEDULE_SOURCE, &is_null);
	summary = table_in(trigger, SCHEDULE_SUMMARY, &is_null);

	/* pg_write_all_data reaches this table, and must not get to claim others' tables by it. */
	if (!owns_relation(source, GetUserId()) || (!is_null && !owns_relation(summary, GetUserId())))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of a schedule's source and of its summary"));
	SPI_connect();
	take_up_schedule(source, summary);
	SPI_finish();
	return PointerGetDatum(NULL);
}

void
follow_enabled_triggers(void)
{
	ListCell *cell;

	/* ENABLE TRIGGER ALL forgets that they were to fire always. */
	if (catalog_sql("SELECT FROM pg_trigger WHERE tgrelid = 'ncdc.schedules'::regclass"
					"  AND tgname = 'schedule_added' AND tgenabled = 'O'",
					NULL) == 0)
		return;
	catalog_sql("ALTER TABLE ncdc.schedules"
				"  ENABLE ALWAYS TRIGGER schedule_added, ENABLE ALWAYS TRIGGER filter_write;"
				"UPDATE ncdc.schedules SET summary = NULL, every = NULL WHERE summary = 0;"
				"DELETE FROM ncdc.schedules WHERE source = 0 OR summary IS NULL AND NOT is_cached",
				NULL);
	foreach(cell, find_tables("SELECT source, coalesce(summary::oid, 0) FROM ncdc.schedules"))
		take_up_schedule(linitial_oid(lfirst(cell)), lsecond_oid(lfirst(cell)));
}

SQL_FUNCTION(ncdc_update_summary);

/* For an update script: gives a summary this version's columns, and makes its refresh due. */
Datum
ncdc_update_summary(PG_FUNCTION_ARGS)
{
	Oid source = PG_GETARG_OID(0);
	Definition definition;
	Schedule schedule;

	if (!creating_extension)
		elog(ERROR, "not called by an update script");
	LockRelationOid(source, AccessShareLock);
	lock_schedule(source, RowExclusiveLock, true, &schedule);
	SPI_connect();
	if (OidIsValid(schedule.summary) &&
		define_summary(describe_table(source), &schedule, &definition) == NULL)
	{
		Identity identity = become_role(relation_owner(source));

		conform_summary(schedule.summary, schedule.group_by, &definition);
		restore_identity(identity);
	}
	record_request(source, true);
	SPI_finish();
	if (schedule.is_periodic)
		call_worker_at_commit();
	PG_RETURN_VOID();
}
