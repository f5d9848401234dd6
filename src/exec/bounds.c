/*
 * bounds.c
 *		Having PostgreSQL test a batch against a partition's bounds.
 */
#include "exec/bounds.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"

struct BoundsTest
{
	ExprState *conditions;
	ExprContext *context;
	Rows rows;
};

List *
attributes_of_bounds(List *conditions)
{
	Bitmapset *used = NULL;
	List *numbers = NIL;

	pull_varattnos((Node *) conditions, 1, &used);
	for (int member = -1; (member = bms_next_member(used, member)) >= 0;)
		numbers = lappend_int(numbers, member + FirstLowInvalidHeapAttributeNumber);
	return numbers;
}

BoundsTest *
bounds_test_create(const Table *table, List *conditions)
{
	BoundsTest *test = palloc0(sizeof(BoundsTest));
	Relation relation = table_open(table->id, NoLock);

	test->conditions = ExecInitQual(conditions, NULL);
	test->context = CreateStandaloneExprContext();
	test->context->ecxt_scantuple = ExecStoreAllNullTuple(
		MakeSingleTupleTableSlot(CreateTupleDescCopy(RelationGetDescr(relation)), &TTSOpsVirtual));
	table_close(relation, NoLock);
	rows_init(&test->rows, table, attributes_of_bounds(conditions), test->context);
	return test;
}

void
bounds_test_rows(BoundsTest *test, Batch *batch, uint8_t *within)
{
	MemoryContext caller = MemoryContextSwitchTo(test->context->ecxt_per_tuple_memory);
	TupleTableSlot *slot = test->context->ecxt_scantuple;

	rows_load(&test->rows, batch);
	while (rows_next(&test->rows, slot->tts_values, slot->tts_isnull))
		*within++ = ExecQual(test->conditions, test->context);
	MemoryContextSwitchTo(caller);
	ResetExprContext(test->context);
}
