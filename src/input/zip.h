/*
 * zip.h
 *		Two things about a zip file on disk that libarchive does not do well enough.
 */
#ifndef NCDC_ZIP_H
#define NCDC_ZIP_H

#include "input/stream.h"

/*
 * Where the end record stops and any comment starts, or -1 if the file has no directory
 * of its own.  libarchive would not look past a long comment, and would take the directory
 * of an inner zip, at which a truncated download happens to end, for the whole.
 */
extern int64_t zip_directory_end(const FileStream *file);

/* A deflated member, inflated as gzip is; libarchive's zlib takes three times as long. */
typedef struct ZipMember ZipMember;

extern ZipMember *zip_member_create(Arena *arena);

/* NULL if no member's header ends at that offset, or the build has nothing faster. */
extern Stream *zip_member_start(ZipMember *member, FileStream *file, int64_t data_offset,
								int64_t size, int64_t *allowance);

#endif
