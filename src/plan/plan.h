/*
 * plan.h
 *		The foreign-data wrapper's entry points for planning, and what its plans carry.
 */
#ifndef NCDC_PLAN_H
#define NCDC_PLAN_H

#include "pg/compat.h"

#include "foreign/fdwapi.h"

/* fdw_private of every plan.  fdw_exprs has the pushed conditions. */
enum
{
	PRIVATE_TABLE, /* a list of its OID */
	PRIVATE_TOP,   /* NIL, or integers by TOP_* */

	/* A scan that returns rows. */
	PRIVATE_ATTRIBUTES, /* the numbers of those that it fills */

	/* An aggregate, whose scanrelid is 0. */
	PRIVATE_GRAINS = PRIVATE_ATTRIBUTES, /* for each leading Var of fdw_scan_tlist */
	PRIVATE_GRAIN_ZONE					 /* a String; empty for the session's */
};

enum
{
	TOP_PLACE, /* of the first sort key, among the attributes or the aggregates; from 0 */
	TOP_LIMIT,
	TOP_DESCENDING,
	TOP_NULLS_FIRST,
	TOP_KEEPS_TIES
};

/* plan_scan.c */
extern bool ncdcIsForeignScanParallelSafe(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry);
extern void ncdcGetForeignRelSize(PlannerInfo *root, RelOptInfo *rel, Oid table_id);
extern void ncdcGetForeignPaths(PlannerInfo *root, RelOptInfo *rel, Oid table_id);
extern ForeignScan *ncdcGetForeignPlan(PlannerInfo *root, RelOptInfo *rel, Oid table_id,
									   ForeignPath *path, List *targets, List *clauses,
									   Plan *outer_plan);

/* plan_aggregate.c */
extern void ncdcGetForeignUpperPaths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
									 RelOptInfo *output, void *extra);

/* plan_join.c */
extern void watch_joins(void);

#endif
