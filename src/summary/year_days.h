/*
 * year_days.h
 *		What the daily view of one file adds up to, for each station and year.
 *
 * The index stores these records, so the yearly summary follows the view's rules
 * and still reads only the files that have changed.
 */
#ifndef NCDC_YEAR_DAYS_H
#define NCDC_YEAR_DAYS_H

#include "catalog/definition.h"
#include "scan/view_source.h"

/* Appends the record of a station's year, if it has any day with a temperature. */
extern void write_year_days(Totals *totals, const WeatherView *view, ByteBuffer *records);

typedef struct DayRows DayRows;

/* The relation "days", with the columns that catalog/definition.c names. */
extern DayRows *day_rows_create(const Schema *schema, const Definition *definition);
extern void day_rows_add(DayRows *rows, Text records); /* padded */
extern void day_rows_register(DayRows *rows);		   /* inside SPI_connect */
extern void day_rows_end(DayRows *rows);

#endif
