/*
 * simd_cells.h
 *		Finding cells in a frame's bitmap of separators.  Part of simd_loops.h.
 */

/* Bits that an unaligned load of the bitmap is sure to yield. */
#define WINDOW_BITS 56

INLINE uint32_t
separators_before(const Frame *frame, uint32_t at)
{
	return frame->ranks[at / 64] + __builtin_popcountll(load_word(&frame->separators[at / 64]) &
														((UINT64_C(1) << at % 64) - 1));
}

/* The records must be neighbours. */
static TARGET void
count_cells(const Frame *shared, const Span *records, int count, uint32_t *cells)
{
	Frame frame = *shared;
	uint32_t before = count > 0 ? separators_before(&frame, records[0].start) : 0;

	for (int i = 0; i < count; i++)
	{
		uint32_t through = separators_before(&frame, records[i].end);

		cells[i] = through - before + 1;
		before = through;
	}
}

/* Windows that start at the record make the loops equally long for equal records. */
INLINE uint64_t
bitmap_window(const char *bitmap, uint32_t at)
{
	return load_word(bitmap + at / 8) >> at % 8 & ((UINT64_C(1) << WINDOW_BITS) - 1);
}

INLINE Span
find_cell(const char *bitmap, Span record, int index)
{
	uint32_t at = record.start;
	uint64_t bits = bitmap_window(bitmap, at);
	Span cell = record;

	if (index > 0)
	{
		uint64_t bit;

		for (int passed; (passed = __builtin_popcountll(bits)) < index; index -= passed)
			bits = bitmap_window(bitmap, at += WINDOW_BITS);
		bit = select_bit(bits, index - 1);
		cell.start = at + lowest_bit(bit) + 1;
		bits &= -bit << 1;
	}
	while (bits == 0 && (at += WINDOW_BITS) < record.end)
		bits = bitmap_window(bitmap, at);
	cell.end = LESSER(record.end, at + lowest_bit(bits));
	return cell;
}

static TARGET void
find_cells(const Frame *frame, const Span *records, int count, int index, Span *cells)
{
	const char *bitmap = (const char *) frame->separators;

	for (int i = 0; i < count; i++)
		cells[i] = find_cell(bitmap, records[i], index);
	frame_unquote_cells(frame, cells, count);
}

static TARGET void
list_separators(const Frame *frame, Span block_range, uint32_t *offsets)
{
	const uint64_t *bitmap = frame->separators;
	uint32_t base = block_range.start / 64 * 64;
	uint64_t bits = load_word(&bitmap[base / 64]) & ~bits_below(block_range.start, base);

	for (; base + 64 * STEPS_AT_ONCE * 2 <= block_range.end; base += 64 * STEPS_AT_ONCE * 2)
	{
		uint64_t next[STEPS_AT_ONCE * 2];

#pragma GCC unroll 8
		for (size_t i = 0; i < STEPS_AT_ONCE * 2; i++)
		{
			next[i] = load_word(&bitmap[base / 64 + 1 + i]);
			__asm__("" : "+r"(next[i]));
		}
#pragma GCC unroll 8
		for (size_t i = 0; i < STEPS_AT_ONCE * 2; i++)
		{
			offsets = write_many_offsets(offsets, base + 64 * i, bits);
			bits = next[i];
		}
	}
	for (; base + 64 <= block_range.end; base += 64)
	{
		uint64_t next = load_word(&bitmap[base / 64 + 1]);

		offsets = write_many_offsets(offsets, base, bits);
		bits = next;
	}
	write_many_offsets(offsets, base, bits & bits_below(block_range.end, base));
}

static TARGET bool
find_labels(const char *text, const Span *cells, int count, const LabelTable *table,
			uint16_t *restrict codes)
{
	const Text *keys = table->keys;
	bool any_unknown = false;

	for (int i = 0; i < count; i++)
		codes[i] =
			table->slots[label_slot((Text){text + cells[i].start, cells[i].end - cells[i].start})];
	for (int i = 0; i < count; i++)
	{
		size_t length = cells[i].end - cells[i].start;
		Text key = keys[codes[i]];
		uint64_t same = match_lanes(load_lanes(text + cells[i].start), load_lanes(key.bytes));

		if (RARELY(key.length != length) || RARELY(lowest_bit(~same) < length))
		{
			codes[i] = UNKNOWN_LABEL;
			any_unknown = true;
		}
	}
	return any_unknown;
}
