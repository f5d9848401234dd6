/*
 * bike_place.c
 *		Where a trip starts and ends: the ids and names of stations, and positions.
 */
#include <math.h>

#include "format/bike.h"

#define LEAST_ID_DIGITS 3

static Text
read_id(Batch *batch, int row, const Vector *out, Text cell)
{
	Text id = read_label(batch, row, out, cell);
	Text plain;

	if (id.length <= 4 || id.bytes[id.length - 4] != ',')
		return id;
	plain = without_thousands_marks(id, COMMA_THOUSANDS, batch_alloc(batch, MAX_GROUPED_LENGTH));
	return text_all_digits(plain) ? plain : id;
}

void
decode_trip_id(Batch *batch, Vector *out)
{
	decode_labels_by(batch, out, read_id);
}

static bool
is_id(Text station)
{
	return text_all_digits(without_point_zero(station));
}

/* Washington's "14th & V St NW (31101)", or Vancouver's "0054 Davie & Beach". */
static Text
id_in_name(Text name)
{
	size_t digits = 0;

	if (text_has_shape(name, "0999 ?"))
		return text_slice(name, 0, 4);
	if (name.length == 0 || name.bytes[name.length - 1] != ')')
		return NULL_TEXT;
	while (digits + 2 < name.length && is_digit(name.bytes[name.length - 2 - digits]))
		digits++;
	if (digits < LEAST_ID_DIGITS || name.bytes[name.length - 2 - digits] != '(')
		return NULL_TEXT;
	return text_slice(name, name.length - 1 - digits, digits);
}

void
decode_station_name(Batch *batch, Vector *out)
{
	decode_text_or_null_word(batch, out);
	for (int row = 0; out->binding->flag.source == NULL && row < batch->count; row++)
		if (is_id(out->texts[row]))
			out->texts[row] = NULL_TEXT;
}

void
decode_id_or_id_in_name(Batch *batch, Vector *out)
{
	decode_text_or_null_word(batch, out);
	for (int row = 0; row < batch->count; row++)
		if (!is_id(out->texts[row]))
			out->texts[row] = id_in_name(out->texts[row]);
}

void
decode_id_in_name(Batch *batch, Vector *out)
{
	decode_text_or_null_word(batch, out);
	for (int row = 0; row < batch->count; row++)
		out->texts[row] = id_in_name(out->texts[row]);
}

Text
first_of_pair(Text cell, bool all_quality)
{
	const char *comma = memchr(cell.bytes, ',', cell.length);
	Text first = comma != NULL ? text_slice(cell, 0, comma - cell.bytes) : cell;

	return memchr(first.bytes, '.', first.length) != NULL ? first : cell;
}

static bool
is_latitude(const Vector *out)
{
	return out->column->id == COLUMN_START_LATITUDE || out->column->id == COLUMN_END_LATITUDE;
}

/* Returns whether any is 0. */
static VECTORIZED bool
drop_beyond(int64_t *values, int count, int64_t limit)
{
	int64_t any_zero = 0;

	for (int row = 0; row < count; row++)
	{
		values[row] = values[row] < -limit || values[row] > limit ? NULL_VALUE : values[row];
		any_zero |= values[row] == 0;
	}
	return any_zero != 0;
}

void
decode_trip_coordinate(Batch *batch, Vector *out)
{
	decode_float(batch, out);
	if (!drop_beyond(out->values, batch->count, float_to_value(is_latitude(out) ? 90 : 180)))
		return;

	/* London's bikes do cross the meridian. */
	for (int row = 0; row < batch->count; row++)
	{
		double latitude;

		if (out->values[row] == 0 &&
			(!parse_float(batch_cell(batch, out->binding->flag, row), &latitude) || latitude == 0))
			out->values[row] = NULL_VALUE;
	}
}

/* The text up to the first of some characters, which is consumed too; or NULL_TEXT. */
static Text
take_until(Text *text, const char *ends)
{
	Text whole = text_trim(*text);

	for (size_t at = 0; at < whole.length; at++)
		if (whole.bytes[at] != '\0' && strchr(ends, whole.bytes[at]) != NULL)
		{
			*text = text_from(whole, at + 1);
			return text_slice(whole, 0, at);
		}
	return NULL_TEXT;
}

void
decode_point(Batch *batch, Vector *out)
{
	Span cells[BATCH_ROOM];

	batch_cells(batch, out->binding->value, cells);
	for (int row = 0; row < batch->count; row++)
	{
		Text cell = text_trim(batch_text(batch, cells[row]));
		Text rest = cell;
		bool latitude_first = text_begins(cell, "(");
		double numbers[2];

		/* Elsewhere the same header holds a place's name. */
		out->values[row] = NULL_VALUE;
		if (!latitude_first && !text_begins(cell, "POINT") && !text_begins(cell, "{"))
			continue;
		take_until(&rest, "([");
		if (!parse_float(take_until(&rest, ", "), &numbers[!latitude_first]) ||
			!parse_float(take_until(&rest, ")]"), &numbers[latitude_first]))
			batch_reject(batch, row, out, PROBLEM_VALUE, cell, "not a valid position", NULL);
		else if (fabs(numbers[0]) <= 90 && fabs(numbers[1]) <= 180 &&
				 (numbers[0] != 0 || numbers[1] != 0))
			out->values[row] = float_to_value(numbers[!is_latitude(out)]);
	}
}
