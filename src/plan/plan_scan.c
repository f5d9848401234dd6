/*
 * plan_scan.c
 *		Sizes, paths and plans of scans that return rows.
 */
#include "plan/planning.h"

#include <math.h>

#include "access/sysattr.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"

#include "scan/workers.h"
#include "catalog/profile.h"
#include "catalog/table_cache.h"

#define TYPICAL_COMPRESSION 6

/* With so many files, sampling their folders would take longer than a cached query should. */
#define MANY_FILES 1000

/* Those that are read for every row, and not only for the rows that are returned. */
#define TYPICAL_CACHED_COLUMNS 2

/* In PostgreSQL's cost units. */
#define COST_OF_EFFORT 1.2e-5
#define COST_OF_RECORD 0.001
#define COST_OF_LISTED_FILE 0.05
#define COST_OF_JUDGED_FILE 0.005
#define EXTRA_OF_GATHERED_ROW 0.002 /* as a part of parallel_tuple_cost */

/* The scan itself runs its columns' casts and domain checks, and tests a partition's bounds. */
bool
ncdcIsForeignScanParallelSafe(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	const Table *table = describe_table(entry->relid);
	List *expressions = list_copy(table->bounds);

	/* A view starts workers of its own, and its rows come from one process. */
	if (table->view != NULL)
		return false;
	for (int i = 0; i < table->attribute_count; i++)
		if (table->attributes[i].column != NULL && !table->attributes[i].is_exact)
			expressions = lappend(expressions, attribute_cast(&table->attributes[i]));
	return max_parallel_hazard(&(Query){T_Query, .havingQual = (Node *) expressions}) ==
		   PROPARALLEL_SAFE;
}

static List *
needed_attributes(RelOptInfo *rel, List *conditions)
{
	const Table *table = ((Planning *) rel->fdw_private)->scope.table;
	List *all = all_attribute_numbers(table);
	Bitmapset *used = NULL;
	List *needed = NIL;
	ListCell *cell;

	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &used);
	pull_varattnos((Node *) conditions, rel->relid, &used);
	pull_varattnos((Node *) unpushable_bounds(table), 1, &used);
	if (bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, used))
		return all;
	foreach(cell, all)
		if (bms_is_member(lfirst_int(cell) - FirstLowInvalidHeapAttributeNumber, used))
			needed = lappend_int(needed, lfirst_int(cell));
	return needed;
}

static ColumnSet
used_columns(const Table *table, RelOptInfo *rel)
{
	ColumnSet columns = {0};
	ListCell *cell;

	foreach(cell, needed_attributes(rel, extract_actual_clauses(rel->baserestrictinfo, false)))
		column_set_add(&columns, table->attributes[lfirst_int(cell) - 1].column->id);
	return columns;
}

static void
estimate_size(RelOptInfo *rel, Planning *planning)
{
	const Table *table = planning->scope.table;
	ManifestHead cache;
	bool has_cache = load_cache_head(table->source != NULL ? table->source : table, &cache);
	Volume volume = has_cache && cache.files >= MANY_FILES ? cache.volume : table_volume(table);
	double cached = 0; /* the part of the files that need not be read */
	double pages = volume.bytes / BLCKSZ;

	/* ANALYZE has measured rows per page, which holds as files come and go. */
	if (rel->tuples >= 0 && rel->pages > 0)
		rel->tuples *= Max(rint(pages), 1) / rel->pages;
	else
		rel->tuples = (volume.bytes + volume.packed_bytes * (TYPICAL_COMPRESSION - 1)) /
					  table->schema->format->row_bytes;
	rel->tuples = clamp_row_est(rel->tuples);
	planning->files = volume.files;
	planning->workers = workers_for(reading_effort(volume));

	if (has_cache && table->source == NULL &&
		column_set_outside(used_columns(table, rel), cache.offered) == 0)
		cached = Min(cache.cached_bytes / Max(volume.bytes, 1), 1);
	planning->effort = (1 - cached) * reading_effort(volume) +
					   cached_effort(cached * rel->tuples, TYPICAL_CACHED_COLUMNS);
	planning->reading_cost =
		1 + planning->effort * COST_OF_EFFORT + (1 - cached) * rel->tuples * COST_OF_RECORD;
}

static Node *
without_placeholders(Node *node, void *unused)
{
	while (node != NULL && IsA(node, PlaceHolderVar))
		node = (Node *) ((PlaceHolderVar *) node)->phexpr;
	return expression_tree_mutator(node, without_placeholders, NULL);
}

/* Grouping sets wrap a view's columns in placeholders.  Those of a join may stand for a NULL. */
Node *
as_scanned(const Planning *planning, Node *node)
{
	return planning->is_alone ? without_placeholders(node, NULL) : node;
}

static bool
is_pushed(const Planning *planning, const RestrictInfo *condition)
{
	return pushdown_enabled &&
		   condition_is_pushable(&planning->scope,
								 (Expr *) as_scanned(planning, (Node *) condition->clause));
}

/*
 * The engine tests its conditions in order, and before PostgreSQL's.  So one that could
 * leak a row's content is kept if a condition of row security before it is.
 */
static void
split_conditions(const Planning *planning, List *conditions, List **pushed, List **kept)
{
	Index least_kept = UINT_MAX;
	ListCell *cell;

	foreach(cell, conditions)
	{
		RestrictInfo *condition = lfirst(cell);

		if (!is_pushed(planning, condition))
			least_kept = Min(least_kept, condition->security_level);
	}
	foreach(cell, conditions)
	{
		RestrictInfo *condition = lfirst(cell);
		List **list = (condition->leakproof || condition->security_level <= least_kept) &&
							  is_pushed(planning, condition) ?
						  pushed :
						  kept;

		*list = lappend(*list, condition->clause);
	}
}

/* As PostgreSQL orders them for a scan: by security, then by cost, then as written. */
static List *
in_test_order(PlannerInfo *root, List *conditions)
{
	List *ordered = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		RestrictInfo *condition = lfirst(cell);
		int place = list_length(ordered);
		QualCost cost;

		cost_qual_eval_node(&cost, (Node *) condition, root);
		for (; place > 0; place--)
		{
			RestrictInfo *before = list_nth(ordered, place - 1);

			if (before->security_level != condition->security_level ?
					before->security_level < condition->security_level :
					before->eval_cost.per_tuple <= cost.per_tuple)
				break;
		}
		ordered = list_insert_nth(ordered, place, condition);
	}
	return ordered;
}

void
ncdcGetForeignRelSize(PlannerInfo *root, RelOptInfo *rel, Oid table_id)
{
	Planning *planning = palloc0(sizeof(Planning));

	rel->fdw_private = planning;
	planning->scope = (Scope){describe_table(table_id), (int) rel->relid};
	planning->is_alone = is_only_table(root, rel);
	planning->has_other_bounds = unpushable_bounds(planning->scope.table) != NIL;
	split_conditions(planning, in_test_order(root, rel->baserestrictinfo), &planning->pushed,
					 &planning->kept);
	estimate_size(rel, planning);
	rel->rows = clamp_row_est(
		rel->tuples * clauselist_selectivity(root, rel->baserestrictinfo, 0, JOIN_INNER, NULL));
}

/* "share" is the part of the files that one process reads. */
static Path *
scan_path(PlannerInfo *root, RelOptInfo *rel, Relids outer, double rows, double share, Cost startup)
{
	const Planning *planning = rel->fdw_private;
	Cost total = startup + share * planning->reading_cost + rows * cpu_tuple_cost;

	if (planning->kept != NIL)
		total += share * rel->tuples * (cpu_tuple_cost + rel->baserestrictcost.per_tuple);
	return (Path *) create_foreignscan_path(root, rel, NULL, PATH_ROWS(rows), startup, total, NIL,
											outer, PATH_PRIVATE(NIL));
}

/* NULL if the scan cannot be shared. */
static Path *
shared_path(PlannerInfo *root, RelOptInfo *rel, Cost startup)
{
	int workers = ((Planning *) rel->fdw_private)->workers;
	double processes = workers + (parallel_leader_participation ? Max(0, 1 - 0.3 * workers) : 0);
	Path *path;

	if (!rel->consider_parallel || workers == 0 || !bms_is_empty(rel->lateral_relids))
		return NULL;
	path = scan_path(root, rel, NULL, clamp_row_est(rel->rows / processes), 1 / processes, startup);
	path->parallel_aware = true;
	path->parallel_workers = workers;
	return path;
}

/*
 * At its own price of a row, PostgreSQL gathers only those that a filter has thinned out.
 * But taking a row from a worker costs about as much as building it, and saves the reading.
 */
static Path *
gathered_path(PlannerInfo *root, RelOptInfo *rel, const Path *alone, Path *shared)
{
	const Planning *planning = rel->fdw_private;
	Path *path = (Path *) create_gather_path(root, rel, shared, rel->reltarget, NULL, &rel->rows);
	double share_of_workers = shared->parallel_workers / (shared->parallel_workers + 1.0);

	path->total_cost = alone->total_cost - share_of_workers * planning->effort * COST_OF_EFFORT +
					   parallel_setup_cost +
					   rel->rows * parallel_tuple_cost * EXTRA_OF_GATHERED_ROW;
	path->total_cost = Max(path->total_cost, path->startup_cost);
	return path;
}

static bool
is_own_member(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *class,
			  EquivalenceMember *member, void *attribute)
{
	Operand operand;

	return find_operand(&((Planning *) rel->fdw_private)->scope, member->em_expr, &operand) &&
		   operand.value->attribute == attribute;
}

/* The column that a pushed comparison narrows, if the index knows it; or NULL. */
static const Column *
narrowed_column(const Planning *planning, const Profile *profile, RestrictInfo *condition)
{
	OpExpr *call = (OpExpr *) condition->clause;
	Operand operand;

	if (!is_opclause(call) || !is_pushed(planning, condition) ||
		(!find_operand(&planning->scope, linitial(call->args), &operand) &&
		 !find_operand(&planning->scope, lsecond(call->args), &operand)))
		return NULL;
	return profile_share(profile, operand.value->attribute->column->id) < 1 ?
			   operand.value->attribute->column :
			   NULL;
}

/* The part of the files that the index leaves, given the conditions of a join. */
static double
share_left_by(PlannerInfo *root, RelOptInfo *rel, const Profile *profile, List *conditions)
{
	double least = 1;
	ListCell *cell;

	foreach(cell, conditions)
	{
		const Column *column = narrowed_column(rel->fdw_private, profile, lfirst(cell));
		List *together = NIL;
		double share;
		ListCell *other;

		if (column == NULL)
			continue;
		foreach(other, conditions)
			if (narrowed_column(rel->fdw_private, profile, lfirst(other)) == column)
				together = lappend(together, lfirst(other));
		share = profile_share(profile, column->id);

		/* The profile is of one value.  A range leaves its own part, and an open one too much. */
		if (lfirst_node(RestrictInfo, cell)->mergeopfamilies == NIL)
			share = Max(share,
						clauselist_selectivity(root, together, (int) rel->relid, JOIN_INNER, NULL));
		if (lfirst_node(RestrictInfo, cell)->mergeopfamilies != NIL || list_length(together) > 1)
			least = Min(least, share);
	}
	return least;
}

/* A nested loop is offered only where the index keeps each turn from reading much. */
static void
add_parameterized_paths(PlannerInfo *root, RelOptInfo *rel)
{
	const Planning *planning = rel->fdw_private;
	const Table *table = planning->scope.table;
	List *conditions = list_copy(rel->joininfo);
	List *tried = NIL;
	Profile profile;
	ListCell *cell;

	if ((conditions == NIL && !rel->has_eclass_joins) || !summaries_enabled ||
		!load_profile(table->view != NULL ? table->source : table, &profile))
		return;
	for (int i = 0; i < table->attribute_count && rel->has_eclass_joins; i++)
		if (table->attributes[i].is_exact &&
			profile_share(&profile, table->attributes[i].column->id) < 1)
			conditions =
				list_concat(conditions, generate_implied_equalities_for_column(
											root, rel, is_own_member, &table->attributes[i],
											rel->lateral_referencers));
	foreach(cell, conditions)
	{
		RestrictInfo *condition = lfirst(cell);
		Relids outer = bms_del_member(bms_union(condition->clause_relids, rel->lateral_relids),
									  (int) rel->relid);
		ParamPathInfo *parameters;
		double share;

		if (!join_clause_is_movable_to(condition, rel) || bms_is_empty(outer) ||
			narrowed_column(planning, &profile, condition) == NULL)
			continue;
		parameters = get_baserel_parampathinfo(root, rel, outer);
		if (list_member_ptr(tried, parameters))
			continue;
		tried = lappend(tried, parameters);
		share = share_left_by(root, rel, &profile, parameters->ppi_clauses);
		if (share < 1)
			add_path(rel, scan_path(root, rel, outer,
									Min(parameters->ppi_rows, clamp_row_est(rel->rows * share)),
									share, planning->files * COST_OF_JUDGED_FILE));
	}
}

void
ncdcGetForeignPaths(PlannerInfo *root, RelOptInfo *rel, Oid table_id)
{
	Cost listing_cost = ((Planning *) rel->fdw_private)->files * COST_OF_LISTED_FILE;
	Path *alone = scan_path(root, rel, rel->lateral_relids, rel->rows, 1, listing_cost);
	Path *shared = shared_path(root, rel, listing_cost);

	/*
	 * In a join, workers have more to do than to pass rows on.
	 * The Gather gets a path of its own, since add_partial_path may free the other.
	 */
	if (shared != NULL && is_only_table(root, rel))
		add_path(rel, gathered_path(root, rel, alone, shared_path(root, rel, listing_cost)));
	if (shared != NULL)
		add_partial_path(rel, shared);
	add_path(rel, alone);
	add_parameterized_paths(root, rel);
}

ForeignScan *
ncdcGetForeignPlan(PlannerInfo *root, RelOptInfo *rel, Oid table_id, ForeignPath *path,
				   List *targets, List *clauses, Plan *outer_plan)
{
	List *conditions = NIL;
	List *pushed = NIL;
	List *kept = NIL;
	ListCell *cell;

	if (IS_UPPER_REL(rel))
		return plan_aggregate(path, targets);

	/* PostgreSQL tests those that use no column once, above the scan. */
	foreach(cell, clauses)
		if (!lfirst_node(RestrictInfo, cell)->pseudoconstant)
			conditions = lappend(conditions, lfirst(cell));
	split_conditions(rel->fdw_private, conditions, &pushed, &kept);
	return make_foreignscan(targets, kept, rel->relid, pushed,
							list_make3(list_make2_oid(table_id, rel->userid),
									   plan_top_rows(root, rel), needed_attributes(rel, kept)),
							NIL, copyObject(pushed), outer_plan);
}
