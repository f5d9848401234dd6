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
	COLUMN_IS_MEMBER,
	COLUMN_BIRTH_YEAR,
	COLUMN_WRITTEN_GENDER,
	COLUMN_GENDER
};

_Static_assert((int) COLUMN_GENDER < (int) FIRST_HEADER_COLUMN, "too many columns");

/* bike_time.c */

/* Also fills the offset's column, so that column's readers must ask for the clock first. */
extern void decode_trip_clock(Batch *batch, Vector *out);
extern void derive_city_clock(Batch *batch, Vector *out); /* by the option timezone */
extern void derive_elapsed(Batch *batch, Vector *out);

/* Whether the row's end is Unix time 0, which some systems write for a trip that has none. */
extern bool ends_at_time_zero(const Batch *batch, int row);

/* Rounds down.  One that is out of range is reported, and is NULL_VALUE. */
extern int64_t trip_seconds(Batch *batch, int row, const Vector *out, int64_t microseconds);

/* bike_duration.c */
extern void derive_duration(Batch *batch, Vector *out); /* end minus start */

/*
 * The field's "times" is the unit in microseconds, if the header names one.  If not, its
 * "detail" may point to the unit that is usual under that header.
 */
extern void decode_duration(Batch *batch, Vector *out);

/* bike_parts.c: a PartRule.  The shared name is such as "201308-citibike-tripdata". */
extern Text citibike_month(const char *path, int *number);

/* bike_rider.c */
extern void decode_rider_type(Batch *batch, Vector *out);
extern void derive_is_member(Batch *batch, Vector *out);
extern void decode_birth_year(Batch *batch, Vector *out);
extern void derive_gender(Batch *batch, Vector *out);

/* bike_place.c */

/* As written, but for the thousands marks of a spreadsheet. */
extern void decode_trip_id(Batch *batch, Vector *out);

/* For a cell that may be an id or a name.  A flag says that the file has a column of ids. */
extern void decode_station_name(Batch *batch, Vector *out);
extern void decode_id_or_id_in_name(Batch *batch, Vector *out);
extern void decode_id_in_name(Batch *batch, Vector *out);

/* NULL if it is out of range, or at 0, 0.  A longitude's flag is its latitude. */
extern void decode_trip_coordinate(Batch *batch, Vector *out);

/* The same from "POINT (longitude latitude)", GeoJSON or "(latitude, longitude)". */
extern void decode_point(Batch *batch, Vector *out);

/* Respells a latitude that has its longitude after it, as in some years of Buenos Aires. */
extern Text first_of_pair(Text cell, bool all_quality);

#endif
