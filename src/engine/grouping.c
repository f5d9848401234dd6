/*
 * grouping.c
 *		The inputs of an aggregate, and the stored form of its groups.
 */
#include "engine/grouping.h"

int
find_input(const Input *inputs, int count, Input input)
{
	for (int i = 0; i < count; i++)
		if (inputs[i].column == input.column && inputs[i].transform == input.transform &&
			inputs[i].width == input.width && inputs[i].filter == input.filter)
			return i;
	return -1;
}

int
add_input(Input *inputs, int *count, int room, Input input)
{
	int found = find_input(inputs, *count, input);

	if (found >= 0 || *count == room)
		return found;
	inputs[*count] = input;
	return (*count)++;
}

/* Rows come in runs within one slice, so the last one's bounds are tried first. */
static void
slice_times(const Input *input, TimeZone *zone, const int64_t *values, int count, int64_t *out)
{
	int64_t from = 0;
	int64_t until = 0;
	int64_t key = 0;

	for (int row = 0; row < count; row++)
	{
		int64_t value = values[row];

		if (value != NULL_VALUE && (value < from || value >= until))
		{
			ZonePeriod period = zone != NULL ? zone_period(zone, value) : (ZonePeriod){INT64_MAX};
			int64_t floor =
				floor_divide(value + period.offset, input->width) * input->width - period.offset;

			until = LESSER(floor + input->width, period.until);
			from = zone != NULL ? value : floor;
			key = zone != NULL ? until - 1 : floor;
		}
		out[row] = value != NULL_VALUE ? key : NULL_VALUE;
	}
}

static void
pair_with_dates(const Input *input, Batch *batch, const int64_t *values, int64_t *out)
{
	const int64_t *dates = batch_values(batch, COLUMN_DATE);
	int64_t sign = input->transform == HIGHEST_WITH_DATE ? 1 : -1;

	for (int row = 0, count = batch->count; row < count; row++)
		out[row] = values[row] == NULL_VALUE ?
					   NULL_VALUE :
					   sign * values[row] * 2 * PEAK_DATE_ORIGIN +
						   (dates[row] != NULL_VALUE ? PEAK_DATE_ORIGIN - dates[row] : 0);
}

static void
mark_presence(const InputContext *context, const Input *input, Batch *batch, int64_t *out)
{
	bool counts_rows = input->column == NO_COLUMN;
	bool is_text = !counts_rows && column_is_text(context->schema->columns[input->column]);
	const Text *texts = is_text ? batch_texts(batch, input->column) : NULL;

	for (int row = 0; row < batch->count; row++)
		out[row] = !is_text || texts[row].bytes != NULL ? 1 : NULL_VALUE;
}

static const int64_t *
transform(const InputContext *context, const Input *input, Batch *batch, int64_t *out)
{
	const int64_t *values;

	if (input->transform == PRESENCE)
	{
		mark_presence(context, input, batch, out);
		return out;
	}
	values = batch_values(batch, input->column);
	if (input->transform == AS_IS)
		return values;

	if (input->transform == FLOORED || input->transform == LOCAL_SLICE)
		slice_times(input, input->transform == LOCAL_SLICE ? context->slice_zone : NULL, values,
					batch->count, out);
	else if (input->transform == DECIMALS_SHOWN)
		for (int row = 0; row < batch->count; row++)
			out[row] =
				values[row] != NULL_VALUE ?
					decimals_shown(values[row], context->schema->columns[input->column]->scale) :
					NULL_VALUE;
	else
		pair_with_dates(input, batch, values, out);
	return out;
}

const int64_t *
input_values(const InputContext *context, const Input *input, Batch *batch, int64_t *scratch)
{
	const int64_t *values = transform(context, input, batch, scratch);
	uint8_t matches[BATCH_ROWS];

	if (input->filter == NO_FILTER)
		return values;
	filter_test(filter_at(context->filters, input->filter), batch, matches);
	for (int row = 0; row < batch->count; row++)
		scratch[row] = matches[row] ? values[row] : NULL_VALUE;
	return scratch;
}

const Text *
input_texts(const InputContext *context, const Input *input, Batch *batch, Text *scratch)
{
	const Text *texts = batch_texts(batch, input->column);
	uint8_t matches[BATCH_ROWS];

	if (input->filter == NO_FILTER)
		return texts;
	filter_test(filter_at(context->filters, input->filter), batch, matches);
	for (int row = 0; row < batch->count; row++)
		scratch[row] = matches[row] ? texts[row] : NULL_TEXT;
	return scratch;
}

void
group_write(const Schema *schema, const Grouping *grouping, const PartialGroup *group,
			ByteBuffer *segment)
{
	buffer_put_number(segment, group->rows);
	for (int i = 0; i < grouping->key_count; i++)
	{
		if (input_is_text(schema, &grouping->keys[i]))
			buffer_put_text(segment, group->keys[i].text);
		else
			buffer_put_number(segment, group->keys[i].value);
	}
	for (const Stats *stats = group->stats; stats < group->stats + grouping->measure_count; stats++)
	{
		buffer_put_number(segment, stats->count);
		if (stats->count == 0)
			continue;
		buffer_put_number(segment, stats->sum);
		buffer_put_number(segment, stats->min);
		buffer_put_number(segment, stats->max);
	}
}

/* No key is empty or starts with a zero byte, and the table of groups relies on that. */
static Text
take_key_text(Text *segment)
{
	Text text = take_text(segment);

	return text.length > 0 && text.bytes[0] != '\0' ? text : NULL_TEXT;
}

/* Text keys point into the segment. */
bool
group_read(const Schema *schema, const Grouping *grouping, Text *segment, PartialGroup *group)
{
	if (segment->length == 0)
		return false;
	group->rows = take_number(segment);
	for (int i = 0; i < grouping->key_count; i++)
		group->keys[i] = input_is_text(schema, &grouping->keys[i]) ?
							 (Key){.text = take_key_text(segment)} :
							 (Key){.value = take_number(segment)};
	for (Stats *stats = group->stats; stats < group->stats + grouping->measure_count; stats++)
	{
		*stats = NO_STATS;
		if ((stats->count = take_number(segment)) == 0)
			continue;
		stats->sum = take_number(segment);
		stats->min = take_number(segment);
		stats->max = take_number(segment);
	}
	return true;
}
