/*
 * inspect.h
 *		What each file under a path is, before any table exists.
 */
#ifndef NCDC_INSPECT_H
#define NCDC_INSPECT_H

#include "pg/options.h"

#define DEFAULT_SERVER "ncdc"

/* A file or member.  The texts are valid in the database, and hold during the call only. */
typedef struct Finding
{
	const char *file;
	int64 bytes; /* -1 if unknown */
	const Format *format;
	const Layout *layout;
	const char *status;
	const char *reason; /* why it is not data; for data, the headers that no column takes */
	const char *hint;
} Finding;

typedef enum InspectDepth
{
	INSPECT_SAMPLE, /* the starts of some hundred files, evenly spread */
	INSPECT_STARTS,
	INSPECT_WHOLE /* reads packed data to its end, to find damage and duplicates */
} InspectDepth;

/* InvalidOid if it may be missing, and is.  Raises an error if it is another wrapper's. */
extern Oid find_our_server(const char *name, bool may_be_missing);

/*
 * Takes the path, follow_links and the encoding.  Needs the privilege to read files, and for a
 * URL that to use the server, which may be InvalidOid.
 */
extern void inspect_path(const Options *options, Oid server, InspectDepth depth,
						 void (*note)(void *context, const Finding *finding), void *context);

#endif
