/*
 * view_table.h
 *		The foreign table behind a weather view.
 *
 * Its only option is "period".  Its check constraint names the source as a regclass, so
 * that renames and dumps keep the link.  A grant on it gives no right to the source:
 * each scan checks that for the view's owner, or under security_invoker for its reader.
 */
#ifndef NCDC_VIEW_TABLE_H
#define NCDC_VIEW_TABLE_H

#include "pg/table.h"

#include "utils/relcache.h"

#define PERIOD_OPTION "period"

/* The Period that a foreign table's options name, or -1 if it is an ordinary one. */
extern int period_of_options(List *options);

/* InvalidOid if the source is gone, or if the relation is no view's table. */
extern Oid source_of_view_table(Relation relation);

/* Locks the source, and sets the table's source, view and reading. */
extern void describe_view_table(Table *table, Relation relation, Period period);

/* Raises an error unless the role has SELECT on the source, or on one of its columns. */
extern void require_source_rights(Oid source, Oid role);

/* Whether the source has the column that the view's tells most about. */
extern bool is_declared_in_source(const Table *source, const WeatherView *view, int column);

/*
 * The role needs SELECT on each column of the source that the view's is made of.  Only the
 * source's owner sees past its declared columns.  The second raises an error for a refusal.
 */
extern bool may_read_view_column(const Table *source, const WeatherView *view, int column,
								 Oid role);
extern void require_view_rights(const Table *table, ColumnSet columns, Oid role);

#endif
