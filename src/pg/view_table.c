/*
 * view_table.c
 *		Finding the source of a weather view's foreign table, and checking the right to read it.
 */
#include "pg/view_table.h"

#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#define MAKE_AGAIN "Drop the view, and call ncdc.create_views again."

int
period_of_options(List *options)
{
	DefElem *option = list_length(options) == 1 ? linitial(options) : NULL;

	for (int period = 0; option != NULL && period < PERIOD_COUNT; period++)
		if (strcmp(option->defname, PERIOD_OPTION) == 0 &&
			strcmp(defGetString(option), period_names[period]) == 0)
			return period;
	return -1;
}

Oid
source_of_view_table(Relation relation)
{
	const TupleConstr *constraints = RelationGetDescr(relation)->constr;

	if (relation->rd_rel->relkind != RELKIND_FOREIGN_TABLE ||
		period_of_options(GetForeignTable(RelationGetRelid(relation))->options) < 0)
		return InvalidOid;
	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
	{
		NullTest *test = stringToNode(constraints->check[i].ccbin);

		if (IsA(test, NullTest) && IsA(test->arg, Const) &&
			((Const *) test->arg)->consttype == REGCLASSOID)
			return DatumGetObjectId(((Const *) test->arg)->constvalue);
	}
	return InvalidOid;
}

void
describe_view_table(Table *table, Relation relation, Period period)
{
	Oid source = source_of_view_table(relation);

	if (!OidIsValid(source) || relation->rd_rel->relispartition)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("foreign table \"%s\" is not as ncdc.create_views made it",
					   RelationGetRelationName(relation)),
				errhint(MAKE_AGAIN));
	LockRelationOid(source, AccessShareLock);
	require_our_table(source);
	if (find_inheritance_children(source, NoLock) != NIL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the views of \"%s\" cannot read the tables that inherit from it",
					   get_rel_name(source)),
				errhint("Give one foreign table a path that covers all the files."));

	table->source = describe_table(source);
	table->view = weather_view(current_arena(), table->source->schema, period);
	if (table->view == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("format %s has no %s view", table->source->schema->format->name,
					   period_names[period]),
				errhint(MAKE_AGAIN));
	table->reading = table->source->reading;
}

void
require_source_rights(Oid source, Oid role)
{
	if (pg_class_aclcheck(source, role, ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(source, role, ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE, get_rel_name(source));
}

bool
is_declared_in_source(const Table *source, const WeatherView *view, int column)
{
	for (int i = 0; i < source->attribute_count; i++)
		if (source->attributes[i].column != NULL &&
			source->attributes[i].column->id == view->columns[column].reveals)
			return true;
	return false;
}

/* An attribute of the source that those columns need and the role may not read, or else 0. */
static AttrNumber
find_forbidden_input(const Table *source, const WeatherView *view, ColumnSet columns, Oid role)
{
	ColumnSet inputs = {0};

	if (pg_class_aclcheck(source->id, role, ACL_SELECT) == ACLCHECK_OK)
		return InvalidAttrNumber;
	add_view_inputs(current_arena(), view, columns, &inputs);
	for (AttrNumber number = 1; number <= source->attribute_count; number++)
	{
		const Column *column = source->attributes[number - 1].column;

		if (column != NULL && column_set_has(inputs, column->id) &&
			pg_attribute_aclcheck(source->id, number, role, ACL_SELECT) != ACLCHECK_OK)
			return number;
	}
	return InvalidAttrNumber;
}

static bool
is_hidden_from(const Table *source, const WeatherView *view, int column, Oid role)
{
	return !is_declared_in_source(source, view, column) && !owns_relation(source->id, role);
}

bool
may_read_view_column(const Table *source, const WeatherView *view, int column, Oid role)
{
	ColumnSet columns = {0};

	column_set_add(&columns, column);
	return !is_hidden_from(source, view, column, role) &&
		   find_forbidden_input(source, view, columns, role) == InvalidAttrNumber;
}

void
require_view_rights(const Table *table, ColumnSet columns, Oid role)
{
	const Table *source = table->source;
	AttrNumber forbidden = find_forbidden_input(source, table->view, columns, role);

	require_source_rights(source->id, role);
	if (forbidden != InvalidAttrNumber)
		aclcheck_error_col(ACLCHECK_NO_PRIV, OBJECT_COLUMN, get_rel_name(source->id),
						   get_attname(source->id, forbidden, false));
	for (int id = 0; id < FIRST_HEADER_COLUMN; id++)
		if (column_set_has(columns, id) && is_hidden_from(source, table->view, id, role))
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("permission denied for column \"%s\" of a view on \"%s\"",
						   table->schema->columns[id]->name, get_rel_name(source->id)),
					errdetail(
						"That table lacks the column that it is made of, and has another owner."));
}
