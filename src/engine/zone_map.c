/*
 * zone_map.c
 *		The range of a column's values over some rows, which can prove that none match.
 */
#include "engine/zone_map.h"

enum
{
	UNKNOWN = 1,
	HAS_NULL = 2,
	HAS_VALUE = 4
};

void
extents_init(Extents *extents, const Format *format)
{
	memset(extents, 0, sizeof(Extents));
	for (int i = 0; i < format->column_count; i++)
		if (format->columns[i].indexed && extents->count < MAX_EXTENTS)
		{
			extents->by_column[format->columns[i].id] = &extents->each[extents->count];
			extents->columns[extents->count++] = &format->columns[i];
		}
}

void
extents_clear(Extents *extents)
{
	for (int i = 0; i < extents->count; i++)
		extents->each[i].unknown = extents->each[i].has_null = extents->each[i].has_value = false;
}

static void
widen(Extent *extent, int64_t low, int64_t high)
{
	extent->low = extent->has_value ? LESSER(extent->low, low) : low;
	extent->high = extent->has_value ? GREATER(extent->high, high) : high;
	extent->has_value = true;
}

static void
widen_text(Extents *extents, int i, Text text)
{
	Extent *extent = &extents->each[i];

	if (text.bytes == NULL || text.length > MAX_EXTENT_TEXT)
	{
		extent->unknown = true;
		return;
	}
	if (!extent->has_value || text_compare(text, extent->low_text) < 0)
		extent->low_text =
			(Text){memcpy(extents->texts[i][0], text.bytes, text.length), text.length};
	if (!extent->has_value || text_compare(text, extent->high_text) > 0)
		extent->high_text =
			(Text){memcpy(extents->texts[i][1], text.bytes, text.length), text.length};
	extent->has_value = true;
}

static void
add_texts(Extents *extents, int i, const Text *texts, int count)
{
	Text previous = NULL_TEXT;

	for (int row = 0; row < count; row++)
	{
		if (texts[row].bytes == NULL)
			extents->each[i].has_null = true;
		else if (previous.bytes == NULL ||
				 (texts[row].bytes != previous.bytes && !padded_text_equal(texts[row], previous)))
			widen_text(extents, i, previous = texts[row]);
	}
}

static void
add_values(Extent *extent, const int64_t *values, int count)
{
	Stats stats = NO_STATS;

	vector_ops()->add_values(&stats, values, count);
	extent->has_null |= stats.count < count;
	if (stats.count > 0)
		widen(extent, stats.min, stats.max);
}

/* No query has asked for these columns, so a bad value must not become an error. */
void
extents_add_batch(Extents *extents, Batch *batch)
{
	for (int i = 0; i < extents->count; i++)
	{
		const Column *column = extents->columns[i];
		Hush hush;

		if (extents->each[i].unknown)
			continue;
		hush = batch_hush(batch);
		if (column_is_text(column))
			add_texts(extents, i, batch_texts(batch, column->id), batch->count);
		else
			add_values(&extents->each[i], batch_values(batch, column->id), batch->count);
		extents->each[i].unknown |= !batch_unhush(batch, hush);
	}
}

void
extents_write(const Extents *extents, ByteBuffer *out)
{
	for (int i = 0; i < extents->count; i++)
	{
		const Extent *extent = &extents->each[i];

		buffer_put_number(out, extent->unknown * UNKNOWN + extent->has_null * HAS_NULL +
								   extent->has_value * HAS_VALUE);
		if (extent->has_value && column_is_text(extents->columns[i]))
		{
			buffer_put_text(out, extent->low_text);
			buffer_put_text(out, extent->high_text);
		}
		else if (extent->has_value)
		{
			buffer_put_number(out, extent->low);
			buffer_put_number(out, extent->high - extent->low);
		}
	}
}

void
extents_add_written(Extents *extents, Text *input)
{
	for (int i = 0; i < extents->count; i++)
	{
		Extent *extent = &extents->each[i];
		int64_t flags = take_number(input);

		extent->unknown |= (flags & UNKNOWN) != 0;
		extent->has_null |= (flags & HAS_NULL) != 0;
		if ((flags & HAS_VALUE) != 0 && column_is_text(extents->columns[i]))
		{
			widen_text(extents, i, take_text(input));
			widen_text(extents, i, take_text(input));
		}
		else if ((flags & HAS_VALUE) != 0)
		{
			int64_t low = take_number(input);

			widen(extent, low, low + take_number(input));
		}
	}
}
