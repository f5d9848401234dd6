/*
 * table.c
 *		A foreign table's attributes, matched once to its format's columns.
 */
#include "pg/table.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "pg/station_zones.h"
#include "pg/view_table.h"

Oid
natural_type(const Column *column)
{
	static const Oid types[] = {
		[TYPE_INTEGER] = INT4OID,		 [TYPE_BIGINT] = INT8OID,
		[TYPE_DECIMAL] = NUMERICOID,	 [TYPE_FLOAT] = FLOAT8OID,
		[TYPE_BOOLEAN] = BOOLOID,		 [TYPE_DATE] = DATEOID,
		[TYPE_TIMESTAMP] = TIMESTAMPOID, [TYPE_TIMESTAMPTZ] = TIMESTAMPTZOID,
		[TYPE_CIVIL_DAY] = TEXTOID,		 [TYPE_TEXT] = TEXTOID,
		[TYPE_JSON] = JSONBOID};

	return types[column->type];
}

/* A value that is too large for the type is an error wherever it is converted. */
static bool
is_exact(const Attribute *attribute)
{
	const Column *column = attribute->column;
	Oid type = attribute->type;

	if (column->type <= TYPE_DECIMAL && type == NUMERICOID)
		return attribute->typmod < 0 || typmod_scale(attribute->typmod) >= column->scale;
	if (column->type <= TYPE_DECIMAL)
		return column->scale == 0 && (type == INT2OID || type == INT4OID || type == INT8OID);
	return attribute->typmod < 0 && (type == VARCHAROID ? TEXTOID : type) == natural_type(column);
}

Expr *
attribute_cast(const Attribute *attribute)
{
	CaseTestExpr *input = makeNode(CaseTestExpr);
	Node *cast;

	input->typeId = natural_type(attribute->column);
	input->typeMod = -1;
	input->collation = get_typcollation(input->typeId);

	/* A header's cell has no type of its own, so any type may read it from text. */
	cast = coerce_to_target_type(
		NULL, (Node *) input, input->typeId, attribute->type, attribute->typmod,
		attribute->column->id >= FIRST_HEADER_COLUMN ? COERCION_PLPGSQL : COERCION_ASSIGNMENT,
		COERCE_IMPLICIT_CAST, -1);
	if (cast != NULL)
		assign_expr_collations(NULL, cast);
	return (Expr *) cast;
}

static ValueType
header_type(Oid type)
{
	switch (getBaseType(type))
	{
		case INT2OID:
		case INT4OID:
			return TYPE_INTEGER;
		case INT8OID:
			return TYPE_BIGINT;
		case FLOAT4OID:
		case FLOAT8OID:
			return TYPE_FLOAT;
		case NUMERICOID:
			return TYPE_DECIMAL;
		case TIMESTAMPOID:
			return TYPE_TIMESTAMP;
		case DATEOID:
			return TYPE_DATE;
		default:
			return TYPE_TEXT;
	}
}

List *
column_names(const Format *format)
{
	List *names = NIL;

	for (int i = 0; i < format->column_count; i++)
		if (format->columns[i].comment != NULL)
			names = lappend(names, (char *) format->columns[i].name);
	return names;
}

List *
all_attribute_numbers(const Table *table)
{
	List *numbers = NIL;

	for (int i = 0; i < table->attribute_count; i++)
		if (table->attributes[i].column != NULL)
			numbers = lappend_int(numbers, i + 1);
	return numbers;
}

static int
find_column(Table *table, Form_pg_attribute attribute)
{
	ReadOptions *reading = &table->reading;
	const Format *format =
		table->view != NULL ? &table->view->format : formats[reading->options.settings.format];
	List *options = GetForeignColumnOptions(table->id, attribute->attnum);
	const char *name =
		options != NIL ? defGetString(linitial(options)) : NameStr(attribute->attname);
	const Column *column = format_column(format, name);

	if (column != NULL && (options == NIL || !field_means_header(format, name)))
		return column->id;
	if (options != NIL && format->header_columns)
	{
		HeaderColumn *header = &reading->headers[reading->header_count];

		if (reading->header_count == MAX_HEADER_COLUMNS)
			ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
					errmsg("a table can name at most %d headers", MAX_HEADER_COLUMNS));
		strlcpy(header->header, name, sizeof(header->header));
		header->type = header_type(attribute->atttypid);
		return FIRST_HEADER_COLUMN + reading->header_count++;
	}

	ereport(ERROR, errcode(ERRCODE_FDW_COLUMN_NAME_NOT_FOUND),
			errmsg("format %s has no column \"%s\", which foreign table \"%s\" asks for",
				   format->name, name, get_rel_name(table->id)),
			hint_at_choices(name, "columns", column_names(format)));
}

Schema *
reading_schema(const ReadOptions *reading)
{
	const Options *options = &reading->options;
	Schema *schema = schema_create(
		current_arena(), options->settings, reading->headers, reading->header_count,
		options->timezone[0] != '\0' ? time_zone_of(pg_tzset(options->timezone)) : NULL);

	if (options->station_zones_hash != 0)
		load_station_zones(reading->table, schema);
	return schema;
}

static void
match_attributes(Table *table, TupleDesc descriptor)
{
	int *ids = palloc(descriptor->natts * sizeof(int));

	table->attribute_count = descriptor->natts;
	table->attributes = palloc0(descriptor->natts * sizeof(Attribute));
	for (int i = 0; i < descriptor->natts; i++)
		ids[i] = TupleDescAttr(descriptor, i)->attisdropped ?
					 -1 :
					 find_column(table, TupleDescAttr(descriptor, i));
	table->schema = table->view != NULL ? &table->view->schema : reading_schema(&table->reading);

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute declared = TupleDescAttr(descriptor, i);
		Attribute *attribute = &table->attributes[i];

		if (ids[i] < 0)
			continue;
		*attribute =
			(Attribute){table->schema->columns[ids[i]], declared->atttypid, declared->atttypmod};
		attribute->is_exact = is_exact(attribute);
		if (!attribute->is_exact && attribute_cast(attribute) == NULL)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("column \"%s\" of foreign table \"%s\" cannot have type %s",
						   NameStr(declared->attname), get_rel_name(table->id),
						   format_type_be(attribute->type)),
					errhint("Use %s, or a type that it has an assignment cast to.",
							format_type_be(natural_type(attribute->column))));
	}
}

Table *
describe_table(Oid id)
{
	Table *table = palloc0(sizeof(Table));
	Relation relation = table_open(id, NoLock);
	List *options = GetForeignTable(id)->options;

	table->id = table->reading.table = id;
	if (period_of_options(options) >= 0)
		describe_view_table(table, relation, period_of_options(options));
	else
		parse_options(options, &table->reading.options);
	if (table->reading.options.settings.format < 0)
		elog(ERROR, "foreign table %u has no format", id);
	table->reading.may_quote_data = pg_class_aclcheck(id, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
	match_attributes(table, RelationGetDescr(relation));
	if (relation->rd_rel->relispartition)
		table->bounds = (List *) expression_planner((Expr *) RelationGetPartitionQual(relation));
	table_close(relation, NoLock);
	return table;
}

IterateForeignScan_function our_iterate_callback;

static bool
is_our_table(Oid id)
{
	Oid server;

	if (get_rel_relkind(id) != RELKIND_FOREIGN_TABLE)
		return false;
	server = GetForeignServerIdByRelId(id);
	return OidIsValid(GetForeignDataWrapper(GetForeignServer(server)->fdwid)->fdwhandler) &&
		   GetFdwRoutineByServerId(server)->IterateForeignScan == our_iterate_callback;
}

List *
our_table_options(Oid id)
{
	return is_our_table(id) ? GetForeignTable(id)->options : NIL;
}

void
require_our_table(Oid id)
{
	if (get_rel_name(id) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", id));
	if (!is_our_table(id))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a foreign table of ncdc_fdw", get_rel_name(id)),
				get_rel_relkind(id) == RELKIND_PARTITIONED_TABLE ?
					errhint("Name each of its partitions in turn.") :
					errhint("Make one with ncdc.attach."));
	if (period_of_options(GetForeignTable(id)->options) >= 0)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is part of a view, and has no files of its own", get_rel_name(id)),
				errhint("Name the foreign table that ncdc.create_views was called on."));
}
