/*
 * datum.h
 *		From the engine's values to PostgreSQL's.
 */
#ifndef NCDC_DATUM_H
#define NCDC_DATUM_H

#include "fdw/table.h"

#include "nodes/execnodes.h"

#define MAX_NUMERIC_DIGITS 8

/* A number in numeric's own base, ten thousand. */
typedef struct Digits
{
	int count;
	int weight; /* of the first */
	bool negative;
	int16 digits[MAX_NUMERIC_DIGITS];
} Digits;

extern Digits decimal_digits(int64 value, int scale);

typedef struct Converter
{
	const Attribute *attribute;
	Oid type;	  /* that it builds */
	int32 typmod; /* that a numeric still needs, or -1 */
	ExprState *cast;
	ExprContext *cast_context;
	ByteBuffer room; /* for the latest datum, so that a row allocates nothing */
	int conversions;
	struct KnownNumeric *known; /* measurements repeat, so a long scan remembers their datums */
} Converter;

/* Without an expression context it builds the value alone, and applies no cast or typmod. */
extern void converter_init(Converter *converter, const Attribute *attribute, ExprContext *context);

/* The datum holds until the converter's next call. */
extern Datum convert_value(Converter *converter, int64 value, bool *is_null);
extern Datum convert_text(Converter *converter, Text value, bool *is_null);

static inline int
typmod_scale(int32 typmod)
{
	return (((typmod - VARHDRSZ) & 0x7ff) ^ 1024) - 1024;
}

#endif
