/*
 * calendar.c
 *		Looking up a time zone's offset and writing a day, fast enough for every row.
 */
#include "base/calendar.h"

ZonePeriod
zone_period(TimeZone *zone, int64_t instant)
{
	const ZonePeriod *periods = zone->periods;
	int64_t moved = 0;
	int at = zone->recent;

	for (; RARELY(instant >= ZONE_HORIZON); instant -= DAYS_IN_400_YEARS * DAY_US)
		moved += DAYS_IN_400_YEARS * DAY_US;

	if (instant >= periods[at].until || (at > 0 && instant < periods[at - 1].until))
	{
		int last = zone->count - 1;

		for (at = 0; at < last;)
		{
			int middle = (at + last) / 2;

			if (instant < periods[middle].until)
				last = middle;
			else
				at = middle + 1;
		}
		zone->recent = at;
	}
	return (ZonePeriod){periods[at].until + moved, periods[at].offset, periods[at].saving};
}

void
zone_instants(TimeZone *zone, int64_t clock, int64_t *first, int64_t *last)
{
	ZonePeriod before = zone_period(zone, clock - DAY_US);
	int64_t after;

	*first = *last = clock - before.offset;
	if (before.until > clock + DAY_US)
		return;

	/* A reading that spring skips keeps the earlier offset, as it does in PostgreSQL. */
	after = clock - zone_period(zone, before.until).offset;
	if (after < before.until)
		return;
	if (*first >= before.until)
		*first = after;
	*last = after;
}

Text
write_civil_day(char *out, int64_t civil)
{
	int digits = CIVIL_MONTH(civil) * 1000 + CIVIL_DAY_OF_MONTH(civil);
	int year = CIVIL_YEAR(civil);

	for (int at = DAY_TEXT_LENGTH - 1; at >= 4; at--, digits /= 10)
		out[at] = (char) ('0' + digits % 10);
	for (int at = 3; at >= 0; at--, year /= 10)
		out[at] = (char) ('0' + year % 10);
	out[4] = out[7] = '-';
	return (Text){out, DAY_TEXT_LENGTH};
}
