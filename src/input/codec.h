/*
 * codec.h
 *		The ways to compress one stream, and reading such a stream.
 *
 * A codec is a row of the table in codec.c and a file codec_NAME.c that drives its library.
 * Joined streams, padding, cuts and limits are dealt with once, in codec.c.
 */
#ifndef NCDC_CODEC_H
#define NCDC_CODEC_H

#include "input/stream.h"

/* What one decoder may allocate.  The highest ordinary levels of zstd and xz fit. */
#define CODEC_MEMORY_LOG 27

typedef enum UnpackResult
{
	UNPACK_MORE, /* it ran out of input or of room */
	UNPACK_END,	 /* of one stream, whose checksum is right */
	UNPACK_CORRUPT,
	UNPACK_TOO_LARGE, /* the stream asks for more than CODEC_MEMORY_LOG allows */
	UNPACK_NO_MEMORY
} UnpackResult;

/* A library's decoder.  One that is left out of the build has no functions. */
typedef struct CodecOps
{
	void *(*create)(Arena *arena); /* the state goes with the arena */
	bool (*restart)(void *state);  /* before each stream; false for lack of memory */

	/* Advances the input, and sets *size from the room there is to the bytes written. */
	UnpackResult (*run)(void *state, Text *input, char *output, size_t *size);
} CodecOps;

extern const CodecOps gzip_ops, zstd_ops, xz_ops, bzip2_ops;

typedef struct Codec
{
	const char *name;
	const char *suffix;
	const char *tar_suffix; /* short for ".tar" and the suffix */
	int effort_per_byte;	/* of packed data, in bytes of plain text that take as long to read */
	bool (*matches)(Text head);
	const char *first_bytes; /* with which a further stream can begin */
	bool pads_between;		 /* zeros may part two streams, and not only end the last */
	const CodecOps *ops;
} Codec;

/* Of two packed copies of a file, the one whose codec comes first here is read. */
#define CODEC_COUNT 4
extern const Codec codecs[CODEC_COUNT];

/* Each returns NULL if no codec fits.  Only the content decides how a file is read. */
extern const Codec *codec_of_content(Text head);
extern const Codec *codec_of_name(const char *path);

/* A buffer and decoders, which serve one stream after another and go with the arena. */
typedef struct CodecStream CodecStream;

extern CodecStream *codec_stream_create(Arena *arena);

/* The head is what has been read of the packed stream already.  Any failure is a fault. */
extern Stream *codec_stream_start(CodecStream *self, const Codec *codec, Stream *packed, Text head,
								  int64_t *allowance);

#endif
