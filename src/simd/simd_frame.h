/*
 * simd_frame.h
 *		Finding records and separators, 64 bytes a step.  Part of simd_loops.h.
 */
#define STEPS_AT_ONCE ((size_t) 4)
#define STRIDE_BYTES ((size_t) 64 * 64)
#define LONG_LINE_BYTES 128

/* A frame in the making, 64 bytes a step. */
typedef struct Framer
{
	char separator;
	char quote;
	uint32_t rank;
	uint64_t *bitmap;
	uint32_t *ranks;

	/* Of the last byte so far. */
	uint64_t terminator;
	uint64_t boundary; /* it may come before an opening quote, or a run of blanks */
	uint64_t quoted;   /* all ones inside quotes */

	uint64_t quotes_seen; /* while none are expected */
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

INLINE void
keep_separators(Framer *framer, size_t base, uint64_t separators)
{
	framer->bitmap[base / 64] = load_word(&separators);
	framer->ranks[base / 64] = framer->rank;
	framer->rank += __builtin_popcountll(separators);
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
	if (framing == FRAME_SEPARATED && !has_quotes)
		framer->quotes_seen |= match_byte(lanes, framer->quote) & kept;
	if (has_quotes)
	{
		uint64_t quotes = match_byte(lanes, framer->quote) & kept;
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
		keep_separators(framer, base, separators & kept);
	if (RARELY(hidden & kept))
		frame->multi_line = true;
	*edges = terminators ^ (terminators << 1 | framer->terminator);
	framer->terminator = terminators >> 63;
	return kept;
}

/*
 * Frames a stride without quotes.  Most steps of long lines have no line break, and need
 * no more than a look.
 */
INLINE uint32_t *
frame_long_lines(Frame *frame, Framer *framer, const char *text, size_t base, Framing framing,
				 uint32_t *offsets)
{
	uint64_t busy = 0;
	uint64_t edges;

#pragma GCC unroll 8
	for (size_t at = base; at < base + STRIDE_BYTES; at += 64)
	{
		Lanes lanes = load_lanes(text + at);

		busy = busy >> 1 | (uint64_t) may_break_line(lanes) << 63;
		if (framing == FRAME_SEPARATED)
		{
			keep_separators(framer, at, match_byte(lanes, framer->separator));
			framer->quotes_seen |= match_byte(lanes, framer->quote);
		}
	}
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
	Framer framer = {frame->dialect.separator, frame->dialect.quote, .bitmap = frame->separators,
					 .ranks = frame->ranks,	   .terminator = 1,		 .boundary = 1};
	size_t last = GREATER(stop, 1) - 1;
	size_t whole_steps = LESSER(last, text.length) / (64 * STEPS_AT_ONCE) * (64 * STEPS_AT_ONCE);
	uint32_t *offsets = &frame->records->start;
	uint64_t edges[STEPS_AT_ONCE];
	uint64_t kept = UINT64_MAX;
	size_t base = 0;

	/* A tab may look like a line break. */
	bool can_stride = framing == FRAME_LINES ||
					  (framing == FRAME_SEPARATED && !has_quotes && framer.separator != '\t');

	frame->complete = frame->multi_line = false;
	for (; can_stride && base + STRIDE_BYTES <= whole_steps &&
		   (size_t) (offsets - &frame->records->start) / 2 * LONG_LINE_BYTES <=
			   base + LONG_LINE_BYTES;
		 base += STRIDE_BYTES)
		offsets = frame_long_lines(frame, &framer, text.bytes, base, framing, offsets);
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
	frame->has_quotes = has_quotes || (framer.quotes_seen != 0 && framer.quote != '\0');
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
	if (framing == FRAME_LINES)
		frame_lines(frame, text, stop);
	else if (framing == FRAME_WORDS)
		frame_words(frame, text, stop);
	else if (framing == FRAME_SPACED)
		frame_spaced(frame, text, stop);
	else
	{
		/* Most files either have no quote at all, or have one very soon. */
		char quote = frame->dialect.quote;
		size_t soon = LESSER(LESSER(stop, text.length), 4 * STRIDE_BYTES);

		frame->has_quotes = quote != '\0' && memchr(text.bytes, quote, soon) != NULL;
		if (!frame->has_quotes)
			frame_bare(frame, text, stop);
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
