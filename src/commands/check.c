/*
 * check.c
 *		ncdc.check: every problem in a table's files, and files that overlap.
 */
#include "scan/checker.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"

#include "commands/check_bounds.h"
#include "pg/sql.h"

/* Each file's span of a station is compared with the earlier one that reaches furthest. */
#define OVERLAPS_SQL                                                                                     \
	"SELECT file, format('overlaps in station and time with \"%%s\": %%s of its stations, such as %%s'," \
	"                    reach[2], count(*), min(station))"                                              \
	"FROM (SELECT *, max(ARRAY[to_char(last, 'FM0000000000000000000'), file] COLLATE \"C\")"             \
	"                OVER (PARTITION BY station ORDER BY first, file"                                    \
	"                      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reach"                   \
	"      FROM (SELECT file COLLATE \"C\", station COLLATE \"C\", min(first) + %lld AS first,"          \
	"                   max(last) + %lld AS last"                                                        \
	"            FROM spans GROUP BY 1, 2) AS whole) AS compared "                                       \
	"WHERE reach[1]::bigint >= first GROUP BY file, reach[2] ORDER BY 1, 2"

/* Makes every time positive, so that its digits sort. */
#define TIME_SHIFT (1LL << 59)

enum
{
	RESULT_FILE = 1,
	RESULT_LINE,
	RESULT_FIELD
};

typedef struct Check
{
	Tuplesortstate *rows; /* workers send them in no order */
	TupleTableSlot *slot;
	MemoryContext scratch;

	const Schema *schema;
	ScanJob job;
	Tuplestorestate *spans;
	TupleDesc span_descriptor;
} Check;

static void
start_sort(Check *check, TupleDesc descriptor)
{
	AttrNumber keys[] = {RESULT_FILE, RESULT_LINE, RESULT_FIELD};

	check->slot = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	check->rows =
		tuplesort_begin_heap(descriptor, lengthof(keys), keys,
							 (Oid[]){TextLessOperator, Int8LessOperator, TextLessOperator},
							 (Oid[]){C_COLLATION_OID, InvalidOid, C_COLLATION_OID},
							 (bool[lengthof(keys)]){0}, work_mem, NULL, TUPLESORT_NONE);
}

static void
return_sorted(Check *check, Tuplestorestate *result)
{
	tuplesort_performsort(check->rows);
	while (tuplesort_gettupleslot(check->rows, true, false, check->slot, NULL))
	{
		CHECK_FOR_INTERRUPTS();
		tuplestore_puttupleslot(result, check->slot);
	}
	ExecDropSingleTupleTableSlot(check->slot);
	tuplesort_end(check->rows);
}

static void
add_row(void *context, CheckRow found)
{
	Check *check = context;
	TupleTableSlot *slot = ExecClearTuple(check->slot);
	Datum values[] = {varlena_of(found.file), Int64GetDatum(found.line), varlena_of(found.field),
					  varlena_of(found.problem)};
	bool nulls[] = {false, found.line == 0, found.field.bytes == NULL, false};

	memcpy(slot->tts_values, values, sizeof(values));
	memcpy(slot->tts_isnull, nulls, sizeof(nulls));
	tuplesort_puttupleslot(check->rows, ExecStoreVirtualTuple(slot));
}

static void
add_spans(void *context, int partition, Text segment)
{
	Check *check = context;
	MemoryContext caller = MemoryContextSwitchTo(check->scratch);
	PartialGroup group;

	while (group_read(check->schema, &check->job.grouping, &segment, &group))
		if (group.keys[1].text.bytes != NULL && group.stats[0].count > 0)
			tuplestore_putvalues(
				check->spans, check->span_descriptor,
				(Datum[]){varlena_of(group.keys[0].text), varlena_of(group.keys[1].text),
						  Int64GetDatum(group.stats[0].min), Int64GetDatum(group.stats[0].max)},
				(bool[4]){0});
	MemoryContextSwitchTo(caller);
	MemoryContextReset(check->scratch);
}

static void
receive(void *context, int label, bool is_part, Text body)
{
	Check *check = context;
	MemoryContext caller;

	if (!is_part)
	{
		add_spans(check, label, body);
		return;
	}
	caller = MemoryContextSwitchTo(check->scratch);
	add_row(check, check_row_read(body));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(check->scratch);
}

/* NULL for a format without stations and times. */
static Groups *
create_span_groups(Check *check, FileScan *scan)
{
	const Column *const *columns = check->schema->columns;
	TupleDesc descriptor = check->span_descriptor = CreateTemplateTupleDesc(4);

	if (columns[COLUMN_STATION] == NULL || columns[COLUMN_DATE] == NULL)
		return NULL;
	TupleDescInitBuiltinEntry(descriptor, 1, "file", TEXTOID, -1, 0);
	TupleDescInitBuiltinEntry(descriptor, 2, "station", TEXTOID, -1, 0);
	TupleDescInitBuiltinEntry(descriptor, 3, "first", INT8OID, -1, 0);
	TupleDescInitBuiltinEntry(descriptor, 4, "last", INT8OID, -1, 0);
	check->spans = tuplestore_begin_heap(false, false, work_mem);
	check->job.grouping = (Grouping){
		2,
		1,
		{plain_input(COLUMN_FILE), plain_input(COLUMN_STATION)},
		{plain_input(columns[COLUMN_OBSERVED_AT] != NULL ? COLUMN_OBSERVED_AT : COLUMN_DATE)}};
	return workers_create_groups(scan, &check->job, add_spans, check);
}

static void
add_overlaps(Check *check)
{
	Identity identity = become_role(GetUserId());
	uint64 count;

	SPI_connect();
	register_rows("spans", check->spans, check->span_descriptor);
	count = run_sql(psprintf(OVERLAPS_SQL, TIME_SHIFT, TIME_SHIFT), NULL);
	for (uint64 row = 0; row < count; row++)
		add_row(check,
				(CheckRow){.file = text_of(TextDatumGetCString(result_value(row, 0, NULL))),
						   .problem = text_of(TextDatumGetCString(result_value(row, 1, NULL)))});
	SPI_finish();
	restore_identity(identity);
	tuplestore_end(check->spans);
}

SQL_FUNCTION(ncdc_check);

Datum
ncdc_check(PG_FUNCTION_ARGS)
{
	Oid table = PG_GETARG_OID(0);
	MemoryContext caller = CurrentMemoryContext;
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Check check = {.job.kind = JOB_CHECK};
	Groups *groups;
	FileScan *scan;
	Work *work;

	require_our_table(table);
	if (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE, get_rel_name(table));
	LockRelationOid(table, AccessShareLock);
	InitMaterializedSRF(fcinfo, 0);

	scan = scan_create(table);
	scan_start_pass(scan, NULL, NIL);
	work = scan_all_files(scan);
	scan_show_progress(scan, work, false);
	check.scratch = (MemoryContext) arena_create(current_arena());
	check.schema = scan->table->schema;
	for (int i = 0; i < scan->table->attribute_count; i++)
		if (scan->table->attributes[i].column != NULL)
			check.job.checked_columns[scan->table->attributes[i].column->id] = true;
	start_sort(&check, result->setDesc);
	groups = create_span_groups(&check, scan);
	workers_read(scan, &check.job, work, groups, receive, &check);
	if (groups != NULL)
	{
		groups_flush(groups, NULL);
		add_overlaps(&check);
	}
	check_bounds(scan, add_row, &check);
	return_sorted(&check, result->setResult);
	MemoryContextSwitchTo(caller);
	scan_end_progress(scan);
	MemoryContextReset(scan->pass_context);
	PG_RETURN_VOID();
}
