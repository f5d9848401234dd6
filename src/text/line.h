/*
 * line.h
 *		One line from the top of a file, split so that layouts can tell whether it is theirs.
 */
#ifndef NCDC_LINE_H
#define NCDC_LINE_H

#include "base/host.h"
#include "text/layout.h"

struct Line
{
	Text text;
	Dialect dialect;
	int count; /* of cells; more than MAX_FIELDS are not split */
	Text *cells;
};

/* Picks the separator, and splits.  The frame is scratch space. */
extern void line_split(Line *line, Frame *frame, bool may_be_spaced, Arena *arena);

/* Names are equal whatever their letter case, spacing and punctuation. */
extern bool names_equal(Text a, Text b);

/* The cell that has one of the names between bars, or -1. */
extern int line_find(const Line *line, const char *names, int repeat);

static inline bool
line_has(const Line *line, const char *names)
{
	return line_find(line, names, 0) >= 0;
}

static inline bool
is_one_of(Text name, const char *names)
{
	return line_has(&(Line){.count = 1, .cells = &name}, names);
}

static inline Text
without_byte_order_mark(Text text)
{
	return text_begins(text, "\xef\xbb\xbf") ? text_from(text, 3) : text;
}

#endif
