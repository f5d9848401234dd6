/*
 * reference.c
 *		ncdc.format_columns: every format's columns, from the tables that the parser runs on.
 */
#include "pg/table.h"

#include "funcapi.h"
#include "utils/builtins.h"

static const Field *
find_field(const Layout *layout, int column, const Field *after)
{
	for (const Field *field = after != NULL ? after + 1 : layout->fields;
		 field < layout->fields + layout->field_count; field++)
		if (field->column == column)
			return field;
	return NULL;
}

/* The step in decoding that has the same name, and that the layout reads directly. */
static int
written_column(const Format *format, const Layout *layout, const Column *column)
{
	for (int i = 0; find_field(layout, column->id, NULL) == NULL && i < format->column_count; i++)
		if (strcmp(format->columns[i].name, column->name) == 0 &&
			find_field(layout, format->columns[i].id, NULL) != NULL)
			return format->columns[i].id;
	return column->id;
}

/* NULL if the field is derived from others. */
static char *
describe_source(const Field *field)
{
	const FieldLocation *source = &field->value;

	if (field->note != NULL)
		return pstrdup(field->note);
	if (source->header != NULL)
		return source->part > 0 ? psprintf("%s, part %d", source->header, source->part) :
								  pstrdup(source->header);
	if (source->cell > 0)
		return psprintf("field %d", source->cell);
	if (source->position == 0)
		return NULL;
	return source->width > 1 ?
			   psprintf("%d-%d", source->position, source->position + source->width - 1) :
			   psprintf("%d", source->position);
}

static char *
describe_sources(const Format *format, const Column *column)
{
	StringInfoData all;

	initStringInfo(&all);
	for (const Layout *layout = format->layouts; layout < format->layouts + format->layout_count;
		 layout++)
	{
		int written = written_column(format, layout, column);
		bool named = false;

		for (const Field *field = NULL; (field = find_field(layout, written, field)) != NULL;)
		{
			const char *source = describe_source(field);

			if (source == NULL)
				continue;
			if (!named)
				appendStringInfo(&all, "%s%s: ", all.len > 0 ? "; " : "", layout->name);
			appendStringInfo(&all, "%s%s", named ? "|" : "", source);
			named = true;
		}
	}
	return all.data;
}

SQL_FUNCTION(ncdc_format_columns);

Datum
ncdc_format_columns(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	for (const Format *const *format = formats; *format != NULL; format++)
	{
		ListCell *cell;

		foreach(cell, column_names(*format))
		{
			const Column *column = format_column(*format, lfirst(cell));
			const char *sources = describe_sources(*format, column);

			tuplestore_putvalues(
				result->setResult, result->setDesc,
				(Datum[]){CStringGetTextDatum((*format)->name),
						  Int32GetDatum(foreach_current_index(cell) + 1),
						  CStringGetTextDatum(column->name), ObjectIdGetDatum(natural_type(column)),
						  Int32GetDatum(column->scale), CStringGetTextDatum(column->comment),
						  CStringGetTextDatum(printable(text_of(sources)))},
				(bool[]){false, false, false, false, column->type != TYPE_DECIMAL, false,
						 *sources == '\0'});
		}
	}
	PG_RETURN_VOID();
}
