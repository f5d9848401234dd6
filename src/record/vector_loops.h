/*
 * vector_loops.h
 *		Framing, written once over 64-byte bit masks and compiled for each instruction set.
 *
 * The including file defines TARGET, Lanes, load_lanes, match_byte,
 * match_control_space, prefix_xor, lowest_bit and select_bit.
 */
#define INLINE static inline __attribute__((always_inline)) TARGET

/* Bits that an unaligned load of the bitmap is sure to yield. */
#define WINDOW_BITS 56

/* What one 64-byte step must know of those before it. */
typedef struct Carry
{
	uint64_t terminator;
	uint64_t carriage_return;
	uint64_t boundary; /* the last byte may come before an opening quote, or a run of blanks */
	uint64_t quoted;   /* all ones inside quotes */
} Carry;

static bool
only_blanks_since_boundary(const Frame *frame, size_t at)
{
	while (at > 0 && frame->text[at - 1] == ' ')
		at--;
	return at == 0 || frame->text[at - 1] == frame->dialect.separator ||
		   is_line_break(frame->text[at - 1]);
}

/* Marks the bytes inside quotes.  A quote in the middle of a bare cell is just a character. */
INLINE uint64_t
quoted_bytes(const Frame *frame, size_t base, uint64_t quotes, uint64_t boundaries, Carry *carry)
{
	uint64_t allowed = 0;
	uint64_t quoted;

	for (;;)
	{
		uint64_t stray;

		quoted = prefix_xor(quotes) ^ carry->quoted;
		stray = quotes & quoted & ~((boundaries | quotes) << 1 | carry->boundary | allowed);
		if (!RARELY(stray))
			break;
		if (only_blanks_since_boundary(frame, base + lowest_bit(stray)))
			allowed |= stray & -stray;
		else
			quotes ^= stray & -stray;
	}
	carry->boundary = (boundaries | quotes) >> 63;
	carry->quoted = -(quoted >> 63);
	return quoted;
}

/* Writes more offsets than there are bits, since a loop of varying length costs more. */
INLINE uint32_t *
write_offsets(uint32_t *out, uint32_t base, uint64_t bits)
{
	int count = __builtin_popcountll(bits);

	out[0] = base + lowest_bit(bits);
	bits &= bits - 1;
	out[1] = base + lowest_bit(bits);
	for (int done = 2; done < count; done += 13)
	{
#pragma GCC unroll 13
		for (int i = 0; i < 13; i++)
		{
			bits &= bits - 1;
			out[done + i] = base + lowest_bit(bits);
		}
	}
	return out + count;
}

INLINE void
frame_as(Frame *frame, Text text, size_t stop, Framing framing, bool has_quotes)
{
	Carry carry = {.terminator = 1, .carriage_return = text.bytes[-1] == '\r', .boundary = 1};
	size_t last = GREATER(stop, 1) - 1;
	size_t plain_until = LESSER(last, text.length);
	char separator = frame->dialect.separator;
	uint64_t *bitmap = frame->separators;
	uint32_t *ranks = frame->ranks;
	uint32_t *out = &frame->records->start;
	uint64_t quoted_breaks = 0;
	uint32_t rank = 0;
	int64_t lines = 0;
	bool done = false;

	for (size_t base = 0; !done; base += 64)
	{
		Lanes lanes = load_lanes(text.bytes + base);
		uint64_t returns = match_byte(lanes, '\r');
		uint64_t feeds = match_byte(lanes, '\n');
		uint64_t line_ends = returns | (feeds & ~(returns << 1 | carry.carriage_return));
		uint64_t terminators = returns | feeds;
		uint64_t separators = 0;
		uint64_t hidden = 0;

		if (framing == FRAME_WORDS)
			terminators = match_byte(lanes, ' ') | match_control_space(lanes);
		else if (framing == FRAME_SPACED)
		{
			uint64_t blanks = match_byte(lanes, ' ') | match_byte(lanes, '\t');

			separators = blanks & ~((blanks | terminators) << 1 | carry.boundary);
			carry.boundary = (blanks | terminators) >> 63;
		}
		else if (framing == FRAME_SEPARATED)
			separators = match_byte(lanes, separator);
		if (has_quotes)
		{
			uint64_t quotes = match_byte(lanes, '"');
			uint64_t quoted;

			if (RARELY(base + 64 > text.length))
				quotes &= (UINT64_C(1) << (text.length - base)) - 1;
			quoted = quoted_bytes(frame, base, quotes, separators | terminators, &carry);
			hidden = terminators & quoted;
			terminators &= ~quoted;
			separators &= ~quoted;
		}

		if (RARELY(base + 64 > plain_until))
		{
			uint64_t kept =
				text.length - base < 64 ? (UINT64_C(1) << (text.length - base)) - 1 : UINT64_MAX;
			uint64_t ends = last >= base + 64 ? 0 :
							last > base		  ? terminators & kept & UINT64_MAX << (last - base) :
												terminators & kept;

			frame->complete = ends != 0;
			done = frame->complete || kept != UINT64_MAX;
			if (frame->complete)
				kept = ends ^ (ends - 1);
			frame->length = base + __builtin_popcountll(kept);
			terminators |= ~kept;
			separators &= kept;
			line_ends &= kept;
			hidden &= kept;
		}

		if (framing == FRAME_SEPARATED || framing == FRAME_SPACED)
		{
			memcpy(bitmap++, &(uint64_t){load_word(&separators)}, sizeof(uint64_t));
			*ranks++ = rank;
			rank += __builtin_popcountll(separators);
		}
		out = write_offsets(out, base, terminators ^ (terminators << 1 | carry.terminator));
		lines += __builtin_popcountll(line_ends);
		quoted_breaks |= hidden;
		carry.terminator = terminators >> 63;
		carry.carriage_return = returns >> 63;
	}
	bitmap[0] = bitmap[1] = 0;
	frame->count = (int) ((out - &frame->records->start) / 2);
	frame->lines = lines;
	frame->in_quote = !frame->complete && carry.quoted != 0;
	frame->multi_line = quoted_breaks != 0;
}

static TARGET void
frame_text(Frame *frame, Text text, size_t stop)
{
	frame->text = text.bytes;
	if (frame->dialect.framing == FRAME_LINES)
		frame_as(frame, text, stop, FRAME_LINES, false);
	else if (frame->dialect.framing == FRAME_WORDS)
		frame_as(frame, text, stop, FRAME_WORDS, false);
	else if (frame->dialect.framing == FRAME_SPACED)
		frame_as(frame, text, stop, FRAME_SPACED, false);
	else if (frame->dialect.quotes)
		frame_as(frame, text, stop, FRAME_SEPARATED, true);
	else
		frame_as(frame, text, stop, FRAME_SEPARATED, false);
}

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

static Span
unquote_loosely(const char *text, Span cell)
{
	Text inner = text_trim((Text){text + cell.start, cell.end - cell.start});

	if (inner.length >= 2 && inner.bytes[0] == '"' && inner.bytes[inner.length - 1] == '"')
		return (Span){inner.bytes + 1 - text, inner.bytes + inner.length - 1 - text};
	return cell;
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
	const char *text = frame->text;

	if (!frame->dialect.quotes)
	{
		for (int i = 0; i < count; i++)
			cells[i] = find_cell(bitmap, records[i], index);
		return;
	}
	for (int i = 0; i < count; i++)
	{
		Span cell = find_cell(bitmap, records[i], index);
		char first = text[cell.start];

		if (first == '"' && cell.end - cell.start >= 2 && text[cell.end - 1] == '"')
			cell = (Span){cell.start + 1, cell.end - 1};
		else if (RARELY(first == '"' || first == ' '))
			cell = unquote_loosely(text, cell);
		cells[i] = cell;
	}
}

/* Plain enough for the compiler to vectorize. */
static TARGET void
add_values(Stats *stats, const int64_t *values, int count)
{
	Stats total = *stats;
	uint64_t sum = total.sum;

	for (int i = 0; i < count; i++)
	{
		int64_t present = -(int64_t) (values[i] != NULL_VALUE);
		int64_t for_min = values[i] ^ ~present;

		total.count -= present;
		sum += values[i] & present;
		total.min = LESSER(total.min, for_min);
		total.max = GREATER(total.max, values[i]);
	}
	total.sum = (int64_t) sum;
	*stats = total;
}
