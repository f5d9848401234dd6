/*
 * schema.h
 *		The columns of a table, as the engine knows them.
 */
#ifndef NCDC_SCHEMA_H
#define NCDC_SCHEMA_H

#include "base/calendar.h"

typedef enum ValueType
{
	TYPE_INTEGER,
	TYPE_BIGINT,
	TYPE_DECIMAL, /* times ten to the column's scale */
	TYPE_FLOAT,	  /* see float_to_value */
	TYPE_BOOLEAN,
	TYPE_DATE,
	TYPE_TIMESTAMP,
	TYPE_TIMESTAMPTZ,
	TYPE_CIVIL_DAY, /* text to SQL */
	TYPE_TEXT,
	TYPE_JSON
} ValueType;

/* TYPE_JSON is an object of strings, as a line for each: its key, then the string. */
#define JSON_KEY_LENGTH 3
#define MAX_JSON_KEYS 256

/* Quantities that several formats, or the engine, know.  A format numbers its own after them. */
enum
{
	COLUMN_FILE,
	COLUMN_STATION,
	COLUMN_DAY, /* a civil day, from which date, year and month derive */
	COLUMN_DATE,
	COLUMN_YEAR,
	COLUMN_MONTH,
	COLUMN_OBSERVED_AT,
	COLUMN_LOCAL_TIME,
	COLUMN_LOCAL_DATE,
	COLUMN_TEMP_C,
	COLUMN_TEMP_QUALITY,
	COLUMN_HIGH_C,
	COLUMN_LOW_C,
	COLUMN_DEW_POINT_C,
	COLUMN_SEA_LEVEL_PRESSURE,
	COLUMN_STATION_PRESSURE,
	COLUMN_WIND_DIRECTION,
	COLUMN_WIND_SPEED,
	COLUMN_WIND_GUST,
	COLUMN_VISIBILITY,
	COLUMN_CEILING,
	COLUMN_CLOUD_COVER,
	COLUMN_PRECIP,
	COLUMN_DAILY_PRECIP,
	COLUMN_SNOW_DEPTH,
	COLUMN_LATITUDE,
	COLUMN_LONGITUDE,
	COLUMN_WRITTEN_LATITUDE, /* before 0, 0 becomes NULL */
	COLUMN_WRITTEN_LONGITUDE,
	COLUMN_ELEVATION,
	COLUMN_REPORT_TYPE,
	COLUMN_REMARKS,
	FIRST_OWN_COLUMN,

	FIRST_HEADER_COLUMN = 64, /* those that a table names by a file's header */
	MAX_COLUMNS = 128
};

typedef struct Batch Batch;
typedef struct Vector Vector;

/* Fills the vector for every row of the batch. */
typedef void (*Decoder)(Batch *batch, Vector *out);

typedef struct Column
{
	int id;
	const char *name;
	ValueType type;
	int scale;
	const char *comment; /* NULL for a step in decoding, which SQL does not see */
	Decoder derive;		 /* for layouts that have no field for it; otherwise it is NULL */
	bool trims_zeros;
	bool indexed;		  /* the index keeps its range */
	bool mostly_distinct; /* grouping by it saves nothing */
	bool calendar;		  /* year and month are its own, in UTC if it is an instant */
} Column;

typedef enum DayOrder
{
	ORDER_UNKNOWN,
	ORDER_MDY,
	ORDER_DMY
} DayOrder;

/* Of an export of daily values. */
typedef enum Units
{
	UNITS_UNKNOWN,
	UNITS_STANDARD,
	UNITS_METRIC,
	UNITS_TENTHS
} Units;

/* What a table's options say about reading.  No pointers: workers get a copy. */
typedef struct Settings
{
	int format; /* its place in the registry */
	int encoding;
	bool all_quality;
	DayOrder date_order;
	Units units;
	int64_t duration_unit_us; /* 0 for unknown */
} Settings;

typedef struct StationZone
{
	Text station;
	TimeZone *zone;
} StationZone;

/* The columns of one table, by id. */
typedef struct Schema
{
	Settings settings;
	const struct Format *format;
	const struct Format *const *known_formats; /* ends with NULL */
	const Column *columns[MAX_COLUMNS];
	const struct Field *header_fields;
	int header_field_count;
	TimeZone *zone;				/* NULL without the option */
	StationZone *station_zones; /* in order of station */
	int station_zone_count;
} Schema;

static inline bool
column_is_text(const Column *column)
{
	return column->type >= TYPE_TEXT;
}

#endif
