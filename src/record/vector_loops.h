/*
 * vector_loops.h
 *		Framing, written once over 64-byte bit masks and compiled for each instruction set.
 *
 * The including file defines TARGET, Lanes, load_lanes, match_byte,
 * match_set, may_break_line, prefix_xor, lowest_bit, select_bit and write_many_offsets.
 *
 * A store whose address is not known yet can hold up the loads after it, so loops
 * with such stores load ahead.
 */
#define INLINE static inline __attribute__((always_inline)) TARGET

/* Bits that an unaligned load of the bitmap is sure to yield. */
#define WINDOW_BITS 56
#define STEPS_AT_ONCE ((size_t) 4)
#define STRIDE_BYTES ((size_t) 64 * 64)
#define LONG_LINE_BYTES 192

/* A frame in the making, 64 bytes a step. */
typedef struct Framer
{
	char separator;
	uint32_t rank;
	uint64_t *bitmap;
	uint32_t *ranks;

	/* Of the last byte so far. */
	uint64_t terminator;
	uint64_t boundary; /* it may come before an opening quote, or a run of blanks */
	uint64_t quoted;   /* all ones inside quotes */
} Framer;

static bool
only_blanks_since_boundary(const Frame *frame, size_t at)
{
	while (at > 0 && frame->text[at - 1] == ' ')
		at--;
	return at == 0 || frame->text[at - 1] == frame->dialect.separator ||
		   is_line_break(frame->text[at - 1]);
}

/* A quote in the middle of a bare cell is just a character. */
static __attribute__((noinline)) TARGET uint64_t
drop_stray_quotes(const Frame *frame, size_t base, uint64_t quotes, uint64_t may_open,
				  uint64_t was_quoted)
{
	uint64_t stray;

	while ((stray = quotes & (prefix_xor(quotes) ^ was_quoted) & ~(may_open | quotes << 1)) != 0)
	{
		if (only_blanks_since_boundary(frame, base + lowest_bit(stray)))
			may_open |= stray & -stray;
		else
			quotes ^= stray & -stray;
	}
	return quotes;
}

/* Marks the bytes inside quotes. */
INLINE uint64_t
quoted_bytes(const Frame *frame, Framer *framer, size_t base, uint64_t quotes, uint64_t boundaries)
{
	uint64_t quoted = prefix_xor(quotes) ^ framer->quoted;

	if (RARELY(quotes & quoted & ~((boundaries | quotes) << 1 | framer->boundary)))
	{
		quotes = drop_stray_quotes(frame, base, quotes, boundaries << 1 | framer->boundary,
								   framer->quoted);
		quoted = prefix_xor(quotes) ^ framer->quoted;
	}
	framer->boundary = (boundaries | quotes) >> 63;
	framer->quoted = (uint64_t) ((int64_t) quoted >> 63);
	return quoted;
}

/* For bits that are mostly few.  Like write_many_offsets, it may write past the last. */
INLINE uint32_t *
write_offsets(uint32_t *out, uint32_t base, uint64_t bits)
{
	int count = __builtin_popcountll(bits);

	if (count > 2)
		return write_many_offsets(out, base, bits);
	out[0] = base + lowest_bit(bits);
	out[1] = base + lowest_bit(bits & (bits - 1));
	return out + count;
}

/*
 * Frames the bytes that "kept" marks.  Near the end, "final" marks those at which
 * a record's end is the frame's; the result marks the bytes that were framed, and
 * the edges where records start and end.
 */
INLINE uint64_t
frame_step(Frame *frame, Framer *framer, const char *text, size_t base, Framing framing,
		   bool has_quotes, uint64_t kept, uint64_t final, uint64_t *edges)
{
	Lanes lanes = load_lanes(text + base);
	uint64_t terminators = match_set(lanes, framing == FRAME_WORDS ? WHITE_SPACE : LINE_BREAKS);
	uint64_t separators = 0;
	uint64_t hidden = 0;

	if (framing == FRAME_SPACED)
	{
		uint64_t blanks = match_set(lanes, BLANKS);

		separators = blanks & ~((blanks | terminators) << 1 | framer->boundary);
		framer->boundary = (blanks | terminators) >> 63;
	}
	else if (framing == FRAME_SEPARATED)
		separators = match_byte(lanes, framer->separator);
	if (has_quotes)
	{
		uint64_t quotes = match_byte(lanes, '"') & kept;
		uint64_t quoted = quoted_bytes(frame, framer, base, quotes, separators | terminators);

		hidden = terminators & quoted;
		terminators &= ~quoted;
		separators &= ~quoted;
	}

	final &= terminators & kept;
	if (final != 0)
	{
		frame->complete = true;
		kept = final ^ (final - 1);
	}
	terminators |= ~kept;
	if (framing == FRAME_SEPARATED || framing == FRAME_SPACED)
	{
		separators &= kept;
		framer->bitmap[base / 64] = load_word(&separators);
		framer->ranks[base / 64] = framer->rank;
		framer->rank += __builtin_popcountll(separators);
	}
	if (RARELY(hidden & kept))
		frame->multi_line = true;
	*edges = terminators ^ (terminators << 1 | framer->terminator);
	framer->terminator = terminators >> 63;
	return kept;
}

INLINE uint64_t
bits_below(size_t end, size_t base)
{
	return end <= base ? 0 : end - base >= 64 ? UINT64_MAX : (UINT64_C(1) << (end - base)) - 1;
}

/* Frames a stride.  Most steps of long lines have no line break, and need no more than a look. */
INLINE uint32_t *
frame_long_lines(Frame *frame, Framer *framer, const char *text, size_t base, uint32_t *offsets)
{
	uint64_t busy = 0;
	uint64_t edges;

#pragma GCC unroll 16
	for (size_t i = 64; i-- > 0;)
		busy = 2 * busy + may_break_line(load_lanes(text + base + 64 * i));
	for (busy |= framer->terminator; busy != 0; busy &= busy - 1)
	{
		size_t at = base + 64 * (size_t) lowest_bit(busy);

		frame_step(frame, framer, text, at, FRAME_LINES, false, UINT64_MAX, 0, &edges);
		offsets = write_offsets(offsets, at, edges);
		if (RARELY(framer->terminator))
			busy |= (busy & -busy) << 1;
	}
	return offsets;
}

INLINE void
frame_as(Frame *frame, Text text, size_t stop, Framing framing, bool has_quotes)
{
	Framer framer = {frame->dialect.separator, .bitmap = frame->separators, .ranks = frame->ranks,
					 .terminator = 1, .boundary = 1};
	size_t last = GREATER(stop, 1) - 1;
	size_t whole_steps = LESSER(last, text.length) / (64 * STEPS_AT_ONCE) * (64 * STEPS_AT_ONCE);
	uint32_t *offsets = &frame->records->start;
	uint64_t edges[STEPS_AT_ONCE];
	uint64_t kept = UINT64_MAX;
	size_t base = 0;

	frame->complete = frame->multi_line = false;
	for (; framing == FRAME_LINES && base + STRIDE_BYTES <= whole_steps &&
		   (size_t) (offsets - &frame->records->start) / 2 * LONG_LINE_BYTES <=
			   base + LONG_LINE_BYTES;
		 base += STRIDE_BYTES)
		offsets = frame_long_lines(frame, &framer, text.bytes, base, offsets);
	for (; base < whole_steps; base += 64 * STEPS_AT_ONCE)
	{
#pragma GCC unroll 4
		for (size_t i = 0; i < STEPS_AT_ONCE; i++)
			frame_step(frame, &framer, text.bytes, base + 64 * i, framing, has_quotes, UINT64_MAX,
					   0, &edges[i]);
#pragma GCC unroll 4
		for (size_t i = 0; i < STEPS_AT_ONCE; i++)
			offsets = write_offsets(offsets, base + 64 * i, edges[i]);
	}
	for (; kept == UINT64_MAX && !frame->complete; base += 64)
	{
		kept = frame_step(frame, &framer, text.bytes, base, framing, has_quotes,
						  bits_below(text.length, base), ~bits_below(last, base), edges);
		offsets = write_offsets(offsets, base, edges[0]);
	}

	if (framing == FRAME_SEPARATED || framing == FRAME_SPACED)
		frame->separators[base / 64] = frame->separators[base / 64 + 1] = 0;
	frame->length = base - 64 + __builtin_popcountll(kept);
	frame->count = (int) ((offsets - &frame->records->start) / 2);
	frame->in_quote = !frame->complete && framer.quoted != 0;
}

#define FRAMER(name, framing, has_quotes)                                                          \
	static __attribute__((noinline)) TARGET void name(Frame *frame, Text text, size_t stop)        \
	{                                                                                              \
		frame_as(frame, text, stop, framing, has_quotes);                                          \
	}

FRAMER(frame_lines, FRAME_LINES, false)
FRAMER(frame_words, FRAME_WORDS, false)
FRAMER(frame_spaced, FRAME_SPACED, false)
FRAMER(frame_bare, FRAME_SEPARATED, false)
FRAMER(frame_quoted, FRAME_SEPARATED, true)

static void
frame_text(Frame *frame, Text text, size_t stop)
{
	Framing framing = frame->dialect.framing;

	frame->text = text.bytes;
	frame->has_quotes = false;
	if (framing == FRAME_LINES)
		frame_lines(frame, text, stop);
	else if (framing == FRAME_WORDS)
		frame_words(frame, text, stop);
	else if (framing == FRAME_SPACED)
		frame_spaced(frame, text, stop);
	else
	{
		/* Most files either have no quote at all, or have one very soon. */
		size_t searched = LESSER(stop, text.length);

		if (!frame->dialect.quotes || memchr(text.bytes, '"', searched) == NULL)
			frame_bare(frame, text, stop);
		else
			frame->has_quotes = true;
		if (frame->dialect.quotes && !frame->has_quotes && frame->length > searched)
			frame->has_quotes =
				memchr(text.bytes + searched, '"', frame->length - searched) != NULL;
		if (frame->has_quotes)
			frame_quoted(frame, text, stop);
	}
}

static TARGET int64_t
count_lines(Text text)
{
	uint64_t after_return = text.bytes[-1] == '\r';
	int64_t lines = 0;

	for (size_t base = 0; base < text.length; base += 64)
	{
		Lanes lanes = load_lanes(text.bytes + base);
		uint64_t returns = match_byte(lanes, '\r');
		uint64_t ends = returns | (match_byte(lanes, '\n') & ~(returns << 1 | after_return));

		lines += __builtin_popcountll(ends & bits_below(text.length, base));
		after_return = returns >> 63;
	}
	return lines;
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
	unquote_cells(frame, cells, count);
}

static TARGET void
list_separators(const Frame *frame, Span stretch, uint32_t *offsets)
{
	const uint64_t *bitmap = frame->separators;
	uint32_t base = stretch.start / 64 * 64;
	uint64_t bits = load_word(&bitmap[base / 64]) & ~bits_below(stretch.start, base);

	for (; base + 64 <= stretch.end; base += 64)
	{
		uint64_t next = load_word(&bitmap[base / 64 + 1]);

		offsets = write_many_offsets(offsets, base, bits);
		bits = next;
	}
	write_many_offsets(offsets, base, bits & bits_below(stretch.end, base));
}

static TARGET int
list_marked(const uint8_t *marks, int count, uint32_t *rows)
{
	uint64_t masks[MAX_VECTOR_ROWS / 64];
	uint32_t *next = rows;

	for (int base = 0; base < count; base += 64)
		masks[base / 64] =
			match_byte(load_lanes((const char *) marks + base), 1) & bits_below(count, base);
	for (int base = 0; base < count; base += 64)
		next = write_offsets(next, base, masks[base / 64]);
	return (int) (next - rows);
}

/* Each record's first four bytes inside any quote, or a separator if it is odd already. */
INLINE bool
load_starts(const char *text, const Span *records, int count, bool has_quotes, bool seeks_words,
			Landmark landmark, uint32_t *restrict starts)
{
	uint64_t wordy = 0;

	for (int i = 0; i < count; i++)
	{
		const char *record = text + records[i].start;
		uint64_t word = load_word(record);

		if (seeks_words)
			wordy |= ((word | EACH_BYTE(0x20)) + EACH_BYTE(0x80 - 'g')) | word;
		if (has_quotes)
			word >>= (uint8_t) word == '"' ? 8 : 0;
		if (landmark.position > 0 &&
			RARELY((record[landmark.position - 1] & ~landmark.varies) != landmark.bits))
			word = ',';
		/* This keeps the compiler from gathering the loads into vectors, which is slower. */
		__asm__("" : "+r"(word));
		starts[i] = word;
	}
	return (wordy & EACH_BYTE(0x80)) != 0;
}

INLINE uint32_t
four_digits(uint32_t characters)
{
	uint32_t digits = characters & 0x0f0f0f0f;
	uint32_t pairs = digits * 10 + (digits >> 8);

	return (pairs & 0xff) * 100 + (pairs >> 16 & 0xff);
}

static TARGET int
find_odd(const Frame *frame, const Span *records, int count, const Ordinary *shared,
		 uint32_t *restrict odd)
{
	const uint32_t total = 't' | 'o' << 8 | 't' << 16 | 'a' << 24;
	const char *text = frame->text;
	Ordinary ordinary = *shared;
	uint32_t cells[MAX_VECTOR_ROWS];
	uint32_t any = 0;
	bool any_wordy = false;

	if (ordinary.landmark.position > 0)
		load_starts(text, records, count, false, false, ordinary.landmark, odd);
	else if (frame->has_quotes)
		any_wordy =
			load_starts(text, records, count, true, ordinary.seeks_words, (Landmark){0}, odd);
	else
		any_wordy =
			load_starts(text, records, count, false, ordinary.seeks_words, (Landmark){0}, odd);

	/* A header, a total, blanks or punctuation, a byte-order mark, or a short or long line. */
	for (int i = 0; i < count; i++)
	{
		uint32_t folded = odd[i] | FOLD_CASE;
		int32_t first = (int32_t) (odd[i] & 0xff);
		int32_t length = (int32_t) (records[i].end - records[i].start);

		odd[i] = -(folded == ordinary.header_start) | -(folded == total) | -(first <= ',') |
				 -(first == (unsigned char) frame->dialect.separator) | -(first == 0xef) |
				 -(length < (int32_t) ordinary.least_length) |
				 -(length > (int32_t) (ordinary.most_length +
									   (ordinary.states_length ? four_digits(odd[i]) : 0)));
		any |= odd[i];
	}
	if (ordinary.cells > 0)
		count_cells(frame, records, count, cells);
	for (int i = 0; ordinary.cells > 0 && i < count; i++)
		any |= odd[i] |= cells[i] ^ ordinary.cells;
	return (any != 0 ? ANY_ODD : 0) | (any_wordy ? ANY_WORDY : 0);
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

static TARGET void
scatter_values(int64_t *base, const uint32_t *offsets, const int64_t *values, int count)
{
	uint32_t next = offsets[0];

	for (int i = 0; i < count; i++)
	{
		Stats *stats = (Stats *) (base + next);
		int64_t value = values[i];

		next = offsets[i + 1];
		if (value == NULL_VALUE)
			continue;
		stats->count++;
		stats->sum = (int64_t) ((uint64_t) stats->sum + value);

		/* A new extreme soon becomes rare, and then these cost no store. */
		if (RARELY(value < stats->min))
			stats->min = value;
		if (RARELY(value > stats->max))
			stats->max = value;
	}
}
