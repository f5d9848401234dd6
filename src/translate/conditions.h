/*
 * conditions.h
 *		From SQL conditions to the engine's filters.
 */
#ifndef NCDC_CONDITIONS_H
#define NCDC_CONDITIONS_H

#include "translate/operand.h"

#include "engine/filter.h"

/* Whether the engine tests it exactly as PostgreSQL would.  No parameter is evaluated. */
extern bool condition_is_pushable(const Scope *scope, Expr *condition);

/*
 * Evaluates the parameters of some pushable conditions, appends a filter that
 * needs them all, and returns its offset; or NO_FILTER for an empty list.
 */
extern int64 compile_conditions(const Scope *scope, List *conditions, ByteBuffer *filters);

/* For translating expressions: appends a filter for a condition, or returns false. */
extern bool translate_condition(const Scope *scope, Node *condition, bool negated, ByteBuffer *out);

#endif
