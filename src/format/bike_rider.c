/*
 * bike_rider.c
 *		What a trip says about its rider: membership, year of birth and gender.
 */
#include <fnmatch.h>

#include "format/bike.h"

#define MAX_LABEL_LENGTH 80
#define KNOWN_LABEL_BITS 6

/* The first pattern that fits a whole label, in lower case, gives its meaning. */
typedef struct Meaning
{
	const char *pattern;
	int64_t value;
} Meaning;

/* clang-format off */
static const Meaning memberships[] = {
	{"member", true}, {"subscriber", true}, {"registered", true},
	{"1", true}, {"1.0", true}, {"true", true},
	{"casual", false}, {"casual[ _]*", false}, {"customer", false},
	{"0", false}, {"0.0", false}, {"false", false},
	{"non[ _-]member*", false}, {"nonmember*", false},
	{"no *", NULL_VALUE}, {"not *", NULL_VALUE},

	{"annual", true}, {"annual[ _(]*", true}, {"monthly", true}, {"monthly[ _(]*", true},
	{"365 *", true}, {"365-day*", true}, {"[39]0[ -]day*", true}, {"flex[ _]pass", true},
	{"local365*", true}, {"local3[01]*", true},
	{"indego30", true}, {"indego365", true}, {"indegoflex", true},

	{"single[ _]trip*", false}, {"single[ _]ride*", false}, {"walk[ _-]up", false},
	{"walkup", false}, {"pay[ -]as[ -]you[ -]*", false}, {"pay[ -]per[ -]ride*", false},
	{"*pay by trip*", false}, {"explorer*", false}, {"weekender*", false},
	{"24[ -]hour*", false}, {"[1-7][ -]day*", false}, {"day[ _]pass*", false},
	{"one[ _-]day[ _]pass", false},

	{"* membership", true}, {"* membership *", true}, {"* member", true},
	{NULL}};

static const Meaning genders[] = {
	{"male", 0}, {"m", 0}, {"1", 0}, {"1.0", 0}, {"masculino", 0},
	{"female", 1}, {"f", 1}, {"2", 1}, {"2.0", 1}, {"femenino", 1},
	{NULL}};
/* clang-format on */

static int64_t
meaning_of(Text label, const Meaning *meanings)
{
	char folded[MAX_LABEL_LENGTH + 1];

	label = text_trim(label);
	if (label.length > MAX_LABEL_LENGTH)
		return NULL_VALUE;

	/* Only ASCII reaches fnmatch, which would otherwise ask the locale. */
	for (size_t at = 0; at < label.length; at++)
	{
		char c = label.bytes[at];

		folded[at] = (char) (is_letter(c) ? c | 0x20 : c == '\0' || (c & 0x80) != 0 ? '?' : c);
	}
	folded[label.length] = '\0';
	for (; meanings->pattern != NULL; meanings++)
		if (fnmatch(meanings->pattern, folded, 0) == 0)
			return meanings->value;
	return NULL_VALUE;
}

/* A file has few labels, so each is looked up about once a batch. */
static void
interpret_labels(Batch *batch, Place place, const Meaning *meanings, int64_t *restrict values)
{
	struct
	{
		Text label;
		int64_t value;
	} known[1 << KNOWN_LABEL_BITS];
	Span cells[BATCH_ROOM];

	for (int i = 0; i < COUNT_OF(known); i++)
		known[i].label.length = SIZE_MAX;
	batch_cells(batch, place, cells);
	for (int row = 0, count = batch->count; row < count; row++)
	{
		Text label = batch_text(batch, cells[row]);
		uint64_t start = load_word(label.bytes) & first_bytes(label.length);
		size_t slot = (start + label.length) * GOLDEN_RATIO >> (64 - KNOWN_LABEL_BITS);

		if (RARELY(!padded_text_equal(label, known[slot].label)))
		{
			known[slot].label = label;
			known[slot].value = meaning_of(label, meanings);
		}
		values[row] = known[slot].value;
	}
}

void
decode_is_member(Batch *batch, Vector *out)
{
	interpret_labels(batch, out->binding->value, memberships, out->values);
}

void
decode_gender(Batch *batch, Vector *out)
{
	static const char names[2][TEXT_PADDING + 8] = {"male", "female"};
	int64_t values[BATCH_ROWS];

	interpret_labels(batch, out->binding->value, genders, values);
	for (int row = 0; row < batch->count; row++)
		out->texts[row] = values[row] != NULL_VALUE ? text_of(names[values[row]]) : NULL_TEXT;
}

/* Some systems write 0 for a rider who gave none. */
void
decode_birth_year(Batch *batch, Vector *out)
{
	decode_whole_number(batch, out);
	for (int row = 0; row < batch->count; row++)
		out->values[row] = out->values[row] > 0 ? out->values[row] : NULL_VALUE;
}
