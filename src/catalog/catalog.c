/*
 * catalog.c
 *		The extension's own tables, and the locks that guard a summary.
 */
#include "catalog/catalog.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/extension.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/table_store.h"

/* SQL's advisory locks have 1 or 2 in this place, so no user can take ours. */
#define LOCK_CLASS 0x6e63

Oid
catalog_table(const char *name)
{
	if (!OidIsValid(get_extension_oid("ncdc_fdw", true)))
		return InvalidOid;
	return get_relname_relid(name, get_namespace_oid(EXTENSION_SCHEMA, false));
}

List *
catalog_tables(void)
{
	if (!OidIsValid(catalog_table("schedules")))
		return NIL;
	return list_make4_oid(catalog_table("schedules"), catalog_table("states"),
						  catalog_table("history"), catalog_table("file_index"));
}

/* Returns one that is not free, in which case it has locked none. */
static Oid
try_to_lock_all(List *tables)
{
	for (int i = 0; i < list_length(tables); i++)
		if (!ConditionalLockRelationOid(list_nth_oid(tables, i), RowExclusiveLock))
		{
			for (int locked = 0; locked < i; locked++)
				UnlockRelationOid(list_nth_oid(tables, locked), RowExclusiveLock);
			return list_nth_oid(tables, i);
		}
	return InvalidOid;
}

void
lock_catalog(void)
{
	Oid busy;

	while (OidIsValid(busy = try_to_lock_all(catalog_tables())))
	{
		LockRelationOid(busy, RowExclusiveLock);
		UnlockRelationOid(busy, RowExclusiveLock);
	}
}

bool
read_catalog_row(const char *name, Oid source, Datum *values, bool *nulls)
{
	Oid id = catalog_table(name);
	Relation table;
	SysScanDesc scan;
	ScanKeyData key;
	HeapTuple row;

	if (!OidIsValid(id) || !ActiveSnapshotSet())
		return false;
	table = table_open(id, AccessShareLock);
	ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(source));
	scan = systable_beginscan(table, primary_key_of(table), true, GetActiveSnapshot(), 1, &key);
	if ((row = systable_getnext(scan)) != NULL)
		heap_deform_tuple(heap_copytuple(row), RelationGetDescr(table), values, nulls);
	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return row != NULL;
}

List *
text_array_to_list(Datum array)
{
	List *strings = NIL;
	Datum *elements;
	int count;

	deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &elements, NULL,
					  &count);
	for (int i = 0; i < count; i++)
		strings = lappend(strings, TextDatumGetCString(elements[i]));
	return strings;
}

bool
load_schedule(Oid source, Schedule *schedule)
{
	Datum values[SCHEDULE_COLUMNS];
	bool nulls[SCHEDULE_COLUMNS];

	if (!read_catalog_row("schedules", source, values, nulls))
		return false;
	*schedule = (Schedule){source,
						   DatumGetObjectId(values[SCHEDULE_SUMMARY]),
						   DatumGetInt32(values[SCHEDULE_BUCKET]),
						   DatumGetInt32(values[SCHEDULE_OVERFLOW]),
						   text_array_to_list(values[SCHEDULE_GROUP_BY]),
						   !nulls[SCHEDULE_EVERY]};
	return true;
}

bool
load_current_schedule(Oid source, Schedule *schedule)
{
	bool found;

	PushActiveSnapshot(GetTransactionSnapshot());
	found = load_schedule(source, schedule);
	PopActiveSnapshot();
	return found;
}

uint64
catalog_sql(const char *sql, const Argument *arguments)
{
	Identity identity = become_role(relation_owner(catalog_table("schedules")));
	uint64 count = run_sql(sql, arguments);

	restore_identity(identity);
	return count;
}

LOCKTAG
summary_lock_tag(Oid source, SummaryLock lock)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, source, lock, LOCK_CLASS);
	return tag;
}

bool
lock_summary(Oid source, SummaryLock lock, bool waits)
{
	LOCKTAG tag = summary_lock_tag(source, lock);

	if (LockAcquire(&tag, ExclusiveLock, false, !waits) == LOCKACQUIRE_NOT_AVAIL)
		return false;
	AcceptInvalidationMessages();
	return true;
}

void
tie_to_source(Oid summary, Oid source)
{
	ObjectAddress dependent = {RelationRelationId, summary};
	ObjectAddress referenced = {RelationRelationId, source};

	if (catalog_sql("SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = $1"
					"  AND refclassid = classid AND refobjid = $2",
					ARGUMENTS(OID_ARGUMENT(summary), OID_ARGUMENT(source))) == 0)
		recordDependencyOn(&dependent, &referenced, DEPENDENCY_AUTO);
	CommandCounterIncrement();
}

void
forget_summary(Oid source)
{
	lock_summary(source, LOCK_EDIT, true);
	catalog_sql("WITH schedule AS (DELETE FROM ncdc.schedules WHERE source = $1),"
				"     state AS (DELETE FROM ncdc.states WHERE source = $1) "
				"DELETE FROM ncdc.history WHERE source = $1",
				ARGUMENTS(OID_ARGUMENT(source)));
	PushActiveSnapshot(GetTransactionSnapshot());
	index_remove(source, NULL);
	PopActiveSnapshot();
}
