/*
 * calendar.h
 *		Days, clock readings and time zones, counted from 2000-01-01 as PostgreSQL does.
 *
 * A "civil day" is year, month and day packed into one number that sorts by time.
 */
#ifndef NCDC_CALENDAR_H
#define NCDC_CALENDAR_H

#include "base/text.h"

#define SECOND_US INT64_C(1000000)
#define MINUTE_US (60 * SECOND_US)
#define HOUR_US (60 * MINUTE_US)
#define DAY_US (24 * HOUR_US)
#define DAY_US_ZERO_BITS 13 /* without them it fits in 32 bits */
#define UNIX_EPOCH_US (-10957 * DAY_US)
#define DAYS_IN_400_YEARS 146097
#define DAYS_FROM_MARCH_OF_YEAR_0 730425

#define CIVIL_YEAR_SHIFT 9
#define CIVIL_MONTH_SHIFT 5
#define CIVIL_MONTH_MASK 15
#define CIVIL_DAY(year, month, day)                                                                \
	((int64_t) (year) << CIVIL_YEAR_SHIFT | (month) << CIVIL_MONTH_SHIFT | (day))
#define CIVIL_YEAR(civil) ((int) ((civil) >> CIVIL_YEAR_SHIFT))
#define CIVIL_MONTH(civil) ((int) ((civil) >> CIVIL_MONTH_SHIFT & CIVIL_MONTH_MASK))
#define CIVIL_DAY_OF_MONTH(civil) ((int) (31 & (civil)))

static inline int64_t
floor_divide(int64_t dividend, int64_t divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

static inline bool
civil_exists(int64_t civil)
{
	static const int8_t lengths[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	int year = CIVIL_YEAR(civil);
	int month = CIVIL_MONTH(civil);
	int day = CIVIL_DAY_OF_MONTH(civil);

	if (year < 1 || day < 1)
		return false;
	return day <= lengths[month] ||
		   (month == 2 && day == 29 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* Years are taken to start in March here, which puts the leap day last. */
static inline int64_t
civil_to_days(int64_t civil)
{
	uint32_t early = CIVIL_MONTH(civil) < 3;
	uint32_t year = CIVIL_YEAR(civil) - early;
	uint32_t month = CIVIL_MONTH(civil) + 12 * early - 3;

	return (int64_t) (year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 +
					  CIVIL_DAY_OF_MONTH(civil) - 1) -
		   DAYS_FROM_MARCH_OF_YEAR_0;
}

static inline int64_t
days_to_civil(int64_t days)
{
	uint32_t quarters = 4 * (uint32_t) (days + DAYS_FROM_MARCH_OF_YEAR_0) + 3;
	uint32_t in_century = quarters % DAYS_IN_400_YEARS | 3;
	uint32_t year = quarters / DAYS_IN_400_YEARS * 100 + in_century / 1461;
	uint32_t fifths = 5 * (in_century % 1461 / 4) + 2;
	uint32_t month = fifths / 153 + 3;
	uint32_t late = month > 12;

	return CIVIL_DAY(year + late, month - 12 * late, fifths % 153 / 5 + 1);
}

/* As YYYY-MM-DD. */
#define DAY_TEXT_LENGTH 10
extern Text write_civil_day(char *out, int64_t civil);

/* A span of time with one offset from UTC. */
typedef struct ZonePeriod
{
	int64_t until;	/* the first instant after it */
	int64_t offset; /* microseconds east */
	int64_t saving; /* the part of that which is daylight saving */
} ZonePeriod;

/* Rules repeat with the calendar, so later instants are moved back by 400 years. */
#define ZONE_HORIZON ((int64_t) (DAYS_IN_400_YEARS + 36525) * DAY_US)

typedef struct TimeZone
{
	const ZonePeriod *periods; /* in order; the last one reaches the horizon */
	int count;
	int recent; /* where the last look-up ended */
} TimeZone;

/* The period that holds the instant.  It is fastest for one near the last that was asked for. */
extern ZonePeriod zone_period(TimeZone *zone, int64_t instant);

/* The first and last instant at which clocks show this reading; they differ in autumn. */
extern void zone_instants(TimeZone *zone, int64_t clock, int64_t *first, int64_t *last);

#endif
