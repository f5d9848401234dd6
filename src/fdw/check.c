/*
 * check.c
 *		ncdc.check: every problem in a table's files, and files that overlap.
 */
#include "fdw/scan.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "fdw/sql.h"
#include "fdw/team.h"

/* Each file's stretch of a station is compared with the earlier one that reaches furthest. */
#define OVERLAPS_SQL                                                                                     \
	"SELECT file, format('overlaps in station and time with \"%%s\": %%s of its stations, such as %%s'," \
	"                    reach[2], count(*), min(station))"                                              \
	"FROM (SELECT *, max(ARRAY[to_char(last, 'FM0000000000000000000'), file] COLLATE \"C\")"             \
	"                OVER (PARTITION BY station ORDER BY first, file"                                    \
	"                      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reach"                   \
	"      FROM (SELECT file COLLATE \"C\", station COLLATE \"C\", min(first) + %lld AS first,"          \
	"                   max(last) + %lld AS last"                                                        \
	"            FROM stretches GROUP BY 1, 2) AS whole) AS compared "                                   \
	"WHERE reach[1]::bigint >= first GROUP BY file, reach[2] ORDER BY 1, 2"

/* Makes every time positive, so that its digits sort. */
#define TIME_SHIFT (1LL << 59)

typedef struct Check
{
	Sink sink;
	ReturnSetInfo *result;
	MemoryContext scratch;
	const Schema *schema;
	Assignment assignment;
	Tuplestorestate *stretches;
	TupleDesc stretch_descriptor;
} Check;

static void
add_row(Check *check, Datum file, int64 line, const char *field, const char *problem)
{
	tuplestore_putvalues(check->result->setResult, check->result->setDesc,
						 (Datum[]){file, Int64GetDatum(line),
								   field != NULL ? CStringGetTextDatum(field) : (Datum) 0,
								   CStringGetTextDatum(problem)},
						 (bool[]){false, line == 0, field == NULL, false});
}

static void
add_problem(Sink *sink, const Problem *problem)
{
	Check *check = (Check *) sink;
	MemoryContext caller = MemoryContextSwitchTo(check->scratch);

	add_row(check, CStringGetTextDatum(printable(text_of(problem->file))), problem->line,
			problem->field, describe_problem(problem));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(check->scratch);
}

static Datum
key_text(const Key *key)
{
	return PointerGetDatum(cstring_to_text_with_len(key->text.bytes, (int) key->text.length));
}

static void
add_stretches(void *context, int partition, Text segment)
{
	Check *check = context;
	MemoryContext caller = MemoryContextSwitchTo(check->scratch);
	FineGroup group;

	while (group_read(check->schema, &check->assignment.grouping, &segment, &group))
		if (group.keys[1].text.bytes != NULL && group.stats[0].count > 0)
			tuplestore_putvalues(check->stretches, check->stretch_descriptor,
								 (Datum[]){key_text(&group.keys[0]), key_text(&group.keys[1]),
										   Int64GetDatum(group.stats[0].min),
										   Int64GetDatum(group.stats[0].max)},
								 (bool[4]){0});
	MemoryContextSwitchTo(caller);
	MemoryContextReset(check->scratch);
}

/* NULL for a format without stations and times. */
static Groups *
create_stretch_groups(Check *check, FileScan *scan)
{
	const Column *const *columns = check->schema->columns;
	TupleDesc descriptor = check->stretch_descriptor = CreateTemplateTupleDesc(4);

	if (columns[COLUMN_STATION] == NULL || columns[COLUMN_DATE] == NULL)
		return NULL;
	TupleDescInitBuiltinEntry(descriptor, 1, "file", TEXTOID, -1, 0);
	TupleDescInitBuiltinEntry(descriptor, 2, "station", TEXTOID, -1, 0);
	TupleDescInitBuiltinEntry(descriptor, 3, "first", INT8OID, -1, 0);
	TupleDescInitBuiltinEntry(descriptor, 4, "last", INT8OID, -1, 0);
	check->stretches = tuplestore_begin_heap(false, false, work_mem);
	check->assignment.grouping = (Grouping){
		2,
		1,
		{plain_input(COLUMN_FILE), plain_input(COLUMN_STATION)},
		{plain_input(columns[COLUMN_OBSERVED_AT] != NULL ? COLUMN_OBSERVED_AT : COLUMN_DATE)}};
	return team_create_groups(scan, &check->assignment, add_stretches, check);
}

static void
add_overlaps(Check *check)
{
	Identity identity = become(GetUserId());
	uint64 count;

	SPI_connect();
	register_rows("stretches", check->stretches, check->stretch_descriptor);
	count = run_sql(psprintf(OVERLAPS_SQL, TIME_SHIFT, TIME_SHIFT), NULL);
	for (uint64 row = 0; row < count; row++)
		add_row(check, result_value(row, 0, NULL), 0, NULL,
				TextDatumGetCString(result_value(row, 1, NULL)));
	SPI_finish();
	restore_identity(identity);
	tuplestore_end(check->stretches);
}

static void
decode_all(const Table *table, Batch *batch)
{
	for (int i = 0; i < table->attribute_count; i++)
	{
		const Column *column = table->attributes[i].column;

		if (column != NULL && column_is_text(column))
			batch_texts(batch, column->id);
		else if (column != NULL)
			batch_values(batch, column->id);
	}
}

SQL_FUNCTION(ncdc_check);

Datum
ncdc_check(PG_FUNCTION_ARGS)
{
	Oid table = PG_GETARG_OID(0);
	MemoryContext caller = CurrentMemoryContext;
	Check check = {{add_problem}, (ReturnSetInfo *) fcinfo->resultinfo};
	ReaderSetup setup;
	Groups *groups;
	Reader *reader;
	Batch *batch;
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
	groups = create_stretch_groups(&check, scan);
	setup = scan_reader_setup(scan);
	setup.sink = &check.sink;
	setup.ignores_problems = false;
	reader = reader_create(current_arena(), &setup);

	for (reader_start(reader, work); (batch = reader_next(reader)) != NULL;)
	{
		decode_all(scan->table, batch);
		if (groups != NULL)
			groups_add_batch(groups, batch);
	}
	require_data(reader, &scan->table->recipe);
	if (groups != NULL)
	{
		groups_flush(groups, NULL);
		add_overlaps(&check);
	}
	MemoryContextSwitchTo(caller);
	scan_end_progress(scan);
	MemoryContextReset(scan->pass_context);
	PG_RETURN_VOID();
}
