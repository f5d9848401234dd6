/*
 * view_table.h
 *		The foreign table behind a weather view, which stands for its source's hours, days or
 *months.
 *
 * Its only option is "period".  Its check constraint names the source as a regclass, so
 * that renames and dumps keep the link.  It reads the source with its owner's rights.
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

/* The role must be able to read the source.  Only its owner sees past the source's own columns. */
extern bool may_read_view_column(const Table *source, const WeatherView *view, int column,
								 Oid role);

#endif
