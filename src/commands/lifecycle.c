/*
 * lifecycle.c
 *		Keeping summaries in step with what happens to their sources: DDL and restores.
 */
#include "summary/state.h"

#include "catalog/pg_class.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "commands/trigger.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "scheduler/scheduler.h"

/* Each is a list of a source and its summary. */
static List *
find_schedules(const char *sql)
{
	uint64 count = catalog_sql(sql, NULL);
	List *found = NIL;

	for (uint64 row = 0; row < count; row++)
		found = lappend(found, list_make2_oid(DatumGetObjectId(result_value(row, 0, NULL)),
											  DatumGetObjectId(result_value(row, 1, NULL))));
	return found;
}

static void
follow_drop(void)
{
	ListCell *cell;

	foreach(cell, find_schedules("SELECT DISTINCT source, summary "
								 "FROM ncdc.schedules, pg_event_trigger_dropped_objects() "
								 "WHERE classid = 'pg_class'::regclass AND objsubid = 0"
								 "  AND objid IN (source, summary)"))
		forget_summary(linitial_oid(lfirst(cell)));
}

static bool
changes_owner(Node *statement)
{
	ListCell *cell;

	if (!IsA(statement, AlterTableStmt))
		return false;
	foreach(cell, ((AlterTableStmt *) statement)->cmds)
		if (lfirst_node(AlterTableCmd, cell)->subtype == AT_ChangeOwner)
			return true;
	return false;
}

static void
follow_renamed_key(Oid source, Oid summary, const RenameStmt *rename)
{
	if (is_own_key(rename->subname) || get_attnum(summary, rename->subname) <= 0 ||
		catalog_sql("SELECT FROM ncdc.schedules WHERE source = $1 AND $2 = ANY (group_by)",
					ARGUMENTS(OID_ARGUMENT(source), TEXT_ARGUMENT(rename->subname))) == 0)
		return;
	catalog_sql(psprintf("ALTER TABLE %s RENAME %s TO %s", qualified_name(summary),
						 quote_identifier(rename->subname), quote_identifier(rename->newname)),
				NULL);
	lock_summary(source, LOCK_EDIT, true);
	catalog_sql(
		"UPDATE ncdc.schedules SET group_by = array_replace(group_by, $2, $3) WHERE source = $1",
		ARGUMENTS(OID_ARGUMENT(source), TEXT_ARGUMENT(rename->subname),
				  TEXT_ARGUMENT(rename->newname)));
}

/* New options may mean new rows; if they do not, the refresh reads nothing. */
static void
follow_alter(Node *statement)
{
	ListCell *cell;

	foreach(cell, find_schedules("SELECT DISTINCT source, summary "
								 "FROM ncdc.schedules, pg_event_trigger_ddl_commands() "
								 "WHERE classid = 'pg_class'::regclass AND objid = source"))
	{
		Oid source = linitial_oid(lfirst(cell));

		if (changes_owner(statement))
			give_to_owner(lsecond_oid(lfirst(cell)), source);
		if (IsA(statement, RenameStmt) && ((RenameStmt *) statement)->renameType == OBJECT_COLUMN)
			follow_renamed_key(source, lsecond_oid(lfirst(cell)), (RenameStmt *) statement);
		lock_summary(source, LOCK_EDIT, true);
		record_request(source, false);
		call_worker_at_commit();
	}
}

SQL_FUNCTION(ncdc_follow_ddl);

Datum
ncdc_follow_ddl(PG_FUNCTION_ARGS)
{
	EventTriggerData *event = (EventTriggerData *) fcinfo->context;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");

	/* A restore of the extension's own objects has not made them all yet. */
	if (IsBinaryUpgrade || creating_extension || !OidIsValid(catalog_table("schedules")))
		PG_RETURN_VOID();
	SPI_connect();
	if (strcmp(event->event, "sql_drop") == 0)
		follow_drop();
	else
		follow_alter(event->parsetree);
	SPI_finish();
	PG_RETURN_VOID();
}

SQL_FUNCTION(ncdc_schedule_added);

Datum
ncdc_schedule_added(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;
	TupleDesc descriptor;
	bool is_null;
	Oid source;
	Oid summary;
	HeapTuple row;
	LOCKTAG restoring;

	if (!CALLED_AS_TRIGGER(fcinfo) ||
		RelationGetRelid(trigger->tg_relation) != catalog_table("schedules"))
		elog(ERROR, "not called as the trigger of ncdc.schedules");
	descriptor = RelationGetDescr(trigger->tg_relation);
	row = TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple : trigger->tg_trigtuple;
	source = DatumGetObjectId(SPI_getbinval(row, descriptor, SCHEDULE_SOURCE + 1, &is_null));
	summary = DatumGetObjectId(SPI_getbinval(row, descriptor, SCHEDULE_SUMMARY + 1, &is_null));

	/* pg_write_all_data reaches this table, and must not get to claim others' tables by it. */
	if (!owns_relation(source, GetUserId()) || !owns_relation(summary, GetUserId()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of a schedule's source and of its summary"));
	SPI_connect();
	tie_to_source(summary, source);
	SPI_finish();

	/*
	 * Only ncdc.summarize holds LOCK_EDIT here, so this is a restore.  It may not
	 * have loaded the summary's rows yet, and they would double a refresh's.
	 */
	restoring = summary_lock_tag(source, LOCK_EDIT);
	if (!lock_is_held(&restoring, ExclusiveLock))
	{
		restoring = summary_lock_tag(source, LOCK_RESTORE);
		(void) LockAcquire(&restoring, ExclusiveLock, true, false);
		call_worker_at_commit();
	}
	return PointerGetDatum(NULL);
}
