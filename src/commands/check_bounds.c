/*
 * check_bounds.c
 *		The part of ncdc.check that finds a partition's rows outside its bounds.
 *
 * PostgreSQL tests the bounds here, in this process, since they may run a user's functions.
 */
#include "commands/check_bounds.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"

#include "exec/rows.h"

#define LOST "outside the partition's bounds, and no sibling's path covers the file"
#define COVERED "the first row outside the partition's bounds; a sibling's path covers the file"

static List *
attributes_of_bounds(const Table *table)
{
	Bitmapset *used = NULL;
	List *numbers = NIL;

	pull_varattnos((Node *) table->bounds, 1, &used);
	for (int member = -1; (member = bms_next_member(used, member)) >= 0;)
		numbers = lappend_int(numbers, member + FirstLowInvalidHeapAttributeNumber);
	return numbers;
}

static TupleTableSlot *
empty_slot(const Table *table)
{
	Relation relation = table_open(table->id, NoLock);
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(CreateTupleDescCopy(RelationGetDescr(relation)), &TTSOpsVirtual);

	table_close(relation, NoLock);
	return ExecStoreAllNullTuple(slot);
}

/* Bad input is for the rest of ncdc.check to report. */
static void
pass_by(Sink *sink, const Problem *problem)
{
}

static CheckRow
describe_row(Batch *batch, int row, bool sibling_reads)
{
	Problem where = {0};

	batch_locate(batch, row, &where);
	return (CheckRow){text_of(printable(text_of(where.file))), where.line, NULL_TEXT,
					  text_of(sibling_reads ? COVERED : LOST)};
}

void
check_bounds(FileScan *scan, void (*report)(void *context, CheckRow found), void *context)
{
	const Table *table = scan->table;
	MemoryContext caller = CurrentMemoryContext;
	const ListedFile *reported = NULL;
	ExprContext *expression;
	TupleTableSlot *slot;
	ExprState *bounds;
	FileSource *reader;
	Batch *batch;
	Rows rows;

	if (table->bounds == NIL)
		return;
	bounds = ExecInitQual(table->bounds, NULL);
	expression = CreateStandaloneExprContext();
	expression->ecxt_scantuple = slot = empty_slot(table);
	rows_init(&rows, table, attributes_of_bounds(table), expression);
	reader = file_source_create(current_arena(), &(FileSourceSetup){.schema = table->schema,
																	.listing = scan_listing(scan),
																	.sink = &(Sink){pass_by},
																	.ignores_problems = true});
	for (file_source_start(reader, scan_all_files(scan));
		 (batch = file_source_next(reader)) != NULL;)
	{
		MemoryContextSwitchTo(expression->ecxt_per_tuple_memory);
		rows_load(&rows, batch);
		while (reader->file != reported && rows_next(&rows, slot->tts_values, slot->tts_isnull))
			if (!ExecQual(bounds, expression))
			{
				report(context, describe_row(batch, rows.next - 1, reader->file->sibling_reads));
				if (reader->file->sibling_reads)
					reported = reader->file;
			}
		MemoryContextSwitchTo(caller);
		ResetExprContext(expression);
	}
	ExecDropSingleTupleTableSlot(slot);
}
