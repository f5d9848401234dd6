/*
 * view_source.h
 *		The rows of a weather view, from the chunks that all processes have sent.
 */
#ifndef NCDC_VIEW_SOURCE_H
#define NCDC_VIEW_SOURCE_H

#include "pg/spill.h"
#include "source/weather_totals.h"

typedef struct ViewSource ViewSource;

/* It lives in the current memory context, and keeps what outgrows work_mem in a temporary file. */
extern ViewSource *view_source_create(const WeatherView *view, ColumnSet columns);

/* A ChunkSink, whose context is the source. */
extern void view_source_receive(void *context, int number, Text chunks);

/* Once all is received: each station's year in turn, and NULL after the last. */
extern Totals *view_source_next_year(ViewSource *source);

/* The same, as batches. */
extern BatchSource *view_source_batches(ViewSource *source);

/* Closes the temporary file.  It may be called more than once. */
extern void view_source_end(ViewSource *source);

#endif
