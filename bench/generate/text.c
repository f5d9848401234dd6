/*
 * text.c
 *	  Writes plain readings and English-like prose.
 */
#include "generate.h"

#include <ctype.h>

#define VOCABULARY 30000
#define LINE_WIDTH 66

/* A word's frequency falls as (rank + offset) ^ -(1 + slope), which gives "the" its 4% of the text.
 */
#define ZIPF_OFFSET 7.0
#define ZIPF_SLOPE 0.28

/* Ten years of twelve 28-day months, in no order. */
void
write_readings(const Job *job)
{
	for (long line = 0; line < job->count; line++)
	{
		int month = between(1, 12);
		int temp = tenths(14 - 11 * cos(month * M_PI / 6) + 5 * normal());

		emit("%d%02d%02d %s%d.%d\n", job->year + between(0, 9), month, between(1, 28),
			 temp < 0 ? "-" : "", abs(temp) / 10, abs(temp) % 10);
	}
}

static char vocabulary[VOCABULARY][16];

/* Rarer words are longer. */
static void
invent_vocabulary(void)
{
	static const char *const commonest[] = {"the",	"to", "of",	  "and", "a",	"her", "in",
											"was",	"I",  "that", "not", "she", "be",  "his",
											"had",	"as", "with", "he",	 "for", "you", "it",
											"have", "is", "at",	  "on",	 "by",	"but", "my"};

	for (int rank = 0; rank < VOCABULARY; rank++)
		if (rank < lengthof(commonest))
			snprintf(vocabulary[rank], sizeof(vocabulary[rank]), "%s", commonest[rank]);
		else
			invent_word(vocabulary[rank], (int) Max(2, Min(15, 0.85 * log(rank) + 1.7 * normal())));
}

void
write_words(const Job *job)
{
	static const char *const stops[] = {".", ".", ".", ".", ".”", "?”", "!"};
	static const char *const pauses[] = {",", ",", ",", ",", ",", ",", ",", ";", "’s", "—"};
	double span = 1 - pow(VOCABULARY / ZIPF_OFFSET, -ZIPF_SLOPE);
	bool new_sentence = true;

	invent_vocabulary();
	for (long line = 0; line < job->count; line++)
	{
		char text[LINE_WIDTH + 32];
		char *end = text;

		while (end - text < LINE_WIDTH)
		{
			const char *word =
				vocabulary[(int) (ZIPF_OFFSET * (pow(1 - span * uniform(), -1 / ZIPF_SLOPE) - 1))];

			end = stpcpy(end, end > text ? " " : "");
			end = stpcpy(end, new_sentence && chance(0.25) ? "“" : "");
			*end++ = new_sentence ? toupper(word[0]) : word[0];
			end = stpcpy(end, word + 1);
			new_sentence = chance(0.05);
			end = stpcpy(end, new_sentence ? PICK(stops) : chance(0.09) ? PICK(pauses) : "");
			if (new_sentence && chance(0.3))
				break;
		}
		/* A short line ends a paragraph. */
		emit("%s\n%s", text, end - text < LINE_WIDTH ? "\n" : "");
	}
}
