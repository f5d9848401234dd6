/*
 * weather.h
 *		The columns that follow from the weather rules, and the terms that those rules use.
 *
 * docs/weather.md states the rules.  A layout says what a report holds; what
 * that means is worked out once, for all layouts, in weather.c and rain.c.
 */
#ifndef NCDC_WEATHER_H
#define NCDC_WEATHER_H

#include "format/common.h"

enum
{
	COLUMN_PRECIP_HOURS = FIRST_OWN_COLUMN,
	COLUMN_PRECIP_1H,
	COLUMN_PERIOD_HIGH,
	COLUMN_PERIOD_LOW,
	COLUMN_SNOWFALL,
	COLUMN_HAS_CEILING,
	COLUMN_HUMIDITY,
	COLUMN_FOG, /* the six flags, in the order of GSOD's digits */
	COLUMN_RAIN,
	COLUMN_SNOW,
	COLUMN_HAIL,
	COLUMN_THUNDER,
	COLUMN_TORNADO,
	COLUMN_HOURS, /* of a day, those with a temperature */

	/* Steps, which SQL does not see.  Every format of reports has the first three. */
	COLUMN_REPORT_KIND,		/* a ReportKind; never NULL */
	COLUMN_REPORT_TIME,		/* observed_at, or the written clock where its offset is unknown */
	COLUMN_CLOSING_DATE,	/* the local day that the report closes, or else the UTC one */
	COLUMN_AMOUNTS,			/* see amounts_add */
	COLUMN_WEATHER_FLAGS,	/* the six flags as bits, fog highest */
	COLUMN_WRITTEN_CEILING, /* in metres, or UNLIMITED_CEILING */
	FIRST_OWN_WEATHER_COLUMN
};

#define WEATHER_FLAG_COUNT 6
#define WEATHER_FLAG_BIT(column) (1 << (COLUMN_TORNADO - (column)))
#define UNLIMITED_CEILING 22000

typedef enum ReportKind
{
	REPORT_ROUTINE,
	REPORT_AIRWAYS, /* SAO, which is routine too */
	REPORT_SPECIAL,
	REPORT_DAILY,  /* SOD */
	REPORT_MONTHLY /* SOM */
} ReportKind;

static inline bool
is_summary_kind(int64_t kind)
{
	return kind >= REPORT_DAILY;
}

/* Counted in hours from 2000.  Both 11:53 and 12:00 close hour 11. */
static inline int64_t
closing_hour(int64_t instant)
{
	return floor_divide(instant - MINUTE_US, HOUR_US);
}

#endif
