/*
 * planning.h
 *		What the planner knows of a foreign table, without having read any of it.
 */
#ifndef NCDC_PLANNING_H
#define NCDC_PLANNING_H

#include "plan/plan.h"
#include "translate/conditions.h"

typedef struct Planning
{
	Scope scope;
	double files;
	double effort;
	Cost reading_cost; /* of all files, by one process */
	List *pushed;	   /* conditions, with those that use no column */
	List *kept;		   /* those that PostgreSQL tests */
	bool has_other_bounds;
} Planning;

static inline bool
is_only_table(const PlannerInfo *root, const RelOptInfo *rel)
{
	return rel->reloptkind == RELOPT_BASEREL && bms_membership(root->all_baserels) == BMS_SINGLETON;
}

/* plan_top.c: a plan's PRIVATE_TOP.  The sort stays; it just gets few rows. */
extern List *plan_top_rows(PlannerInfo *root, RelOptInfo *rel);
extern List *plan_top_groups(PlannerInfo *root, RelOptInfo *input, List *aggregates);

/* plan_aggregate.c */
typedef struct GroupsWanted
{
	PathTarget *target;
	List *uses;		/* the expressions through which the query sees the grouped columns */
	bool are_final; /* each group comes once, and is one of the query's */
} GroupsWanted;

extern bool can_aggregate(const PlannerInfo *root, RelOptInfo *table);
extern PathTarget *partial_target(PlannerInfo *root, PathTarget *target, Node *having);
extern Path *groups_path(PlannerInfo *root, RelOptInfo *table, RelOptInfo *output,
						 const GroupsWanted *wanted);
extern void add_final_aggregate(PlannerInfo *root, RelOptInfo *output, Path *partial, Node *having,
								bool are_final);
extern ForeignScan *plan_aggregate(ForeignPath *path, List *targets);

#endif
