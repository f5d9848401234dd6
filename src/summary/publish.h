/*
 * publish.h
 *		Replacing a summary's rows with what the index adds up to.
 */
#ifndef NCDC_PUBLISH_H
#define NCDC_PUBLISH_H

#include "catalog/table_store.h"
#include "scan/scan.h"
#include "catalog/profile.h"
#include "summary/summary_table.h"

typedef struct Published
{
	int64 counts[STORED_COUNTERS]; /* over all files */
	Profile profile;
} Published;

/* Inside SPI_connect, as the source's owner. */
extern Published publish_summary(FileScan *scan, const Schedule *schedule,
								 const Definition *definition);

#endif
