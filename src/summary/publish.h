/*
 * publish.h
 *		Replacing a summary's rows with what the index adds up to.
 */
#ifndef NCDC_PUBLISH_H
#define NCDC_PUBLISH_H

#include "summary/index.h"
#include "summary/profile.h"

typedef struct Published
{
	int64 counts[STORED_COUNTERS]; /* over all files */
	Profile profile;
} Published;

/* Raises an error if the table was made for another kind of summary. */
extern void require_same_kind(Oid id, const Definition *definition);

/* These run inside SPI_connect as the source's owner, and fire none of the summary's triggers. */
extern void require_plain_summary(Oid id);
extern void empty_summary(Oid id);
extern Published publish_summary(FileScan *scan, const Schedule *schedule,
								 const Definition *definition);

#endif
