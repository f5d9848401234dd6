/*
 * operand.h
 *		The column side of a comparison, and the values that make the comparison true.
 */
#ifndef NCDC_OPERAND_H
#define NCDC_OPERAND_H

#include "pg/datum.h"

/* How an expression's Vars map to a table's attributes. */
typedef struct Scope
{
	const Table *table;
	int relid;			  /* while planning: the table's range table entry; otherwise 0 */
	List *scan_targets;	  /* what INDEX_VAR refers to */
	PlanState *plan;	  /* for parameters */
	ExprContext *context; /* NULL while planning */
} Scope;

/* A column, perhaps under functions that keep its order. */
typedef struct Operand
{
	const Attribute *attribute;
	Expr *expression;
	bool is_bare;
	bool uses_session_zone;
	pg_tz *named_zone;
} Operand;

/* What a column's value must be, relative to the other side, as bits. */
#define BELOW 1
#define EQUAL 2
#define ABOVE 4

typedef struct Interval64
{
	int64 from;
	int64 until;
} Interval64;

typedef struct Prober Prober;

/* NULL unless it is one of the table's exact attributes, relabelled or not. */
extern const Attribute *scope_attribute(const Scope *scope, Node *node);
extern bool find_operand(const Scope *scope, Expr *expression, Operand *operand);

/* The comparison function of a built-in operator, or InvalidOid if probing would not be exact. */
extern Oid operand_comparison(Operand *operand, Oid operator_id);

extern Prober *prober_create(const Scope *scope, const Operand *operand, Oid comparison,
							 bool column_is_left);

/* Appends the intervals of the column's values that compare to the datum as wanted. */
extern void probe_bounds(Prober *prober, Datum other, int wanted, ByteBuffer *intervals);

/* Shared with the analysis of group keys. */
extern const char *constant_text(Node *node);
extern bool is_unit(Node *node, const char *unit);
extern bool find_zone_name(Node *node, const char **name); /* of a constant; NULL for UTC */

#endif
