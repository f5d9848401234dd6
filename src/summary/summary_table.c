/*
 * summary_table.c
 *		The table that users read: making it, changing it, and keeping others' code off it.
 */
#include "summary/summary_table.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/transam.h"
#include "commands/defrem.h"
#include "commands/trigger.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

static bool
has_computed_index(Relation summary)
{
	bool found = false;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(summary))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		found |=
			RelationGetIndexExpressions(index) != NIL || RelationGetIndexPredicate(index) != NIL;
		index_close(index, AccessShareLock);
	}
	return found;
}

/* What would run code when the table is written; an earlier owner may have left it there. */
static const char *
find_code(Relation summary)
{
	TupleDesc descriptor = RelationGetDescr(summary);
	const TupleConstr *constraints = descriptor->constr;

	for (int i = 0; summary->trigdesc != NULL && i < summary->trigdesc->numtriggers; i++)
		if (summary->trigdesc->triggers[i].tgenabled == TRIGGER_FIRES_ALWAYS ||
			summary->trigdesc->triggers[i].tgenabled == TRIGGER_FIRES_ON_REPLICA)
			return "a trigger that is enabled for replicas";
	for (int i = 0; i < descriptor->natts; i++)
		if (TupleDescAttr(descriptor, i)->atttypid >= FirstNormalObjectId)
			return "a column of a type that is not built in";
	if (constraints != NULL && constraints->num_check + constraints->num_defval > 0)
		return "a check constraint, default or generated column";
	if (summary->rd_rules != NULL || summary->rd_rel->relforcerowsecurity ||
		summary->rd_rel->relispartition)
		return "a rule, forced row security or partition bounds";
	if (RelationGetStatExtList(summary) != NIL)
		return "extended statistics";
	if (summary->rd_rel->relowner != GetUserId())
		return "another owner than its source";
	return has_computed_index(summary) ? "an index with an expression or condition" : NULL;
}

void
require_plain_summary(Oid id)
{
	Relation summary = table_open(id, RowExclusiveLock);
	const char *code = find_code(summary);

	if (code != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("summary \"%s\" has %s", RelationGetRelationName(summary), code),
				errdetail("A refresh runs no code that is attached to the summary."),
				errhint("Undo that, and put any logic of your own in a view."));
	table_close(summary, NoLock);
}

void
require_same_kind(Oid id, const Definition *definition)
{
	ListCell *cell;

	for_each_from(cell, definition->columns, definition->group_by_count)
	{
		const SummaryColumn *column = lfirst(cell);

		if (get_attnum(id, column->name) <= 0)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("summary \"%s\" does not fit the format of its source", get_rel_name(id)),
				errdetail("That format has a summary of the kind \"%s\", with a column \"%s\".",
						  definition->suffix, column->name),
				errhint("Call ncdc.unsummarize, then ncdc.summarize."));
	}
}

void
empty_summary(Oid id)
{
	require_plain_summary(id);

	/* This keeps ordinary triggers, which any grantee may add, from firing. */
	(void) set_config_option("session_replication_role", "replica", PGC_SUSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
	run_sql(psprintf("DELETE FROM ONLY %s", qualified_name(id)), NULL);
}

void
give_to_owner(Oid summary, Oid source)
{
	catalog_sql(psprintf("ALTER TABLE %s OWNER TO %s", qualified_name(summary),
						 quote_identifier(GetUserNameFromId(relation_owner(source), false))),
				NULL);
}

static char *
column_clause(const SummaryColumn *column)
{
	return psprintf("%s %s", quote_identifier(column->name), column->type);
}

static void
comment_on(const char *summary, const SummaryColumn *column)
{
	run_sql(psprintf("COMMENT ON COLUMN %s.%s IS %s", summary, quote_identifier(column->name),
					 quote_literal_cstr(column->comment)),
			NULL);
}

Oid
create_summary(Oid source, const Definition *definition)
{
	Oid schema = get_rel_namespace(source);
	char *name = makeObjectName(get_rel_name(source), NULL, definition->suffix);
	char *summary = quote_qualified_identifier(get_namespace_name(schema), name);
	StringInfoData columns;
	ListCell *cell;

	if (OidIsValid(get_relname_relid(name, schema)))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("relation \"%s\" already exists", name),
				errhint("The summary needs that name. Drop or rename the other relation."));
	initStringInfo(&columns);
	foreach(cell, definition->columns)
		appendStringInfo(&columns, "%s%s", columns.len > 0 ? ", " : "",
						 column_clause(lfirst(cell)));

	/* Without a replica identity, a publication of all tables would forbid DELETE. */
	run_sql(
		psprintf(
			"CREATE TABLE %s (%s); ALTER TABLE %s REPLICA IDENTITY FULL; COMMENT ON TABLE %s IS "
			"'A summary that ncdc_fdw keeps; each refresh replaces its rows'",
			summary, columns.data, summary, summary),
		NULL);
	foreach(cell, definition->columns)
		comment_on(summary, lfirst(cell));
	if (relation_owner(source) != GetUserId())
		give_to_owner(get_relname_relid(name, schema), source);
	return get_relname_relid(name, schema);
}

static bool
has_column(const Definition *definition, const char *name)
{
	ListCell *cell;

	foreach(cell, definition->columns)
		if (strcmp(((SummaryColumn *) lfirst(cell))->name, name) == 0)
			return true;
	return false;
}

bool
regroup_summary(const Schedule *old, const Definition *definition)
{
	const char *summary = qualified_name(old->summary);
	Identity identity = become_role(relation_owner(old->source));
	bool changed = false;
	ListCell *cell;

	require_plain_summary(old->summary);
	require_same_kind(old->summary, definition);
	foreach(cell, old->group_by)
		if (!has_column(definition, lfirst(cell)) && get_attnum(old->summary, lfirst(cell)) > 0)
		{
			run_sql(
				psprintf("ALTER TABLE %s DROP COLUMN %s", summary, quote_identifier(lfirst(cell))),
				NULL);
			changed = true;
		}
	foreach(cell, definition->columns)
		if (get_attnum(old->summary, ((SummaryColumn *) lfirst(cell))->name) <= 0)
		{
			run_sql(psprintf("ALTER TABLE %s ADD COLUMN %s", summary, column_clause(lfirst(cell))),
					NULL);
			comment_on(summary, lfirst(cell));
			changed = true;
		}
	if (changed)
		empty_summary(old->summary);
	restore_identity(identity);
	return changed;
}
