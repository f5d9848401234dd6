/*
 * bike_parts.c
 *		Citi Bike ships many months twice: as one file, and in parts of a million trips.
 */
#include <stdlib.h>

#include "format/bike.h"
#include "input/names.h"
#include "input/originals.h"

#define MARKER "-citibike-tripdata"
#define MONTH_DIGITS 6
#define MAX_PART_DIGITS 6

Text
citibike_month(const char *path, int *number)
{
	const char *name = path_base(path);
	const char *rest = strstr(name, MARKER);
	Text month;

	if (rest == NULL || rest - name < MONTH_DIGITS ||
		!text_all_digits((Text){rest - MONTH_DIGITS, MONTH_DIGITS}))
		return NULL_TEXT;
	rest += strlen(MARKER);
	month = (Text){name, rest - name};

	*number = THE_WHOLE;
	if (strncmp(rest, ".csv_", strlen(".csv_")) == 0)
		rest += strlen(".csv");
	if (rest[0] == '_' && is_digit(rest[1]))
	{
		size_t digits = strspn(rest + 1, "0123456789");

		if (digits > MAX_PART_DIGITS)
			return NULL_TEXT;
		*number = (int) strtol(rest + 1, NULL, 10);
		rest += 1 + digits;
	}
	return stem_length(rest) == strlen(".csv") && strncasecmp(rest, ".csv", strlen(".csv")) == 0 ?
			   month :
			   NULL_TEXT;
}
