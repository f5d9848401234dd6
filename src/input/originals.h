/*
 * originals.h
 *		The paths of which a file or member may be a copy, judged by its name alone.
 *
 * No path is among the originals of its own originals, so one copy is always read, and which
 * one depends neither on the order of reading nor on the worker.
 */
#ifndef NCDC_ORIGINALS_H
#define NCDC_ORIGINALS_H

#include "base/buffer.h"

typedef enum Kinship
{
	PACKED_TWIN,	 /* X for X.gz.  Other content is an error. */
	UNPACKED,		 /* a member, where unpacking its archive would put it.  Likewise. */
	EARLIER_DOWNLOAD /* X.zip for "X (1).zip".  Other content makes it another file. */
} Kinship;

/* Gets each path, padded, in order of preference.  Returns true to end the search. */
typedef bool (*OriginalVisitor)(void *context, const char *path, Kinship kinship);

/* Among the path's neighbours.  Both return whether the visitor ended the search. */
extern bool visit_originals(const char *path, OriginalVisitor visit, void *context);

/* Among the archive's neighbours.  The member's path may lead through inner archives. */
extern bool visit_unpacked(const char *archive, const char *member, OriginalVisitor visit,
						   void *context);

/* The length of the path without a codec's suffix.  Its packed twins all begin so. */
extern size_t stem_length(const char *path);

/* Whether the name is marked as browsers, wget and file managers mark a second download. */
extern bool name_is_second_download(const char *path);

#endif
