/*
 * binding.c
 *		Finding where a file keeps each column.
 */
#include "text/records.h"

static Place
locate(const Line *line, const FieldLocation *source)
{
	Place absent = {NULL, -1};
	int cell = source->cell - 1;

	if (source->header != NULL && (cell = line_find(line, source->header, source->repeat)) < 0)
		return absent;
	if (cell >= line->count && cell >= 0)
		return absent;
	return (Place){source, cell};
}

static Place
locate_if_given(const Line *line, const FieldLocation *source)
{
	bool given = source->header != NULL || source->cell > 0 || source->position > 0;

	return given ? locate(line, source) : (Place){NULL, -1};
}

static bool
bind_field(Records *records, const Field *field)
{
	const Line *line = &records->found.line;
	Binding *binding = &records->rows.bindings[field->column];
	Place value = locate(line, &field->value);

	if (binding->field != NULL || value.source == NULL)
		return false;
	binding->field = field;
	binding->value = value;
	binding->flag = locate_if_given(line, &field->flag);
	binding->origin = locate_if_given(line, &field->origin);
	records->cells_needed =
		GREATER(records->cells_needed, (uint32_t) GREATER(value.cell, binding->flag.cell) + 1);
	return true;
}

/* The frame's text will move on, and a table names headers in the database's encoding. */
static void
keep_line(Records *records)
{
	Line *line = &records->found.line;
	const char *original = line->text.bytes;

	if (original == NULL)
		return;
	line->text.bytes = arena_text(records->layout_arena, line->text);
	for (int i = 0; i < line->count; i++)
	{
		line->cells[i].bytes = line->text.bytes + (line->cells[i].bytes - original);
		if (records->schema->header_field_count > 0)
			(void) host_convert_text(records->layout_arena, records->schema->settings.encoding,
									 &line->cells[i]);
	}
}

static Ordinary
describe_ordinary(const Recognition *found)
{
	const Layout *layout = found->layout;
	const char *header = layout->header != NULL ? layout->header :
						 found->has_header		? found->line.text.bytes :
												  NULL;

	return (Ordinary){
		layout->least_length,
		layout->framing == FRAME_LINES && layout->strict ? 2 * layout->least_length - 1 : INT32_MAX,
		layout->states_length,
		found->line.count,
		header != NULL ? (uint32_t) load_word(header + (header[0] == '"')) | FOLD_CASE : 0,
		layout->landmark,
		layout->start_column != 0};
}

void
records_bind(Records *records)
{
	const Schema *schema = records->schema;
	const Layout *layout = records->found.layout;
	const Line *line = &records->found.line;

	keep_line(records);
	records->rows.layout = layout;
	records->ordinary = describe_ordinary(&records->found);
	memset(records->rows.bindings, 0, sizeof(records->rows.bindings));

	/* Rows may lack the nameless columns that a spreadsheet adds to a header. */
	records->cells_needed = line->count;
	while (records->cells_needed > 1 && line->cells[records->cells_needed - 1].length == 0 &&
		   (records->found.has_header || line->dialect.framing == FRAME_SPACED))
		records->cells_needed--;

	for (int i = 0; i < layout->field_count; i++)
		bind_field(records, &layout->fields[i]);
	records->header_columns = 0;
	for (int i = 0; i < schema->header_field_count; i++)
		if (records->found.has_header || schema->header_fields[i].value.header == NULL)
			records->header_columns |= (uint64_t) bind_field(records, &schema->header_fields[i])
									   << i;
}
