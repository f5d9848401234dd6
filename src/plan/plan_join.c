/*
 * plan_join.c
 *		Aggregating in the parser below a join.
 *
 * If every aggregate is of one foreign table, the engine groups its rows by the
 * columns that the join and the keys use.  Rows of one group join alike, so the
 * groups are joined in their place, and merged afterwards.
 */
#include "plan/planning.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"

#include "translate/time_bucket.h"

static create_upper_paths_hook_type next_hook;

/* The foreign table on one side, and all other tables on the other. */
typedef struct Split
{
	RelOptInfo *table;
	RelOptInfo *others;
	SpecialJoinInfo *join;
	List *conditions;
} Split;

static SpecialJoinInfo *
inner_join(Relids left, Relids right)
{
	SpecialJoinInfo *join = makeNode(SpecialJoinInfo);

	join->min_lefthand = join->syn_lefthand = left;
	join->min_righthand = join->syn_righthand = right;
	join->jointype = JOIN_INNER;
	return join;
}

/* False if the table cannot be joined last, or a join could add rows that are none of its own. */
static bool
split_join(PlannerInfo *root, RelOptInfo *all, RelOptInfo *table, Split *split)
{
	Relids others = bms_difference(all->relids, table->relids);
	SpecialJoinInfo *last = NULL;
	ListCell *cell;
	int only;

	foreach(cell, root->join_info_list)
	{
		SpecialJoinInfo *join = lfirst(cell);

		if (!bms_overlap(table->relids, join->min_lefthand) &&
			!bms_overlap(table->relids, join->syn_righthand))
			continue;
		if (last != NULL || join->jointype == JOIN_FULL ||
			!bms_equal(join->syn_lefthand, table->relids))
			return false;
		last = join;
		others = without_outer_join(others, join);
	}
	if (last != NULL && !bms_equal(others, last->syn_righthand))
		return false;

	*split = (Split){table,
					 bms_get_singleton_member(others, &only) ? find_base_rel(root, only) :
															   find_join_rel(root, others),
					 last != NULL ? last : inner_join(table->relids, others)};
	if (split->others == NULL)
		return false;
	find_join_conditions(root, all->relids, table, split->others, split->join, &split->conditions);
	return true;
}

/* Any plan that reads every file costs as much as a scan, so a cheaper one uses the index. */
static bool
skips_files(const RelOptInfo *all, const RelOptInfo *table)
{
	const Path *scan = table->partial_pathlist != NIL ? linitial(table->partial_pathlist) :
														table->cheapest_total_path;

	return all->cheapest_total_path->total_cost < scan->total_cost;
}

/*
 * Nearly as many groups as rows would be slower than the rows.  Few foreign tables have
 * statistics, so this allows one column of places or hours, beside some with few values.
 */
static bool
makes_few_groups(const Scope *scope, List *columns, List *uses)
{
	int fine_columns = 0;
	ListCell *cell;

	foreach(cell, columns)
	{
		const Column *column =
			scope->table->attributes[lfirst_node(Var, cell)->varattno - 1].column;
		int seconds = find_grain(uses, lfirst(cell)).seconds;
		bool is_time = column->type == TYPE_TIMESTAMP || column->type == TYPE_TIMESTAMPTZ;

		if (column->mostly_distinct || column->type == TYPE_FLOAT ||
			(is_time && seconds < GRAIN_HOUR))
			return false;
		fine_columns += column->id != COLUMN_YEAR && column->id != COLUMN_MONTH &&
						column->type != TYPE_BOOLEAN && seconds < GRAIN_MONTH;
	}
	return fine_columns <= 1;
}

/* The table's groups as a relation that can be joined; NULL if the engine should not make them. */
static RelOptInfo *
grouped_table(PlannerInfo *root, RelOptInfo *table, List *uses, List *aggregates)
{
	const Planning *planning = table->fdw_private;
	PathTarget *target = create_empty_pathtarget();
	RelOptInfo *grouped;
	ListCell *cell;
	Path *path;

	foreach(cell, pull_var_clause((Node *) uses, 0))
		if (lfirst_node(Var, cell)->varno == table->relid)
		{
			if (lfirst_node(Var, cell)->varattno <= 0)
				return NULL;
			add_new_column_to_pathtarget(target, lfirst(cell));
		}

	if (!bms_is_subset(pull_varnos(root, (Node *) aggregates), table->relids) ||
		!makes_few_groups(&planning->scope, target->exprs, uses))
		return NULL;
	grouped = fetch_upper_rel(root, UPPERREL_PARTIAL_GROUP_AGG, table->relids);
	add_new_columns_to_pathtarget(target, aggregates);
	grouped->reltarget = set_pathtarget_cost_width(root, target);
	grouped->serverid = table->serverid;
	grouped->userid = table->userid;
	grouped->useridiscurrent = table->useridiscurrent;
	grouped->fdwroutine = table->fdwroutine;
	if ((path = groups_path(root, table, grouped, &(GroupsWanted){target, uses})) == NULL)
		return NULL;
	grouped->rows = path->rows;
	add_path(grouped, path);
	set_cheapest(grouped);
	return grouped;
}

static Path *
join_groups(PlannerInfo *root, RelOptInfo *all, const Split *split, RelOptInfo *grouped,
			List *leaves)
{
	RelOptInfo *joined = fetch_upper_rel(root, UPPERREL_PARTIAL_GROUP_AGG, all->relids);
	JoinType type = split->join->jointype;

	add_new_columns_to_pathtarget(joined->reltarget, leaves);
	set_pathtarget_cost_width(root, joined->reltarget);
	joined->rows = clamp_row_est(all->rows * grouped->rows / split->table->rows);
	add_paths_to_joinrel(root, joined, grouped, split->others, type, split->join,
						 split->conditions);
	if (type == JOIN_INNER || type == JOIN_LEFT)
		add_paths_to_joinrel(root, joined, split->others, grouped,
							 type == JOIN_LEFT ? JOIN_RIGHT : type, split->join, split->conditions);
	set_cheapest(joined);
	return joined->cheapest_total_path;
}

static void
aggregate_below_join(PlannerInfo *root, RelOptInfo *all, RelOptInfo *table, RelOptInfo *output,
					 Node *having)
{
	PathTarget *target = partial_target(root, output->reltarget, having);
	List *aggregates = NIL;
	RelOptInfo *grouped;
	ListCell *cell;
	Split split;
	List *uses;
	Path *joined;

	if (!can_aggregate(root, table) || skips_files(all, table) ||
		!split_join(root, all, table, &split))
		return;
	uses = get_actual_clauses(split.conditions);
	foreach(cell, target->exprs)
	{
		if (IsA(lfirst(cell), GroupingFunc))
			return;
		if (IsA(lfirst(cell), Aggref))
			aggregates = lappend(aggregates, lfirst(cell));
		else
			uses = lappend(uses, lfirst(cell));
	}
	if ((grouped = grouped_table(root, table, uses, aggregates)) == NULL)
		return;
	joined = join_groups(root, all, &split, grouped,
						 pull_var_clause((Node *) target->exprs, PVC_INCLUDE_AGGREGATES));
	add_final_aggregate(root, output,
						(Path *) create_projection_path(root, joined->parent, joined, target),
						having, false);
}

/* PostgreSQL asks a wrapper about an aggregate only if all the tables are the wrapper's own. */
static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
				void *extra)
{
	RelOptInfo *largest = NULL;

	if (next_hook != NULL)
		next_hook(root, stage, input, output, extra);
	if (stage != UPPERREL_GROUP_AGG || input->reloptkind != RELOPT_JOINREL || IS_DUMMY_REL(input) ||
		root->placeholder_list != NIL || root->hasLateralRTEs || root->hasPseudoConstantQuals)
		return;
	for (int relid = -1; (relid = bms_next_member(root->all_baserels, relid)) >= 0;)
	{
		RelOptInfo *rel = find_base_rel(root, relid);

		if (rel->fdwroutine != NULL && rel->fdwroutine->GetForeignPaths == ncdcGetForeignPaths &&
			(largest == NULL || rel->tuples > largest->tuples))
			largest = rel;
	}
	if (largest != NULL)
		aggregate_below_join(root, input, largest, output,
							 ((GroupPathExtraData *) extra)->havingQual);
}

void
watch_joins(void)
{
	next_hook = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
}
