/*
 * time_zones.c
 *		PostgreSQL's time zones as lists of periods, which the reading layers can search.
 */
#include "pg/host.h"

#include "nodes/pg_list.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

typedef struct KnownZone
{
	const pg_tz *zone;
	TimeZone periods;
} KnownZone;

static void
list_periods(const pg_tz *zone, ByteBuffer *periods)
{
	pg_time_t from = timestamptz_to_time_t(civil_to_days(CIVIL_DAY(1, 1, 1)) * DAY_US);
	int64 standard = 0;
	ZonePeriod period;

	do
	{
		long before;
		long after;
		int is_summer;
		int is_summer_after;
		int found =
			pg_next_dst_boundary(&from, &before, &is_summer, &from, &after, &is_summer_after, zone);

		if (found < 0)
			elog(ERROR, "could not find the offsets of time zone \"%s\"",
				 pg_get_timezone_name((pg_tz *) zone));
		period.offset = before * SECOND_US;
		standard = is_summer ? standard : period.offset;
		period.saving = period.offset - standard;
		period.until = found ? Min(time_t_to_timestamptz(from), ZONE_HORIZON) : ZONE_HORIZON;
		buffer_append(periods, &period, sizeof(period));
	} while (period.until < ZONE_HORIZON);
}

TimeZone *
time_zone_of(pg_tz *zone)
{
	static List *known_zones = NIL;
	ByteBuffer periods = {.arena = (Arena *) TopMemoryContext};
	MemoryContext caller;
	KnownZone *known;
	ListCell *cell;

	foreach(cell, known_zones)
		if ((known = lfirst(cell))->zone == zone)
			return &known->periods;

	list_periods(zone, &periods);
	caller = MemoryContextSwitchTo(TopMemoryContext);
	known = palloc(sizeof(KnownZone));
	*known = (KnownZone){
		zone, {(ZonePeriod *) periods.bytes, (int) (periods.length / sizeof(ZonePeriod))}};
	known_zones = lappend(known_zones, known);
	MemoryContextSwitchTo(caller);
	return &known->periods;
}
