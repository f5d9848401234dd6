/*
 * filter.c
 *		Conditions on rows, as sets of values.
 */
#include "engine/filter.h"

static inline const Filter *
end_of(const Filter *filter)
{
	return (const Filter *) ((const char *) filter + filter->size);
}

static inline const int64_t *
payload(const Filter *filter)
{
	return (const int64_t *) (filter + 1);
}

static bool
has_children(const Filter *filter)
{
	return filter->kind == FILTER_ALL_OF || filter->kind == FILTER_ANY_OF;
}

static size_t
begin_node(ByteBuffer *out, const Filter *model, int count)
{
	size_t begun = out->length;
	Filter *filter = buffer_extend(out, sizeof(Filter));

	*filter = *model;
	filter->count = count;
	return begun;
}

size_t
filter_begin(ByteBuffer *out, FilterKind kind)
{
	return begin_node(out, &(Filter){.kind = kind}, 0);
}

void
filter_end(ByteBuffer *out, size_t begun)
{
	((Filter *) (out->bytes + begun))->size = out->length - begun;
}

void
filter_add_values(ByteBuffer *out, const Filter *model, const int64_t *edges, int count)
{
	size_t begun = begin_node(out, model, count);

	buffer_append(out, edges, count * sizeof(int64_t));
	filter_end(out, begun);
}

void
filter_add_texts(ByteBuffer *out, const Filter *model, const Text *edges, int count)
{
	size_t begun = begin_node(out, model, count);
	int64_t offset = (count + 1) * (int64_t) sizeof(int64_t);
	size_t padding;

	for (int i = 0; i <= count; offset += i < count ? (int64_t) edges[i].length : 0, i++)
		buffer_append(out, &offset, sizeof(offset));
	for (int i = 0; i < count; i++)
		buffer_append(out, edges[i].bytes, edges[i].length);
	padding = 16 - out->length % 8;
	memset(buffer_extend(out, padding), 0, padding);
	filter_end(out, begun);
}

static inline Text
edge_text(const Filter *filter, int i)
{
	return (Text){(const char *) payload(filter) + payload(filter)[i],
				  payload(filter)[i + 1] - payload(filter)[i]};
}

/* The number of edges at or below a value. */
static inline int
value_rank(const Filter *filter, int64_t value)
{
	const int64_t *edge = payload(filter);
	int count = filter->count;

	for (; count > 1; count -= count / 2)
		edge += edge[count / 2 - 1] <= value ? count / 2 : 0;
	return (int) (edge - payload(filter)) + (count > 0 && *edge <= value);
}

/* A text's first eight bytes as a number that sorts as they do. */
static inline uint64_t
text_prefix(Text text)
{
	return __builtin_bswap64(load_word(text.bytes) & first_bytes(text.length));
}

static inline int
text_rank(const Filter *filter, Text text, bool is_padded)
{
	uint64_t prefix = is_padded ? text_prefix(text) : 0;
	int low = 0;

	for (int high = filter->count; low < high;)
	{
		int middle = (low + high) / 2;
		Text edge = edge_text(filter, middle);
		bool reached = is_padded && text_prefix(edge) != prefix ? text_prefix(edge) < prefix :
																  text_compare(edge, text) <= 0;

		low = reached ? middle + 1 : low;
		high = reached ? high : middle;
	}
	return low;
}

static inline bool
text_matches(const Filter *filter, Text text, bool is_padded)
{
	if (text.bytes == NULL)
		return filter->null_matches;
	if (filter->kind == FILTER_LIKE)
		return host_like(text, edge_text(filter, 0)) != filter->starts_inside;
	return (text_rank(filter, text, is_padded) & 1) != filter->starts_inside;
}

static VECTORIZED void
test_values(const Filter *filter, const int64_t *values, int count, uint8_t *restrict matches)
{
	bool flipped = filter->starts_inside;
	bool null_matches = filter->null_matches;

	if (filter->count <= 2)
	{
		uint64_t low = filter->count > 0 ? payload(filter)[0] : INT64_MAX;
		uint64_t width = (filter->count > 1 ? payload(filter)[1] : INT64_MAX) - low;

		for (int row = 0; row < count; row++)
			matches[row] =
				values[row] == NULL_VALUE ? null_matches : (values[row] - low < width) != flipped;
		return;
	}
	for (int row = 0; row < count; row++)
		matches[row] = values[row] == NULL_VALUE ? null_matches :
												   (value_rank(filter, values[row]) & 1) != flipped;
}

static void
test_texts(const Filter *filter, const Text *texts, int count, uint8_t *matches)
{
	for (int row = 0; row < count; row++)
	{
		Text text = texts[row];

		if (row > 0 && (text.bytes == texts[row - 1].bytes ||
						(text.length > 0 && padded_text_equal(text, texts[row - 1]))))
			matches[row] = matches[row - 1];
		else
			matches[row] = text_matches(filter, text, true);
	}
}

void
filter_test(const Filter *filter, Batch *batch, uint8_t *matches)
{
	int count = batch->count;

	if (filter->kind == FILTER_VALUES)
		test_values(filter, batch_values(batch, filter->column), count, matches);
	else if (!has_children(filter))
		test_texts(filter, batch_texts(batch, filter->column), count, matches);
	else
	{
		bool needs_all = filter->kind == FILTER_ALL_OF;

		memset(matches, needs_all, count);
		for (const Filter *child = filter + 1; child < end_of(filter); child = end_of(child))
		{
			uint8_t others[BATCH_ROWS] = {0};

			filter_test(child, batch, others);
			for (int row = 0; row < count; row++)
				matches[row] = needs_all ? matches[row] & others[row] : matches[row] | others[row];
		}
	}
}

void
filter_apply(const Filter *filter, Batch *batch)
{
	uint8_t matches[BATCH_ROWS];

	if (filter->kind == FILTER_ALL_OF)
	{
		for (const Filter *child = filter + 1; child < end_of(filter); child = end_of(child))
		{
			filter_apply(child, batch);
		}
	}
	else if (batch->count > 0)
	{
		filter_test(filter, batch, matches);
		batch_keep(batch, matches);
	}
}

bool
filter_uses(const Filter *filter, int column)
{
	if (!has_children(filter))
		return filter->column == column;
	for (const Filter *child = filter + 1; child < end_of(filter); child = end_of(child))
	{
		if (filter_uses(child, column))
			return true;
	}
	return false;
}

static int
outcome(bool matches)
{
	return matches ? MAY_MATCH : MAY_FAIL;
}

static int
judge_leaf(const Filter *filter, const ZoneMap *zone_map)
{
	int outcomes;
	bool uniform;

	/* A civil day's zone map is numbers, of no use to a condition on its text. */
	if (zone_map == NULL || zone_map->unknown ||
		(zone_map->has_value && filter->kind != FILTER_VALUES && zone_map->low_text.bytes == NULL))
		return MAY_MATCH | MAY_FAIL;
	outcomes = zone_map->has_null ? outcome(filter->null_matches) : 0;
	if (!zone_map->has_value)
		return outcomes;

	if (filter->kind == FILTER_VALUES)
	{
		int rank = value_rank(filter, zone_map->low);

		return rank == value_rank(filter, zone_map->high) ?
				   outcomes | outcome((rank & 1) != filter->starts_inside) :
				   MAY_MATCH | MAY_FAIL;
	}
	uniform = filter->kind == FILTER_LIKE ? text_equal(zone_map->low_text, zone_map->high_text) :
											text_rank(filter, zone_map->low_text, false) ==
												text_rank(filter, zone_map->high_text, false);
	return uniform ? outcomes | outcome(text_matches(filter, zone_map->low_text, false)) :
					 MAY_MATCH | MAY_FAIL;
}

int
filter_judge(const Filter *filter, const ZoneMap *const *zone_maps)
{
	/* All children must allow the one outcome; any child can cause the other. */
	int shared = filter->kind == FILTER_ALL_OF ? MAY_MATCH : MAY_FAIL;
	int outcomes = shared;

	if (!has_children(filter))
		return judge_leaf(filter, zone_maps != NULL ? zone_maps[filter->column] : NULL);
	for (const Filter *child = filter + 1; child < end_of(filter); child = end_of(child))
	{
		int possible = filter_judge(child, zone_maps);

		outcomes = (outcomes & possible & shared) | ((outcomes | possible) & ~shared);
	}
	return outcomes;
}

bool
filter_is_settled(const Filter *filter, const ZoneMap *const *zone_maps, const bool *exact)
{
	if (filter_judge(filter, zone_maps) != (MAY_MATCH | MAY_FAIL))
		return true;
	if (!has_children(filter))
		return exact[filter->column];
	for (const Filter *child = filter + 1; child < end_of(filter); child = end_of(child))
	{
		if (!filter_is_settled(child, zone_maps, exact))
			return false;
	}
	return true;
}
