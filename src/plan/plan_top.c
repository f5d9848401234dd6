/*
 * plan_top.c
 *		Finding an ORDER BY with a LIMIT that the engine can thin its output for.
 */
#include "plan/planning.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "utils/typcache.h"

#define MAX_TOP_ROWS 100000

/* The value of a LIMIT or OFFSET, or more than the most if it is not a plain number. */
static int64
row_count(Node *clause, int64 if_absent)
{
	Const *count = (Const *) clause;

	if (clause == NULL)
		return if_absent;
	if (!IsA(clause, Const) || count->constisnull || DatumGetInt64(count->constvalue) < 0)
		return MAX_TOP_ROWS + 1;
	return Min(DatumGetInt64(count->constvalue), MAX_TOP_ROWS + 1);
}

/* NULL unless nothing but the sort stands between the table's output and the LIMIT. */
static Node *
first_sort_key(PlannerInfo *root, RelOptInfo *rel)
{
	const Planning *planning = rel->fdw_private;
	const Query *query = root->parse;

	if (!pushdown_enabled || query->sortClause == NIL || query->rowMarks != NIL ||
		query->distinctClause != NIL || query->hasWindowFuncs || query->hasTargetSRFs ||
		root->hasHavingQual || planning->kept != NIL || planning->has_other_bounds ||
		!is_only_table(root, rel))
		return NULL;
	return get_sortgroupclause_expr(linitial(query->sortClause), root->processed_tlist);
}

static List *
describe_top(PlannerInfo *root, Node *key, int place)
{
	const Query *query = root->parse;
	const SortGroupClause *order = linitial(query->sortClause);
	const TypeCacheEntry *type =
		lookup_type_cache(exprType(key), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	int64 limit = row_count(query->limitCount, MAX_TOP_ROWS + 1) + row_count(query->limitOffset, 0);

	if (limit < 1 || limit > MAX_TOP_ROWS ||
		(order->sortop != type->lt_opr && order->sortop != type->gt_opr))
		return NIL;
	return list_make5_int(place, (int) limit, order->sortop == type->gt_opr, order->nulls_first,
						  list_length(query->sortClause) > 1 ||
							  query->limitOption == LIMIT_OPTION_WITH_TIES);
}

List *
plan_top_rows(PlannerInfo *root, RelOptInfo *rel)
{
	const Scope *scope = &((Planning *) rel->fdw_private)->scope;
	const Query *query = root->parse;
	Node *key = first_sort_key(root, rel);
	const Attribute *attribute = key != NULL ? scope_attribute(scope, key) : NULL;

	if (attribute == NULL || attribute->column->type >= TYPE_CIVIL_DAY ||
		exprType(key) != attribute->type || query->hasAggs || query->groupClause != NIL ||
		query->groupingSets != NIL)
		return NIL;
	return describe_top(root, key, (int) (attribute - scope->table->attributes));
}

/* Each group comes once. */
List *
plan_top_groups(PlannerInfo *root, const GroupsPlan *plan)
{
	Node *key = first_sort_key(root, plan->table);
	ListCell *cell;

	foreach(cell, plan->calls)
		if (equal(lfirst(cell), key) && has_rank(&plan->aggregates[foreach_current_index(cell)]))
			return describe_top(root, key, foreach_current_index(cell));
	return NIL;
}
