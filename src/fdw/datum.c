/*
 * datum.c
 *		From the engine's values to PostgreSQL's.
 *
 * numeric and jsonb are written in their stored form, which pg_upgrade keeps
 * stable.  Their input functions would take most of a row's time.
 */
#include "fdw/datum.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "record/batch.h"

#define NUMERIC_BASE 10000
#define NUMERIC_BASE_DECIMALS 4

/* The header of a short numeric. */
#define SHORT_MARK 0x8000
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE_SHIFT 7
#define SHORT_WEIGHT_MASK 0x7f

#define KNOWN_NUMERICS 2048

typedef struct KnownNumeric
{
	int64 value;
	char datum[VARHDRSZ + sizeof(uint16) + MAX_NUMERIC_DIGITS * sizeof(int16)];
} KnownNumeric;

#define JSON_KEY_LENGTH 3
#define MAX_JSON_KEYS 256

Digits
decimal_digits(int64 value, int scale)
{
	static const int powers[] = {1, 10, 100, 1000};
	uint64 magnitude = value < 0 ? -(uint64) value : value;
	int odd_decimals = scale % NUMERIC_BASE_DECIMALS;
	int16 reversed[MAX_NUMERIC_DIGITS];
	Digits result = {.negative = value < 0};
	int count = 0;
	int last = 0;

	if (value == 0)
		return result;
	if (odd_decimals > 0)
	{
		reversed[count++] = (int16) (magnitude % powers[odd_decimals] *
									 powers[NUMERIC_BASE_DECIMALS - odd_decimals]);
		magnitude /= powers[odd_decimals];
	}
	for (; magnitude > 0; magnitude /= NUMERIC_BASE)
		reversed[count++] = (int16) (magnitude % NUMERIC_BASE);
	result.weight = count - 1 - (scale + NUMERIC_BASE_DECIMALS - 1) / NUMERIC_BASE_DECIMALS;
	while (last < count && reversed[last] == 0)
		last++;
	while (count > last)
		result.digits[result.count++] = reversed[--count];
	return result;
}

static void *
fresh_room(Converter *converter, size_t size)
{
	if (size + TEXT_PADDING > converter->room.capacity)
	{
		converter->room.length = 0;
		buffer_extend(&converter->room, size);
	}
	return converter->room.bytes;
}

static void
write_numeric(const Column *column, int64 value, char *datum)
{
	Digits number = decimal_digits(value, column->scale);
	int shown = column->scale;
	uint16 header;

	for (; column->trims_zeros && shown > 0 && value % 10 == 0; value /= 10)
		shown--;
	header = SHORT_MARK | (number.negative ? SHORT_NEGATIVE : 0) | shown << SHORT_SCALE_SHIFT |
			 (number.weight & SHORT_WEIGHT_MASK);
	SET_VARSIZE(datum, VARHDRSZ + sizeof(header) + number.count * sizeof(int16));
	memcpy(datum + VARHDRSZ, &header, sizeof(header));
	memcpy(datum + VARHDRSZ + sizeof(header), number.digits, sizeof(number.digits));
}

static KnownNumeric *
known_numeric(const Converter *converter, int64 value)
{
	uint64 place = converter->attribute->column->scale < NUMERIC_BASE_DECIMALS - 1 ?
					   value :
					   (uint64) value * UINT64CONST(0x9e3779b97f4a7c15) >> 40;

	return &converter->known[place % KNOWN_NUMERICS];
}

static Datum
numeric_datum(Converter *converter, int64 value)
{
	KnownNumeric *known;

	if (converter->known == NULL && converter->conversions++ == KNOWN_NUMERICS)
	{
		converter->known =
			arena_alloc(converter->room.arena, KNOWN_NUMERICS * sizeof(KnownNumeric));
		for (int i = 0; i < KNOWN_NUMERICS; i++)
			converter->known[i].value = NULL_VALUE;
	}
	known = converter->known != NULL ? known_numeric(converter, value) :
									   fresh_room(converter, sizeof(KnownNumeric));
	if (converter->known == NULL || known->value != value)
		write_numeric(converter->attribute->column, known->value = value, known->datum);
	if (converter->typmod < 0)
		return PointerGetDatum(known->datum);
	return DirectFunctionCall2(numeric, PointerGetDatum(known->datum),
							   Int32GetDatum(converter->typmod));
}

static Datum
text_datum(Converter *converter, Text value)
{
	char *datum = fresh_room(converter, VARHDRSZ + value.length);

	SET_VARSIZE(datum, VARHDRSZ + value.length);
	memcpy(datum + VARHDRSZ, value.bytes, value.length);
	return PointerGetDatum(datum);
}

/* Sorts the lines by key as they come, and keeps the first of equal ones. */
static int
split_members(Text lines, Text *members)
{
	int count = 0;

	while (lines.length > 0 && count < MAX_JSON_KEYS)
	{
		const char *end = memchr(lines.bytes, '\n', lines.length);
		Text line = {lines.bytes, end != NULL ? end - lines.bytes : lines.length};
		int order = -1;
		int at = count;

		lines = text_from(lines, line.length + 1);
		if (line.length < JSON_KEY_LENGTH)
			continue;
		while (at > 0 && (order = memcmp(members[at - 1].bytes, line.bytes, JSON_KEY_LENGTH)) > 0)
			at--;
		if (order == 0)
			continue;
		for (int moved = count++; moved > at; moved--)
			members[moved] = members[moved - 1];
		members[at] = line;
	}
	return count;
}

/* Each line is a key and then its string. */
static Datum
jsonb_datum(Converter *converter, Text lines)
{
	Text members[MAX_JSON_KEYS];
	int count = split_members(lines, members);
	Jsonb *jsonb = fresh_room(converter, sizeof(Jsonb) + 2 * sizeof(JEntry) * count + lines.length);
	char *strings = (char *) &jsonb->root.children[2 * (size_t) count];
	uint32 end = 0;

	jsonb->root.header = JB_FOBJECT | count;
	for (int i = 0; i < 2 * count; i++)
	{
		Text string = i < count ? (Text){members[i].bytes, JSON_KEY_LENGTH} :
								  text_from(members[i - count], JSON_KEY_LENGTH);

		memcpy(strings + end, string.bytes, string.length);
		end += string.length;
		jsonb->root.children[i] =
			JENTRY_ISSTRING | (i % JB_OFFSET_STRIDE == 0 ? JENTRY_HAS_OFF | end : string.length);
	}
	SET_VARSIZE(jsonb, strings + end - (char *) jsonb);
	return PointerGetDatum(jsonb);
}

void
converter_init(Converter *converter, const Attribute *attribute, ExprContext *context)
{
	*converter = (Converter){attribute, attribute->type, -1, .room.arena = current_arena()};
	if (attribute->is_exact)
	{
		converter->typmod = context != NULL ? attribute->typmod : -1;
		return;
	}
	converter->type = natural_type(attribute->column);
	converter->cast = ExecInitExpr(expression_planner(attribute_cast(attribute)), NULL);
	converter->cast_context = context;
}

static Datum
apply_cast(Converter *converter, Datum datum, bool *is_null)
{
	converter->cast_context->caseValue_datum = datum;
	converter->cast_context->caseValue_isNull = *is_null;
	return ExecEvalExprSwitchContext(converter->cast, converter->cast_context, is_null);
}

static Datum
value_datum(Converter *converter, int64 value)
{
	char day[DAY_TEXT_LENGTH];

	switch (converter->type)
	{
		case NUMERICOID:
			return numeric_datum(converter, value);
		case INT2OID:
			return DirectFunctionCall1(int82, Int64GetDatum(value));
		case INT4OID:
		case DATEOID:
			return value == (int32) value ? Int32GetDatum((int32) value) :
											DirectFunctionCall1(int84, Int64GetDatum(value));
		case FLOAT8OID:
			return Float8GetDatum(value_to_float(value));
		case BOOLOID:
			return BoolGetDatum(value != 0);
		case TEXTOID:
		case VARCHAROID:
			return text_datum(converter, write_civil_day(day, value));
		default:
			return Int64GetDatum(value);
	}
}

Datum
convert_value(Converter *converter, int64 value, bool *is_null)
{
	Datum datum = (*is_null = value == NULL_VALUE) ? (Datum) 0 : value_datum(converter, value);

	return converter->cast == NULL ? datum : apply_cast(converter, datum, is_null);
}

Datum
convert_text(Converter *converter, Text value, bool *is_null)
{
	Datum datum = (*is_null = value.bytes == NULL) ? (Datum) 0 :
				  converter->type == JSONBOID	   ? jsonb_datum(converter, value) :
													 text_datum(converter, value);

	return converter->cast == NULL ? datum : apply_cast(converter, datum, is_null);
}
