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
#include "port/pg_bswap.h"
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

#define NUMERIC_BYTES INTALIGN(VARHDRSZ + sizeof(uint16) + MAX_NUMERIC_DIGITS * sizeof(int16))
#define KNOWN_NUMERICS 2048

typedef struct KnownNumeric
{
	int64 value;
	char datum[NUMERIC_BYTES];
} KnownNumeric;

#define JSON_KEY_LENGTH 3
#define MAX_JSON_KEYS 256
#define SHORT_COPY 32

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

static char *
fresh_room(Converter *converter, size_t size)
{
	converter->room.length = 0;
	return buffer_extend(&converter->room, size);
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

static void
remember_numerics(Converter *converter, int count)
{
	if (converter->known != NULL || (converter->conversions += count) < KNOWN_NUMERICS)
		return;
	converter->known = arena_alloc(converter->room.arena, KNOWN_NUMERICS * sizeof(KnownNumeric));
	for (int i = 0; i < KNOWN_NUMERICS; i++)
		converter->known[i].value = NULL_VALUE;
}

/* A NULL gets a datum too, which costs less than a branch. */
static void
build_numerics(Converter *converter, const int64_t *values, int count, Datums out)
{
	const Column *column = converter->attribute->column;
	char *room = fresh_room(converter, count * NUMERIC_BYTES);
	bool is_fine = column->scale >= NUMERIC_BASE_DECIMALS - 1;
	KnownNumeric *remembered;

	remember_numerics(converter, count);
	remembered = converter->known;
	for (int i = 0; i < count; i++, room += NUMERIC_BYTES)
	{
		int64 value = values[i] & -(int64) (values[i] != NULL_VALUE);
		uint64 place = is_fine ? (uint64) value * GOLDEN_RATIO >> 40 : value;
		KnownNumeric *known;

		out.values[i * out.stride] = PointerGetDatum(room);
		if (remembered == NULL)
		{
			write_numeric(column, value, room);
			continue;
		}
		known = &remembered[place % KNOWN_NUMERICS];
		if (unlikely(known->value != value))
			write_numeric(column, known->value = value, known->datum);
		memcpy(room, known->datum, NUMERIC_BYTES);
	}
}

static void
build_days(Converter *converter, const int64_t *values, int count, Datums out)
{
	size_t size = INTALIGN(VARHDRSZ + DAY_TEXT_LENGTH);
	char *room = fresh_room(converter, count * size);

	for (int i = 0; i < count; i++, room += size)
	{
		SET_VARSIZE(room, VARHDRSZ + DAY_TEXT_LENGTH);
		if (values[i] != NULL_VALUE)
			write_civil_day(room + VARHDRSZ, values[i]);
		out.values[i * out.stride] = PointerGetDatum(room);
	}
}

void
build_from_values(Converter *converter, const int64_t *values, int count, Datums out)
{
	Oid type = converter->type;

	for (int i = 0; i < count; i++)
		out.nulls[i * out.stride] = values[i] == NULL_VALUE;
	if (type == NUMERICOID)
		build_numerics(converter, values, count, out);
	else if (type == TEXTOID || type == VARCHAROID)
		build_days(converter, values, count, out);
	else if (type == FLOAT8OID)
		for (int i = 0; i < count; i++)
			out.values[i * out.stride] = Float8GetDatum(value_to_float(values[i]));
	else if (type == INT4OID || type == DATEOID || type == BOOLOID)
		for (int i = 0; i < count; i++)
			out.values[i * out.stride] = Int32GetDatum((int32) values[i]);
	else
		for (int i = 0; i < count; i++)
			out.values[i * out.stride] = Int64GetDatum(values[i]);
}

/* For padded text and room, where most copies can be of one size. */
static inline char *
append_text(char *out, Text text)
{
	if (likely(text.length <= SHORT_COPY))
		memcpy(out, text.bytes, SHORT_COPY);
	else
		memcpy(out, text.bytes, text.length);
	return out + text.length;
}

static inline uint32
json_key(Text line)
{
	return pg_bswap32((uint32) load_word(line.bytes)) >> 8 * (sizeof(uint32) - JSON_KEY_LENGTH);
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
		int at = count;

		lines = text_from(lines, line.length + 1);
		while (at > 0 && json_key(members[at - 1]) > json_key(line))
			at--;
		if (line.length < JSON_KEY_LENGTH ||
			(at > 0 && json_key(members[at - 1]) == json_key(line)))
			continue;
		for (int moved = count++; moved > at; moved--)
			members[moved] = members[moved - 1];
		members[at] = line;
	}
	return count;
}

static inline JEntry
string_entry(int place, size_t length, size_t end)
{
	return JENTRY_ISSTRING | (place % JB_OFFSET_STRIDE == 0 ? JENTRY_HAS_OFF | end : length);
}

/* Each line is a key and then its string.  Returns the datum's end. */
static char *
write_jsonb(Jsonb *jsonb, Text lines)
{
	Text members[MAX_JSON_KEYS];
	int count = split_members(lines, members);
	JEntry *entries = jsonb->root.children;
	char *strings = (char *) &entries[2 * (size_t) count];
	char *end = strings;

	jsonb->root.header = JB_FOBJECT | count;
	for (int i = 0; i < count; i++)
	{
		end = append_text(end, (Text){members[i].bytes, JSON_KEY_LENGTH});
		entries[i] = string_entry(i, JSON_KEY_LENGTH, end - strings);
	}
	for (int i = 0; i < count; i++)
	{
		Text string = {members[i].bytes + JSON_KEY_LENGTH, members[i].length - JSON_KEY_LENGTH};

		end = append_text(end, string);
		entries[count + i] = string_entry(count + i, string.length, end - strings);
	}
	return end;
}

void
build_from_texts(Converter *converter, const Text *texts, int count, Datums out)
{
	bool is_json = converter->type == JSONBOID;
	size_t size = 0;
	char *room;

	for (int i = 0; i < count; i++)
		size += texts[i].length;
	/* A line of JSON is longer than its key, and needs two entries. */
	room = fresh_room(converter, (is_json ? 3 : 1) * size +
									 count * (sizeof(Jsonb) + 2 * sizeof(JEntry) + sizeof(int32)));
	for (int i = 0; i < count; i++)
	{
		Text text = texts[i];
		char *end;

		out.values[i * out.stride] = PointerGetDatum(room);
		if ((out.nulls[i * out.stride] = text.bytes == NULL))
			continue;
		end = is_json ? write_jsonb((Jsonb *) room, text) : append_text(room + VARHDRSZ, text);
		SET_VARSIZE(room, end - room);
		room += INTALIGN(end - room);
	}
}

void
converter_init(Converter *converter, const Attribute *attribute, ExprContext *context)
{
	ValueType source = attribute->column->type;
	Oid type = attribute->type;

	*converter = (Converter){attribute, type, -1, .room.arena = current_arena()};
	if (!attribute->is_exact)
	{
		converter->type = natural_type(attribute->column);
		converter->cast = ExecInitExpr(expression_planner(attribute_cast(attribute)), NULL);
		converter->cast_context = context;
	}
	else if (type == INT2OID || (type == INT4OID && source != TYPE_INTEGER))
	{
		converter->type = INT8OID;
		converter->narrow = type == INT2OID ? int82 : int84;
	}
	else if (context != NULL && attribute->typmod >= 0)
	{
		converter->narrow = numeric;
		converter->typmod = attribute->typmod;
	}
}

Datum
finish_datum(Converter *converter, Datum datum, bool *is_null)
{
	if (converter->narrow != NULL && !*is_null)
		return DirectFunctionCall2(converter->narrow, datum, Int32GetDatum(converter->typmod));
	if (converter->cast == NULL)
		return datum;
	converter->cast_context->caseValue_datum = datum;
	converter->cast_context->caseValue_isNull = *is_null;
	return ExecEvalExprSwitchContext(converter->cast, converter->cast_context, is_null);
}

Datum
convert_value(Converter *converter, int64_t value, bool *is_null)
{
	Datum datum;

	build_from_values(converter, &value, 1, (Datums){&datum, is_null});
	return finish_datum(converter, datum, is_null);
}

Datum
convert_text(Converter *converter, Text value, bool *is_null)
{
	Datum datum;

	build_from_texts(converter, &value, 1, (Datums){&datum, is_null});
	return finish_datum(converter, datum, is_null);
}
