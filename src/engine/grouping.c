/*
 * grouping.c
 *		The keys and measures of an aggregate, and the written form of its groups.
 */
#include "engine/grouping.h"

static int
find_item(const void *items, int count, const void *item, size_t size)
{
	for (int i = 0; i < count; i++)
		if (memcmp((const char *) items + i * size, item, size) == 0)
			return i;
	return -1;
}

static int
add_item(void *items, int *count, int room, const void *item, size_t size)
{
	int found = find_item(items, *count, item, size);

	if (found >= 0 || *count == room)
		return found;
	memcpy((char *) items + *count * size, item, size);
	return (*count)++;
}

int
grouping_find_key(const Grouping *grouping, Input key)
{
	return find_item(grouping->keys, grouping->key_count, &key, sizeof(key));
}

int
grouping_add_key(Grouping *grouping, Input key)
{
	return add_item(grouping->keys, &grouping->key_count, MAX_KEYS, &key, sizeof(key));
}

int
grouping_find_measure(const Grouping *grouping, Measure measure)
{
	return find_item(grouping->measures, grouping->measure_count, &measure, sizeof(measure));
}

int
grouping_add_measure(Grouping *grouping, Measure measure)
{
	return add_item(grouping->measures, &grouping->measure_count, MAX_MEASURES, &measure,
					sizeof(measure));
}

ColumnSet
input_columns(const char *filters, Input input)
{
	ColumnSet columns = {0};

	if (input.expr != NO_EXPR)
		return ((const VecExpr *) (filters + input.expr))->columns;
	column_set_add(&columns, input.column);
	return columns;
}

ColumnSet
grouping_columns(const char *filters, const Grouping *grouping)
{
	ColumnSet columns = {0};

	for (int i = 0; i < grouping->key_count; i++)
		columns = column_set_union(columns, input_columns(filters, grouping->keys[i]));
	for (int i = 0; i < grouping->measure_count; i++)
	{
		columns = column_set_union(columns, input_columns(filters, grouping->measures[i].first));
		columns = column_set_union(columns, input_columns(filters, grouping->measures[i].second));
	}
	return columns;
}

void
group_put_head(const Schema *schema, const Grouping *grouping, int64_t rows, const Scalar *keys,
			   ByteBuffer *segment)
{
	buffer_put_number(segment, rows);
	for (int i = 0; i < grouping->key_count; i++)
	{
		if (input_is_text(schema, grouping->keys[i]))
			buffer_put_text(segment, keys[i].text);
		else
			buffer_put_number(segment, keys[i].value);
	}
}

int64_t
group_take(const Schema *schema, const Grouping *grouping, Text *segment, Scalar *keys,
		   Text *states)
{
	int64_t rows = take_number(segment);

	for (int i = 0; i < grouping->key_count; i++)
		keys[i] = take_scalar(segment, input_is_text(schema, grouping->keys[i]));
	*states = take_text(segment);
	return rows;
}

bool
group_read(const Schema *schema, const Grouping *grouping, Text *segment, PartialGroup *group)
{
	Text states;

	if (segment->length == 0)
		return false;
	group->rows = group_take(schema, grouping, segment, group->keys, &states);
	for (int i = 0; i < grouping->measure_count; i++)
	{
		NCDC_ASSERT(grouping->measures[i].kind <= STATE_LOWEST);
		group->stats[i] = take_stats(&states);
	}
	return true;
}
