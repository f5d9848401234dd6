/*
 * samples.h
 *		Invented files in every layout, and ways to pack them.
 */
#ifndef NCDC_TEST_SAMPLES_H
#define NCDC_TEST_SAMPLES_H

#include "support.h"

typedef struct Sample
{
	const char *format;
	const char *header; /* may be NULL */
	const char *record; /* a pattern for put_pattern */
} Sample;

extern const Sample samples[];
extern const int sample_count;

/* A name that ISD-Lite can take its station from. */
#define SAMPLE_NAME "123450-99999-2015"

/*
 * "#" is a random digit and "~" a sign.  After "%", the letters Y, m, d, H and M
 * are parts of one random moment whose day is past the 12th.  "<" starts the text
 * that ">" repeats 31 times.
 */
extern void put_pattern(ByteBuffer *out, const char *pattern);
extern Text sample_text(Arena *arena, const Sample *sample, int records);
extern const Sample *first_sample(const char *format);

/* packing.c */
typedef struct Packed
{
	const char *name;
	Text content;
} Packed;

typedef enum Packing
{
	PLAIN,
	GZIP,
	GZIP_MEMBERS,
	TAR,
	TAR_GZIP,
	GZIP_IN_TAR,
	ZIP,
	ZIP_STORED,
	ZIP64,
	ZIP_IN_ZIP,
	ZSTD,
	XZ,
	BZIP2,
	PACKING_COUNT
} Packing;

extern Text gzip_of(Arena *arena, Text content, int level);

/* As TAR, ZIP, ZIP_STORED or ZIP64. */
extern Text archive_of(Arena *arena, Packing packing, const Packed *members, int count);
extern Text pack(Arena *arena, Packing packing, Text content);

#endif
