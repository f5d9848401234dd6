/*
 * inflate.h
 *		One member of a gzip or zip at a time, through ISA-L if the build has it, or else zlib.
 */
#ifndef NCDC_INFLATE_H
#define NCDC_INFLATE_H

#include "base/host.h"

typedef struct Inflater Inflater;

typedef enum InflateResult
{
	INFLATE_MORE, /* it ran out of input or of room */
	INFLATE_END,  /* of the member, whose checksum and length are right */
	INFLATE_CORRUPT
} InflateResult;

extern Inflater *inflater_create(Arena *arena);
extern void inflater_restart(Inflater *inflater);

/* For deflate data without gzip's header and trailer; false if only gzip is offered. */
extern bool inflater_restart_bare(Inflater *inflater);
extern uint32_t inflater_checksum(const Inflater *inflater);
extern size_t inflater_surplus(const Inflater *inflater); /* bytes taken past the end */

/* Advances the input, and sets *size from the room there is to the bytes written. */
extern InflateResult inflater_run(Inflater *inflater, Text *input, char *output, size_t *size);

#endif
