/*
 * plan_aggregate.c
 *		Paths and plans that group and aggregate inside the parser.
 *
 * The engine groups by the columns that the keys use, and yields partial states.
 * The scan's projection evaluates the keys once for each such partial group, and an
 * aggregate node above merges them and applies HAVING, unless they are results already.
 */
#include "plan/planning.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "translate/time_bucket.h"
#include "translate/aggregates.h"

/* Of a scan's cost: no tuples are built, and workers are certain. */
#define AGGREGATE_COST_SHARE 0.1

#define ALL_LEAVES (PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS)

/* A path's fdw_private. */
enum
{
	PATH_CONDITIONS,
	PATH_SCAN_TARGETS,
	PATH_PLAN_PRIVATE
};

static bool
is_key(const PathTarget *target, int place, List *clause)
{
	Index reference = get_pathtarget_sortgroupref(target, place);

	return reference != 0 && get_sortgroupref_clause_noerr(reference, clause) != NULL;
}

static List *
key_expressions(const PathTarget *target, List *clause)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, target->exprs)
		if (is_key(target, foreach_current_index(cell), clause))
			keys = lappend(keys, lfirst(cell));
	return keys;
}

/* The keys, and the columns and partial aggregates that the rest is made of. */
PathTarget *
partial_target(PlannerInfo *root, PathTarget *target, Node *having)
{
	PathTarget *partial = create_empty_pathtarget();
	List *others = list_make1(having);
	ListCell *cell;

	foreach(cell, target->exprs)
	{
		int place = foreach_current_index(cell);

		if (is_key(target, place, root->parse->groupClause))
			add_column_to_pathtarget(partial, lfirst(cell), target->sortgrouprefs[place]);
		else
			others = lappend(others, lfirst(cell));
	}
	add_new_columns_to_pathtarget(partial, pull_var_clause((Node *) others, ALL_LEAVES));
	foreach(cell, partial->exprs)
		if (IsA(lfirst(cell), Aggref))
			mark_partial_aggref(lfirst(cell) = copyObject(lfirst_node(Aggref, cell)),
								AGGSPLIT_INITIAL_SERIAL);
	return set_pathtarget_cost_width(root, partial);
}

static bool
is_own_column(const Planning *planning, Node *node)
{
	return IsA(node, Var) && ((Var *) node)->varno == planning->scope.relid &&
		   ((Var *) node)->varattno > 0;
}

/* Splits a target's leaves; false if the engine cannot supply one of them. */
static bool
find_leaves(const Planning *planning, PathTarget *target, List **columns, List **aggregates)
{
	Grouping room = {0};
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) target->exprs, ALL_LEAVES))
	{
		Aggref *aggregate = lfirst(cell);
		Partial partial;

		if (is_own_column(planning, lfirst(cell)))
			*columns = list_append_unique(*columns, lfirst(cell));
		else if (!IsA(aggregate, Aggref) || !find_partial(&planning->scope, aggregate, &partial) ||
				 (aggregate->aggfilter != NULL &&
				  !condition_is_pushable(&planning->scope, aggregate->aggfilter)) ||
				 !partial_add_inputs(
					 &partial, aggregate->aggfilter != NULL ? list_length(*aggregates) : NO_FILTER,
					 &room))
			return false;
		else
			*aggregates = list_append_unique(*aggregates, aggregate);
	}

	/* The calendar's times, two at most in any format, may each take a second key for the month. */
	return room.key_count + list_length(*columns) + 2 <= MAX_KEYS;
}

/* A pair of integers for each column: the grain, and whether a zone is involved. */
static List *
plan_grains(List *keys, List *columns, const char **zone)
{
	List *grains = NIL;
	ListCell *cell;

	foreach(cell, columns)
	{
		Grain grain = find_grain(keys, lfirst(cell));

		if (grain.zone != NULL && *zone != NULL && strcmp(grain.zone, *zone) != 0)
			grain = (Grain){GRAIN_EXACT};
		else if (grain.zone != NULL)
			*zone = grain.zone;
		grains = lappend(grains, list_make2_int(grain.seconds, grain.zone != NULL));
	}
	return grains;
}

/* Whether the engine's groups are the query's own, so that each comes exactly once. */
static bool
groups_are_final(const Scope *scope, const PathTarget *target, List *clause)
{
	ListCell *cell;

	foreach(cell, target->exprs)
	{
		const Attribute *attribute = scope_attribute(scope, lfirst(cell));
		Oid collation = exprCollation(lfirst(cell));
		Partial partial;

		if (IsA(lfirst(cell), Aggref))
		{
			if (!find_partial(scope, lfirst(cell), &partial) || partial_is_key(&partial))
				return false;
		}
		else if (attribute == NULL || attribute->column->type == TYPE_JSON ||
				 exprType(lfirst(cell)) != attribute->type ||
				 (OidIsValid(collation) && !get_collation_isdeterministic(collation)))
			return false;
	}
	foreach(cell, clause)
		if (lfirst_node(SortGroupClause, cell)->eqop >= FirstGenbkiObjectId)
			return false;
	return true;
}

/* NULL if the engine cannot yield the target. */
Path *
groups_path(PlannerInfo *root, RelOptInfo *table, RelOptInfo *output, const GroupsWanted *wanted)
{
	const Planning *planning = table->fdw_private;
	Cost cost = planning->reading_cost * AGGREGATE_COST_SHARE;
	Node *uses = (Node *) wanted->uses;
	List *columns = NIL;
	List *aggregates = NIL;
	const char *zone = NULL;
	List *targets;
	List *grains;
	List *top;
	double groups;
	Path *path;

	if (contain_volatile_functions(uses) || contain_subplans(uses) ||
		expression_returns_set(uses) ||
		!find_leaves(planning, wanted->target, &columns, &aggregates))
		return NULL;
	grains = plan_grains(wanted->uses, columns, &zone);

	/* The conditions' columns are listed only so that they can be named; they stay NULL. */
	targets = add_to_flat_tlist(add_to_flat_tlist(NIL, columns), aggregates);
	targets = add_to_flat_tlist(targets, pull_var_clause((Node *) planning->pushed, 0));

	top = wanted->are_final ? plan_top_groups(root, table, aggregates) : NIL;
	groups = columns != NIL ? estimate_num_groups(root, columns, table->rows, NULL, NULL) : 1;
	path = (Path *) create_foreign_upper_path(
		root, output, wanted->target, PATH_ROWS(groups), cost, cost + groups * cpu_operator_cost,
		NIL,
		PATH_PRIVATE(list_make3(planning->pushed, targets,
								list_make4(list_make1_oid(planning->scope.table->id), top, grains,
										   makeString(pstrdup(zone != NULL ? zone : ""))))));

	/* Under a Gather, each of its processes would compute the whole aggregate. */
	path->parallel_safe = false;
	return path;
}

static GroupsWanted
groups_for(const RelOptInfo *table, PathTarget *target, List *clause)
{
	const Planning *planning = table->fdw_private;
	List *keys = key_expressions(target, clause);

	/* In PostgreSQL's own partial target, a key that a condition fixes shows only its columns. */
	if (list_length(keys) < list_length(clause))
		keys = pull_var_clause((Node *) target->exprs, ALL_LEAVES);
	return (GroupsWanted){target, keys, groups_are_final(&planning->scope, target, clause)};
}

typedef struct Merge
{
	PathTarget *target;
	AggSplit split;
	List *clause;
	List *pathkeys;
	List *having;
	bool has_keys; /* the clause can be empty because a condition fixes them all */
	bool are_final;
} Merge;

static void
add_merge_paths(PlannerInfo *root, RelOptInfo *output, Path *partial, const Merge *merge)
{
	List *keys = key_expressions(partial->pathtarget, merge->clause);
	double groups = keys != NIL ? estimate_num_groups(root, keys, partial->rows, NULL, NULL) : 1;
	AggClauseCosts costs = {0};

	if (merge->split != AGGSPLIT_SIMPLE)
		get_agg_clause_costs(root, merge->split, &costs);

	/* A sorted aggregate only needs equal keys to be neighbours, and then it never spills. */
	if (!merge->are_final && merge->clause != NIL && grouping_is_hashable(merge->clause))
		add_path(output, (Path *) create_agg_path(root, output, partial, merge->target, AGG_HASHED,
												  merge->split, merge->clause, merge->having,
												  &costs, groups));
	if (!grouping_is_sortable(merge->clause))
		return;
	if (!merge->are_final && merge->pathkeys != NIL)
		partial = (Path *) create_sort_path(root, output, partial, merge->pathkeys, -1);
	add_path(output,
			 (Path *) create_agg_path(root, output, partial, merge->target,
									  merge->has_keys ? AGG_SORTED : AGG_PLAIN, merge->split,
									  merge->clause, merge->having, &costs, groups));
}

void
add_final_aggregate(PlannerInfo *root, RelOptInfo *output, Path *partial, Node *having,
					bool are_final)
{
	add_merge_paths(root, output, partial,
					&(Merge){output->reltarget, AGGSPLIT_FINAL_DESERIAL, group_clause(root),
							 root->group_pathkeys, (List *) having, root->parse->groupClause != NIL,
							 are_final});
}

static bool
states_are_results(const Scope *scope, const PathTarget *target)
{
	ListCell *cell;
	Partial partial;

	foreach(cell, target->exprs)
		if (IsA(lfirst(cell), Aggref) &&
			!(find_partial(scope, lfirst(cell), &partial) && state_is_result(&partial)))
			return false;
	return true;
}

static void
add_grouping_paths(PlannerInfo *root, RelOptInfo *table, RelOptInfo *output, Node *having)
{
	List *clause = root->parse->groupClause;
	GroupsWanted wanted =
		groups_for(table, partial_target(root, output->reltarget, having), clause);

	/* Without keys there must be a row even if the engine has no group. */
	bool needs_no_merge =
		wanted.are_final && clause != NIL && having == NULL &&
		states_are_results(&((Planning *) table->fdw_private)->scope, wanted.target);
	Path *path;

	if (needs_no_merge)
		wanted.target = output->reltarget;
	if ((path = groups_path(root, table, output, &wanted)) == NULL)
		return;
	if (needs_no_merge)
		add_path(output, path);
	else
		add_final_aggregate(root, output, path, having, wanted.are_final);
}

static void
add_distinct_paths(PlannerInfo *root, RelOptInfo *table, RelOptInfo *output)
{
	GroupsWanted wanted =
		groups_for(table, table->cheapest_total_path->pathtarget, root->parse->distinctClause);
	Path *path = groups_path(root, table, output, &wanted);

	if (path == NULL || root->parse->hasDistinctOn || root->parse->hasTargetSRFs)
		return;
	if (wanted.are_final)
		add_path(output, path);
	else
		add_merge_paths(root, output, path,
						&(Merge){wanted.target, AGGSPLIT_SIMPLE, distinct_clause(root),
								 root->distinct_pathkeys, NIL, true});
}

/* PostgreSQL merges the groups of all partitions. */
static void
add_partition_path(PlannerInfo *root, RelOptInfo *table, RelOptInfo *output)
{
	GroupsWanted wanted = groups_for(table, output->reltarget, root->parse->groupClause);
	Path *path = groups_path(root, table, output, &wanted);

	if (path != NULL)
		add_path(output, path);
}

/* A condition that PostgreSQL tests, a security one included, needs the rows. */
bool
can_aggregate(const PlannerInfo *root, RelOptInfo *table)
{
	const Planning *planning = table->fdw_private;

	return pushdown_enabled && IS_SIMPLE_REL(table) && planning != NULL && !IS_DUMMY_REL(table) &&
		   planning->kept == NIL && !planning->has_other_bounds &&
		   root->parse->groupingSets == NIL && bms_is_empty(table->lateral_relids);
}

void
ncdcGetForeignUpperPaths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
						 RelOptInfo *output, void *extra)
{
	const GroupPathExtraData *grouping = extra;

	if (!can_aggregate(root, input))
		return;
	if (stage == UPPERREL_GROUP_AGG)
		add_grouping_paths(root, input, output, grouping->havingQual);
	else if (stage == UPPERREL_DISTINCT)
		add_distinct_paths(root, input, output);
	else if (stage == UPPERREL_PARTIAL_GROUP_AGG &&
			 grouping->patype == PARTITIONWISE_AGGREGATE_PARTIAL)
		add_partition_path(root, input, output);
}

ForeignScan *
plan_aggregate(ForeignPath *path, List *targets)
{
	return make_foreignscan(targets, NIL, 0, list_nth(path->fdw_private, PATH_CONDITIONS),
							list_nth(path->fdw_private, PATH_PLAN_PRIVATE),
							list_nth(path->fdw_private, PATH_SCAN_TARGETS), NIL, NULL);
}
