/*
 * counters.c
 *		What a scan has read, passed over and left out.
 */
#include "source/counters.h"

#include <stdarg.h>
#include <stdio.h>

/* Keeps the first example of each kind. */
void
tally_note(Tally *tally, Example example, const char *format, ...)
{
	va_list arguments;

	if (tally->examples[example][0] != '\0')
		return;
	va_start(arguments, format);
	(void) vsnprintf(tally->examples[example], sizeof(tally->examples[example]), format, arguments);
	va_end(arguments);
}

/* Plain copying only, as this runs under a spinlock. */
void
tally_add(Tally *tally, const Tally *other)
{
	for (int i = 0; i < COUNTER_COUNT; i++)
		tally->counts[i] += other->counts[i];
	tally->chose_by_name |= other->chose_by_name;
	tally->header_columns |= other->header_columns;
	for (int i = 0; i < EXAMPLE_COUNT; i++)
		if (tally->examples[i][0] == '\0')
			memcpy(tally->examples[i], other->examples[i], strlen(other->examples[i]) + 1);
}
