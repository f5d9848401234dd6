/*
 * layout.h
 *		How a data set is described: its columns, and where each layout keeps them.
 */
#ifndef NCDC_LAYOUT_H
#define NCDC_LAYOUT_H

#include "base/calendar.h"
#include "text/simd.h"

/* Raise this with any change to what a file reads as; it outdates every index. */
#define PARSER_VERSION 2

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
typedef struct Line Line;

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

/* A place in a record. */
typedef struct FieldLocation
{
	const char *header; /* names between bars, the preferred one first */
	short repeat;		/* earlier columns of that name to pass */
	short cell;			/* from 1, in layouts without a header */
	short part;			/* from 1, among the commas inside the cell */
	short position;		/* from 1, in the cell or line */
	short width;
	bool in_slot; /* the position is that of a line's first slot */
} FieldLocation;

/*
 * How a layout yields a column.  Of several for one column, the first whose
 * value the file has applies.
 */
typedef struct Field
{
	int column;
	Decoder decode;
	FieldLocation value;
	FieldLocation flag;	  /* a quality code, or another companion of the value */
	FieldLocation origin; /* a second companion */

	int decimals;		 /* read of the written number */
	int64_t missing;	 /* the sentinel at that scale, if not 0 */
	const char *rejects; /* flags that quality 'good' turns into NULL */
	int64_t plus;		 /* the column is (written + plus) * times / over, if times is set */
	int64_t times;
	int64_t over;
	int input;			/* another column that the decoder reads */
	const void *detail; /* for the decoder */
	const char *note;	/* the source, for the manual, where the above do not tell it */
} Field;

/* A line that holds several rows side by side. */
typedef struct Slots
{
	int count;
	int width;
	int position;	   /* of the first */
	const char *empty; /* how an unused one starts */
} Slots;

typedef enum Match
{
	MATCH_NONE,
	MATCH_DATA,
	MATCH_HEADER
} Match;

typedef enum DayOrder
{
	ORDER_UNKNOWN,
	ORDER_MDY,
	ORDER_DMY
} DayOrder;

typedef struct Layout
{
	const char *name;
	Framing framing;
	bool may_be_spaced; /* if a line has no separator */
	Match (*match)(Line *line);
	const Field *fields;
	int field_count;

	int least_length;	/* of a fixed-width line */
	const char *header; /* how a fixed-width header line starts: eight bytes or more */
	bool states_length; /* a line starts with four digits for what exceeds the least */
	Slots slots;
	Landmark landmark;
	bool strict;	  /* machine-written numbers: never blank, never rounded */
	bool last_resort; /* matches too much to be tried before the others */

	int start_column; /* a pair of clocks that are close together, if the layout has one */
	int end_column;

	/* The order that the publisher of this header uses, given a date as written. */
	DayOrder (*usual_order)(const Line *header, Text date);
} Layout;

#define FIELDS(array) .fields = (array), .field_count = COUNT_OF(array)

typedef enum SummaryKind
{
	SUMMARY_NONE,
	SUMMARY_YEARLY,
	SUMMARY_DURATIONS,
	SUMMARY_DAILY,
	SUMMARY_COUNTS
} SummaryKind;

typedef struct Format
{
	const char *name;
	const char *row; /* what one is */
	const Column *columns;
	int column_count;
	const Layout *layouts;
	int layout_count;
	SummaryKind summary;
	int row_bytes;		 /* typical, for estimates */
	bool header_columns; /* a table may name any header of a file */
	bool companion;		 /* of other data sets, whose tables pass it over in silence */
} Format;

#define COLUMNS(array) .columns = (array), .column_count = COUNT_OF(array)
#define LAYOUTS(array) .layouts = (array), .layout_count = COUNT_OF(array)

/* What a table's options say about reading.  No pointers: workers get a copy. */
typedef struct Settings
{
	int format; /* its place in the registry */
	int encoding;
	bool all_quality;
	DayOrder date_order;
	int64_t duration_unit_us; /* 0 for unknown */
} Settings;

/* The columns of one table, by id. */
typedef struct Schema
{
	Settings settings;
	const Format *format;
	const Format *const *known_formats; /* ends with NULL */
	const Column *columns[MAX_COLUMNS];
	const Field *header_fields;
	int header_field_count;
	TimeZone *zone; /* NULL without the option */
} Schema;

static inline bool
column_is_text(const Column *column)
{
	return column->type >= TYPE_TEXT;
}

#endif
