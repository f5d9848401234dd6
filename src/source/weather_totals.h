/*
 * weather_totals.h
 *		Adding up the chunks of a station's year, and the view's rows that follow from that.
 */
#ifndef NCDC_WEATHER_TOTALS_H
#define NCDC_WEATHER_TOTALS_H

#include "source/weather_shuffle.h"

typedef struct Totals Totals;

/* Only the requested columns, and those that are no measures, can be loaded later. */
extern Totals *totals_create(Arena *arena, const WeatherView *view, ColumnSet columns);

/* Forgets all rows, and takes chunks of this unit from now on. */
extern void totals_start(Totals *totals, Text unit);
extern bool totals_take(const Totals *totals, const Chunk *chunk);
extern void totals_add(Totals *totals, const Chunk *chunk);

/* The unit's year, its label, and its keys as buffer_put_text and buffer_put_number write them. */
extern Text totals_keys(const Totals *totals, int *year, int *label);

/* Once all is added: the unit's periods in order of time, and NULL after the last. */
extern Batch *totals_next(Totals *totals);

#endif
