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
	if (pg_class_aclcheck(source, relation->rd_rel->relowner, ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE, get_rel_name(source));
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

bool
may_read_view_column(const Table *source, const WeatherView *view, int column, Oid role)
{
	for (int i = 0; i < source->attribute_count; i++)
		if (source->attributes[i].column != NULL &&
			source->attributes[i].column->id == view->columns[column].reveals)
			return true;
	return owns_relation(source->id, role);
}
