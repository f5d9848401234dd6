/*
 * parse.h
 *		The careful parsers: every spelling of a number, a date and a time.
 */
#ifndef NCDC_PARSE_H
#define NCDC_PARSE_H

#include "text/layout.h"

/* Ninety million of the largest values still have a sum that fits. */
#define MAX_DECIMAL INT64_C(99999999999)

typedef enum Rounding
{
	ROUND_NEAREST, /* halves away from zero */
	ROUND_DOWN,
	ROUND_NEVER /* a number that would need it is unreadable */
} Rounding;

extern bool is_null_word(Text text);

static inline bool
may_start_null_word(char c)
{
	return ((c | 0x20) == 'n') | (c == '\\') | (c == '#') | (c == '?');
}

/* Either a point or a comma may mark the decimals. */
extern bool parse_decimal(Text text, int scale, Rounding rounding, int64_t *value);
extern bool parse_float(Text text, double *result);

/* A date and time as written, before day and month are told apart. */
typedef struct Moment
{
	int year;
	int first; /* the month and the day if is_ordered; otherwise as they stand */
	int second;
	bool is_ordered;
	bool has_time;
	int64_t time_us;   /* since midnight */
	int64_t offset_us; /* NULL_VALUE if none is given */
} Moment;

extern bool parse_moment(Text text, Moment *moment);
extern bool take_month_name(Text *text, int64_t *month);
extern bool parse_time_of_day(Text text, Moment *moment);

/* What the date by itself proves about the order. */
extern DayOrder moment_order(const Moment *moment);

/* NULL_VALUE unless the month is 1 to 12 and the day 1 to 31. */
extern int64_t moment_day(const Moment *moment, DayOrder order);

#endif
