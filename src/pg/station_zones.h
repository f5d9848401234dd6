/*
 * station_zones.h
 *		The option station_timezones: a time zone for each station.
 */
#ifndef NCDC_STATION_ZONES_H
#define NCDC_STATION_ZONES_H

#include "pg/host.h"

#include "batch/schema.h"

/* The zone of that name.  The error for any other name blames the option. */
extern pg_tz *require_time_zone(const char *name, const char *option);

/* Returns how many entries the option's value has, in order of station.  A bad one is an error. */
extern int parse_station_zones(const char *value, StationZone **zones);

/* Gives a schema the zones of a table's option, if it has the option. */
extern void load_station_zones(Oid table, Schema *schema);

#endif
