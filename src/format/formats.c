/*
 * formats.c
 *		The registry of data sets, and the schema of a table over one.
 */
#include "format/formats.h"

#include "text/decode.h"

#define EACH_FORMAT(X)                                                                             \
	X(isd)                                                                                         \
	X(gsod)                                                                                        \
	X(isd_lite)                                                                                    \
	X(ghcn_daily)                                                                                  \
	X(ghcn_hourly)                                                                                 \
	X(stations)                                                                                    \
	X(bike)                                                                                        \
	X(readings)                                                                                    \
	X(words)

#define DECLARE(name) extern const Format name##_format;
#define LIST(name) &name##_format,

EACH_FORMAT(DECLARE)

const Format *const formats[] = {EACH_FORMAT(LIST) NULL};

const Column *
format_column(const Format *format, const char *name)
{
	for (int i = 0; i < format->column_count; i++)
		if (format->columns[i].comment != NULL && strcmp(format->columns[i].name, name) == 0)
			return &format->columns[i];
	return NULL;
}

/* These columns interpret a header of the same name, which stays within reach as written. */
bool
field_means_header(const Format *format, const char *name)
{
	return format == &bike_format &&
		   (strcmp(name, "gender") == 0 || strcmp(name, "birth_year") == 0);
}

static Decoder
header_decoder(ValueType type)
{
	switch (type)
	{
		case TYPE_INTEGER:
		case TYPE_BIGINT:
			return decode_whole_number;
		case TYPE_DECIMAL:
			return decode_numeral;
		case TYPE_FLOAT:
			return decode_float;
		case TYPE_TIMESTAMP:
			return decode_clock;
		case TYPE_DATE:
			return decode_date;
		default:
			return decode_text_or_null_word;
	}
}

Schema *
schema_create(Arena *arena, Settings settings, const HeaderColumn *headers, int header_count,
			  TimeZone *zone)
{
	const Format *format = formats[settings.format];
	Schema *schema = arena_zalloc(arena, sizeof(Schema));
	Column *columns = arena_alloc(arena, header_count * sizeof(Column));
	Field *fields = arena_alloc(arena, header_count * sizeof(Field));

	NCDC_ASSERT(header_count <= MAX_HEADER_COLUMNS);
	schema->settings = settings;
	schema->format = format;
	schema->known_formats = formats;
	schema->zone = zone;
	for (int i = 0; i < format->column_count; i++)
	{
		int id = format->columns[i].id;

		NCDC_ASSERT(id < FIRST_HEADER_COLUMN && schema->columns[id] == NULL);
		schema->columns[id] = &format->columns[i];
	}

	for (int i = 0; i < header_count; i++)
	{
		int id = FIRST_HEADER_COLUMN + i;

		/* A header's decimals have no fixed scale, so they reach SQL as text. */
		ValueType type = headers[i].type == TYPE_DECIMAL ? TYPE_TEXT : headers[i].type;

		columns[i] = (Column){id, headers[i].header, type, .comment = ""};
		fields[i] = (Field){id, header_decoder(headers[i].type), {headers[i].header}};
		if (format->named_decoder != NULL && format->named_decoder(headers[i].header) != NULL)
			fields[i] = (Field){id, format->named_decoder(headers[i].header)};
		schema->columns[id] = &columns[i];
	}
	schema->header_fields = fields;
	schema->header_field_count = header_count;
	return schema;
}
