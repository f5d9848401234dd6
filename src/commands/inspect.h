/*
 * inspect.h
 *		What each file under a path is, before any table exists.
 */
#ifndef NCDC_INSPECT_H
#define NCDC_INSPECT_H

#include "pg/options.h"

typedef struct Finding
{
	const char *file;
	int64 bytes; /* -1 if unknown */
	const Format *format;
	const Layout *layout;
	const char *status;
	const char *reason;
	const char *hint;
} Finding;

typedef enum InspectDepth
{
	INSPECT_SAMPLE, /* the starts of some hundred files, evenly spread */
	INSPECT_STARTS,
	INSPECT_WHOLE /* reads packed data to its end, to find damage */
} InspectDepth;

/* Takes the path, follow_links and the encoding.  Needs the privilege to read files. */
extern void inspect_path(const Options *options, InspectDepth depth,
						 void (*note)(void *context, const Finding *finding), void *context);

#endif
