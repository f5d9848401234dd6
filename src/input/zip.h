/*
 * zip.h
 *		Two things about a zip file that libarchive does not do well enough.
 */
#ifndef NCDC_ZIP_H
#define NCDC_ZIP_H

#include "input/stream.h"

/* The end record with the longest comment, and zip64's records before it. */
#define ZIP_TAIL_BYTES (56 + 20 + 22 + UINT16_MAX)

typedef struct ZipEnd
{
	int64_t offset; /* where any comment starts, or -1 if the zip has no directory of its own */
	uint64_t entries;
} ZipEnd;

/*
 * Searches the last ZIP_TAIL_BYTES of a zip, which must be padded.  A marker is four bytes before
 * the first header.  libarchive would not look past a long comment, and would take the directory
 * of an inner zip, at which a truncated download happens to end, for the whole.
 */
extern ZipEnd zip_find_end(Text tail, int64_t size, bool has_marker);

/* A deflated member, inflated as gzip is; libarchive's zlib takes three times as long. */
typedef struct ZipMember ZipMember;

/* Serves one member after another, and goes with the arena. */
extern ZipMember *zip_member_create(Arena *arena);

/* NULL if no member's header ends at that offset, or the build has nothing faster. */
extern Stream *zip_member_start(ZipMember *member, FileStream *file, int64_t data_offset,
								int64_t size, int64_t *allowance);

#endif
