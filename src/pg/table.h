/*
 * table.h
 *		A foreign table's attributes, matched once to its format's columns.
 */
#ifndef NCDC_TABLE_H
#define NCDC_TABLE_H

#include "pg/options.h"
#include "pg/settings.h"
#include "source/weather_view.h"

#include "foreign/fdwapi.h"

#include "nodes/primnodes.h"

typedef struct Attribute
{
	const Column *column; /* NULL if it was dropped */
	Oid type;
	int32 typmod;
	bool is_exact; /* its type holds the column's values as they are, so pushdown is safe */
} Attribute;

/* All that reading a table's files takes.  No pointers: workers get a copy. */
typedef struct ReadOptions
{
	Oid table;
	Options options;
	bool may_quote_data; /* in errors */
	int header_count;
	HeaderColumn headers[MAX_HEADER_COLUMNS];
} ReadOptions;

typedef struct Table
{
	Oid id;
	ReadOptions reading;
	Schema *schema;
	int attribute_count;
	Attribute *attributes; /* by number, less one */
	List *bounds;		   /* as a partition: conditions on range table entry 1 */

	/* Only behind a weather view.  The reading is then the source's, and the schema the view's. */
	struct Table *source;
	WeatherView *view;
} Table;

/* The caller holds a lock on the table. */
extern Table *describe_table(Oid id);
extern Schema *reading_schema(const ReadOptions *reading);

extern List *all_attribute_numbers(const Table *table);
extern List *column_names(const Format *format);
/* Tells our wrapper under any name.  The library sets it when it is loaded. */
extern IterateForeignScan_function our_iterate_callback;

/* Raises an error unless it is a foreign table of this wrapper with files of its own. */
extern void require_our_table(Oid id);

/* Its DefElems, or NIL if the relation is no foreign table of this wrapper. */
extern List *our_table_options(Oid id);

/* The type that a column has unless a table says otherwise. */
extern Oid natural_type(const Column *column);

/* Casts from the natural type to an attribute's; NULL if nothing does. */
extern Expr *attribute_cast(const Attribute *attribute);

static inline int
typmod_scale(int32 typmod)
{
	return (((typmod - VARHDRSZ) & 0x7ff) ^ 1024) - 1024;
}

#endif
