/*
 * words.c
 *		Any text, as the runs of characters between its ASCII white space.
 */
#include "format/common.h"

enum
{
	COLUMN_WORD = FIRST_OWN_COLUMN
};

static const Column columns[] = {
	TEXT(COLUMN_WORD, "word", "Characters between white space, punctuation included"),
	FILE_COLUMN,
};

static void
decode_word(Batch *batch, Vector *out)
{
	trim_cells(batch, out, batch->records);
}

static const Field fields[] = {{COLUMN_WORD, decode_word}};

/* Without a test of its own it is never guessed. */
static const Layout layouts[] = {{"text", FRAME_WORDS, FIELDS(fields)}};

const Format words_format = {"words",		   "a word",	   COLUMNS(columns),
							 LAYOUTS(layouts), SUMMARY_COUNTS, .row_bytes = 6};
