/*
 * window.h
 *		The part of a stream that is in memory.
 */
#ifndef NCDC_WINDOW_H
#define NCDC_WINDOW_H

#include "input/stream.h"

/* Text is read, framed and shared out in blocks that fit a core's cache. */
#define BLOCK_BYTES (256 * 1024)
#define WINDOW_BYTES (BLOCK_BYTES + MAX_RECORD_BYTES + HEAD_BYTES)

typedef struct Window
{
	char *bytes; /* padded on both sides */
	size_t length;
	int64_t offset; /* of bytes[0] in the stream */
	bool at_end;	/* nothing follows the bytes */
	bool may_grow;
	bool ends_open; /* the file's last line has no line break, and was taken for whole */
	Stream *stream;
	FileStream *file; /* set if the stream is a plain file, in which the window can jump */
} Window;

/* Allocates its memory, once for any number of streams. */
extern void window_init(Window *window, Arena *arena);

/* Moves to a new stream, and returns its head. */
extern Text window_start(Window *window, Stream *stream, FileStream *file);

/* For a file that is known to be text: its last line counts only if it does not go on. */
extern void window_allow_growth(Window *window);

/*
 * Returns the bytes from an offset on: up to "until" or further, unless the
 * stream ends first.  The byte before them is loaded too.
 */
extern Text window_load(Window *window, int64_t from, int64_t until);

#endif
