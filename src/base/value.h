/*
 * value.h
 *		Values as 64-bit integers, and their totals.
 */
#ifndef NCDC_VALUE_H
#define NCDC_VALUE_H

#include "base/text.h"

/* Every value but text is a 64-bit integer, and this one is NULL. */
#define NULL_VALUE INT64_MIN

#define EXACT_IN_DOUBLE (UINT64_C(1) << 53)

/* An integer that sorts as the number does.  The mapping is its own inverse. */
static inline int64_t
float_to_value(double number)
{
	int64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	return bits < 0 ? INT64_MIN - bits : bits;
}

static inline double
value_to_float(int64_t value)
{
	int64_t bits = value < 0 ? INT64_MIN - value : value;
	double number;

	memcpy(&number, &bits, sizeof(number));
	return number;
}

/* One value or one text. */
typedef struct Scalar
{
	int64_t value;
	Text text;
} Scalar;

#define NULL_SCALAR ((Scalar){NULL_VALUE})

/* No number of rows can overflow a sum of this size.  It may stand among 64-bit words. */
typedef __int128 Wide __attribute__((aligned(8)));

/* Of the values that are not NULL. */
typedef struct Stats
{
	int64_t count;
	Wide sum;
	int64_t min;
	int64_t max;
} Stats;

#define NO_STATS ((Stats){0, 0, INT64_MAX, INT64_MIN})

/* The greatest; with 0 it is the other number. */
static inline uint64_t
common_divisor(uint64_t a, uint64_t b)
{
	while (b != 0)
	{
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* Of a number times ten to the scale, once trailing zeros are trimmed. */
static inline int
decimals_shown(int64_t value, int scale)
{
	for (; scale > 0 && value % 10 == 0; scale--)
		value /= 10;
	return scale;
}

#endif
