/*
 * decode_number.c
 *		Decoders of numbers.
 */
#include "record/decode.h"

static int64_t
parse_carefully(Batch *batch, int row, const Vector *out, Text cell, Rounding rounding,
				int64_t largest)
{
	int64_t value;
	bool parsed = parse_decimal(cell, out->field->decimals, rounding, &value);

	/* parse_decimal takes spellings that no machine-written line has. */
	for (size_t i = 0; batch->layout->strict && i < cell.length; i++)
		parsed = parsed && cell.bytes[i] != ',' &&
				 (cell.bytes[i] != '.' || out->field->decimals > 0) && !is_letter(cell.bytes[i]);
	if (parsed && value >= -largest && value <= largest)
		return value;
	if (batch->layout->strict || !is_null_word(cell))
		batch_reject(batch, row, out, PROBLEM_VALUE, cell,
					 parsed ? "the number is out of range" : "not a valid number", NULL);
	return NULL_VALUE;
}

static void
parse_cells(Batch *batch, Vector *out, const Span *cells, Rounding rounding, int64_t largest)
{
	int64_t missing = out->field->missing;
	int64_t *values = out->values;
	int count = batch->count;

	/* The fast parser takes eight digits, which a large scale can push out of range. */
	if (batch->ops->parse_decimals(batch->frame->text, cells, count, out->field->decimals,
								   values) ||
		out->field->decimals > 3)
		for (int row = 0; row < count; row++)
			if (RARELY((uint64_t) values[row] + largest > 2 * (uint64_t) largest))
				values[row] = cells[row].start == cells[row].end && !batch->layout->strict ?
								  NULL_VALUE :
								  parse_carefully(batch, row, out, batch_text(batch, cells[row]),
												  rounding, largest);
	if (missing != 0)
		for (int row = 0; row < count; row++)
			values[row] = values[row] == missing ? NULL_VALUE : values[row];
}

void
parse_decimal_cells(Batch *batch, Vector *out, const Span *cells)
{
	parse_cells(batch, out, cells,
				batch->layout->strict || out->value.source->part > 0 ? ROUND_NEVER : ROUND_NEAREST,
				MAX_DECIMAL);
}

void
reject_flagged(Batch *batch, Vector *out)
{
	const char *text = batch->frame->text;
	int64_t *values = out->values;
	Span flags[BATCH_ROOM];
	bool rejected[256] = {0};

	if (out->field->rejects == NULL || out->flag.source == NULL ||
		batch->schema->settings.all_quality)
		return;
	for (const char *flag = out->field->rejects; *flag != '\0'; flag++)
		rejected[(unsigned char) *flag] = true;
	batch_cells(batch, out->flag, flags);
	for (int row = 0, count = batch->count; row < count; row++)
	{
		Text flag = {text + flags[row].start, flags[row].end - flags[row].start};

		if (RARELY(flag.length != 1))
			flag = text_trim(flag);
		if (RARELY(flag.length > 0 && rejected[(unsigned char) flag.bytes[0]]))
			values[row] = NULL_VALUE;
	}
}

void
convert_unit(Batch *batch, Vector *out)
{
	Field field = *out->field;
	int64_t *values = out->values;
	double factor = (double) field.times / (double) GREATER(field.over, 1);

	/* Exact results are at least 1 / (2 * over) from a half, unless they are one. */
	const double half = 0.5 + 1e-7;

	for (int row = 0, count = field.times != 0 ? batch->count : 0; row < count; row++)
	{
		double converted;

		if (values[row] == NULL_VALUE)
			continue;
		converted = (double) (values[row] + field.plus) * factor;
		converted += __builtin_copysign(half, converted);
		values[row] =
			__builtin_fabs(converted) < (double) MAX_DECIMAL ? (int64_t) converted : NOT_PARSED;
		if (RARELY(values[row] == NOT_PARSED))
		{
			values[row] = NULL_VALUE;
			batch_reject(batch, row, out, PROBLEM_VALUE, NULL_TEXT, "the number is out of range",
						 NULL);
		}
	}
}

void
decode_decimal(Batch *batch, Vector *out)
{
	Span cells[BATCH_ROOM];

	batch_cells(batch, out->value, cells);
	parse_decimal_cells(batch, out, cells);
	reject_flagged(batch, out);
	convert_unit(batch, out);
}

void
decode_whole_number(Batch *batch, Vector *out)
{
	Span cells[BATCH_ROOM];

	batch_cells(batch, out->value, cells);
	parse_cells(batch, out, cells, ROUND_NEVER,
				out->column->type == TYPE_INTEGER ? INT32_MAX : INT64_MAX / 2);
}

void
decode_float(Batch *batch, Vector *out)
{
	Span cells[BATCH_ROOM];

	batch_cells(batch, out->value, cells);
	for (int row = 0; row < batch->count; row++)
	{
		Text cell = batch_text(batch, cells[row]);
		double number;

		out->values[row] = NULL_VALUE;
		if (parse_float(cell, &number))
			out->values[row] = float_to_value(number);
		else if (!is_null_word(cell))
			batch_reject(batch, row, out, PROBLEM_VALUE, cell, "not a valid number", NULL);
	}
}
