/*
 * line.c
 *		One line from the top of a file, split so that layouts can tell whether it is theirs.
 */
#include "text/line.h"

#include "base/problem.h"

/* Commas come last: in a file with another separator they may be decimal commas. */
#define SEPARATORS "|\t;,"

static int
count_cells(Line *line, Frame *frame, Dialect dialect)
{
	const SimdOps *ops = simd_ops();
	uint32_t count = 1;

	frame->dialect = line->dialect = dialect;
	ops->frame(frame, line->text, line->text.length + 1);
	ops->count_cells(frame, frame->records, LESSER(frame->count, 1), &count);
	return (int) count;
}

static Dialect
separated_by(char separator)
{
	return (Dialect){FRAME_SEPARATED, separator, separator != '|'};
}

void
line_split(Line *line, Frame *frame, bool may_be_spaced, Arena *arena)
{
	Dialect best = separated_by(',');
	int most = 1;

	for (const char *separator = SEPARATORS; *separator != '\0'; separator++)
	{
		int count = count_cells(line, frame, separated_by(*separator));

		if (count > (most > 1 ? 2 * most : 1))
		{
			best = separated_by(*separator);
			most = count;
		}
	}

	/* "20170930 30,6" has a decimal comma, and "20170930, 30.6" a separator. */
	if (may_be_spaced)
	{
		Text text = text_trim(line->text);
		const char *blank = memchr(text.bytes, ' ', text.length);
		const char *separator = memchr(text.bytes, best.separator, text.length);

		if (most == 1 || (best.separator == '\t' && text.bytes[0] != '"') ||
			(best.separator == ',' && blank != NULL && separator != NULL && blank < separator &&
			 is_digit(separator[-1]) && is_digit(separator[1])))
			best = (Dialect){FRAME_SPACED, ' ', false};
	}

	line->count = count_cells(line, frame, best);
	line->cells = arena_alloc(arena, LESSER(line->count, MAX_FIELDS) * sizeof(Text));
	for (int i = 0; i < LESSER(line->count, MAX_FIELDS); i++)
	{
		Span cell;

		simd_ops()->find_cells(frame, &(Span){0, line->text.length}, 1, i, &cell);
		line->cells[i] = text_trim((Text){line->text.bytes + cell.start, cell.end - cell.start});
	}
}

/* The next character that counts in a name, folded, or 0 at its end. */
static inline char
next_in_name(Text *name)
{
	while (name->length > 0)
	{
		char c = *name->bytes++;

		name->length--;
		if (is_letter(c))
			return (char) (c | 0x20);
		if (c == '\xc2' && text_begins(*name, "\xa0")) /* a no-break space */
			*name = text_from(*name, 1);
		else if (is_digit(c) || (c & 0x80) != 0)
			return c;
	}
	return 0;
}

bool
names_equal(Text a, Text b)
{
	char c;

	while ((c = next_in_name(&a)) == next_in_name(&b))
		if (c == 0)
			return true;
	return false;
}

int
line_find(const Line *line, const char *names, int repeat)
{
	for (const char *next = names; *next != '\0'; next += *next == '|')
	{
		Text name = {next, strcspn(next, "|")};
		int passed = 0;

		for (int i = 0; i < LESSER(line->count, MAX_FIELDS); i++)
			if (names_equal(line->cells[i], name) && passed++ == repeat)
				return i;
		next += name.length;
	}
	return -1;
}
