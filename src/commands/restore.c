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

static bool
is_on(const TriggerData *trigger, const char *table)
{
	return RelationGetRelid(trigger->tg_relation) == catalog_table(table);
}

/* A column of a schedule that names a table.  It is InvalidOid if the name was unknown. */
static Oid
table_in(const TriggerData *trigger, int column)
{
	bool is_null;

	return DatumGetObjectId(heap_getattr(written_row(trigger), column + 1,
										 RelationGetDescr(trigger->tg_relation), &is_null));
}

static bool
names_unknown_table(const TriggerData *trigger)
{
	Oid source = table_in(trigger, SCHEDULE_SOURCE);

	if (!OidIsValid(source))
		return true;
	if (!is_on(trigger, "schedules") || OidIsValid(table_in(trigger, SCHEDULE_SUMMARY)))
		return false;
	ereport(WARNING,
			errmsg("foreign table \"%s\" was restored without its summary", get_rel_name(source)),
			errhint("ncdc.summarize makes a new one."));
	return true;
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
	if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event) && names_unknown_table(trigger))
		return PointerGetDatum(NULL);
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
	bool has_summary = is_on(trigger, "schedules");
	Oid source;
	Oid summary;

	if (!has_summary && !is_on(trigger, "cache_schedules"))
		elog(ERROR, "not called as the trigger of a table of schedules");
	source = table_in(trigger, SCHEDULE_SOURCE);
	summary = has_summary ? table_in(trigger, SCHEDULE_SUMMARY) : InvalidOid;

	/* pg_write_all_data reaches this table, and must not get to claim others' tables by it. */
	if (!owns_relation(source, GetUserId()) ||
		(has_summary && !owns_relation(summary, GetUserId())))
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
	if (catalog_sql(
			"SELECT tgrelid FROM pg_trigger"
			"  WHERE tgfoid = 'ncdc.schedule_added'::regproc AND tgenabled = 'O'"
			"    AND tgrelid IN ('ncdc.schedules'::regclass, 'ncdc.cache_schedules'::regclass)",
			NULL) == 0)
		return;
	catalog_sql(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER schedule_added,"
						 "  ENABLE ALWAYS TRIGGER filter_write;"
						 "DELETE FROM ncdc.schedules WHERE source = 0 OR summary = 0;"
						 "DELETE FROM ncdc.cache_schedules WHERE source = 0",
						 qualified_name(DatumGetObjectId(result_value(0, 0, NULL)))),
				NULL);
	foreach(cell, find_tables("SELECT source, summary FROM ncdc.sources"))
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
	record_request(source, SUMMARY_OUTDATED);
	SPI_finish();
	if (schedule.is_periodic)
		call_worker_at_commit();
	PG_RETURN_VOID();
}
