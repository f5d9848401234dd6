/*
 * bike.h
 *		What the trip layouts and their time arithmetic share.
 */
#ifndef NCDC_BIKE_H
#define NCDC_BIKE_H

#include "format/common.h"

enum
{
	COLUMN_DURATION = FIRST_OWN_COLUMN,

	/* Each of these three is followed by its twin for the trip's end. */
	COLUMN_START_CLOCK, /* as written */
	COLUMN_END_CLOCK,
	COLUMN_START_OFFSET, /* from UTC, if one is written */
	COLUMN_END_OFFSET,
	COLUMN_STARTED_AT,
	COLUMN_ENDED_AT,

	COLUMN_ELAPSED, /* seconds from start to end */
	COLUMN_START_STATION_ID,
	COLUMN_START_STATION_NAME,
	COLUMN_END_STATION_ID,
	COLUMN_END_STATION_NAME,
	COLUMN_START_LATITUDE,
	COLUMN_START_LONGITUDE,
	COLUMN_END_LATITUDE,
	COLUMN_END_LONGITUDE,
	COLUMN_BIKE_ID,
	COLUMN_RIDE_ID,
	COLUMN_RIDEABLE_TYPE,
	COLUMN_RIDER_TYPE,
	COLUMN_IS_MEMBER
};

/* bike_time.c */
extern void decode_trip_clock(Batch *batch, Vector *out);
extern void derive_city_clock(Batch *batch, Vector *out);
extern void derive_elapsed(Batch *batch, Vector *out);

/* Rounds down.  One that is out of range is reported, and is NULL_VALUE. */
extern int64_t whole_seconds(Batch *batch, int row, const Vector *out, int64_t microseconds);

/* bike_duration.c */
extern void derive_duration(Batch *batch, Vector *out);

/* The field's "times" is its unit in microseconds, or 0 if the header does not give one. */
extern void decode_duration(Batch *batch, Vector *out);

#endif
