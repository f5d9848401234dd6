/*
 * inflate.c
 *		One member of a gzip or zip at a time, through ISA-L if the build has it, or else zlib.
 */
#include "input/inflate.h"

#ifdef HAVE_ISAL

#include <isa-l/igzip_lib.h>

struct Inflater
{
	struct inflate_state state;

	/* isal_inflate forgets its place in a header that two reads share, so that is kept here. */
	struct isal_gzip_header header;
	bool in_header;
};

Inflater *
inflater_create(Arena *arena)
{
	return arena_alloc(arena, sizeof(Inflater));
}

void
inflater_restart(Inflater *inflater)
{
	isal_inflate_init(&inflater->state);
	inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
	memset(&inflater->header, 0, sizeof(inflater->header));
	inflater->in_header = true;
}

bool
inflater_restart_bare(Inflater *inflater)
{
	isal_inflate_init(&inflater->state);
	inflater->state.crc_flag = ISAL_GZIP_NO_HDR;
	inflater->in_header = false;
	return true;
}

uint32_t
inflater_checksum(const Inflater *inflater)
{
	return inflater->state.crc;
}

size_t
inflater_surplus(const Inflater *inflater)
{
	return inflater->state.read_in_length / 8;
}

InflateResult
inflater_run(Inflater *inflater, Text *input, char *output, size_t *size)
{
	struct inflate_state *state = &inflater->state;
	int status = ISAL_DECOMP_OK;

	state->next_in = (uint8_t *) input->bytes;
	state->avail_in = input->length;
	state->next_out = (uint8_t *) output;
	state->avail_out = *size;
	if (inflater->in_header)
	{
		status = isal_read_gzip_header(state, &inflater->header);
		inflater->in_header = status != ISAL_DECOMP_OK;
	}
	if (!inflater->in_header)
		status = isal_inflate(state);

	*input = text_from(*input, input->length - state->avail_in);
	*size -= state->avail_out;
	if (status < 0)
		return INFLATE_CORRUPT;
	return state->block_state == ISAL_BLOCK_FINISH ? INFLATE_END : INFLATE_MORE;
}

#else

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_ONLY 16

struct Inflater
{
	z_stream state;
	bool usable;
};

static void *
allocate(void *arena, unsigned count, unsigned size)
{
	return arena_alloc(arena, (size_t) count * size);
}

static void
leave_to_arena(void *arena, void *memory)
{
}

Inflater *
inflater_create(Arena *arena)
{
	Inflater *inflater = arena_alloc(arena, sizeof(Inflater));

	inflater->state = (z_stream){.zalloc = allocate, .zfree = leave_to_arena, .opaque = arena};
	inflater->usable = inflateInit2(&inflater->state, MAX_WBITS + GZIP_ONLY) == Z_OK;
	return inflater;
}

void
inflater_restart(Inflater *inflater)
{
	inflater->usable = inflater->usable && inflateReset(&inflater->state) == Z_OK;
}

/* libarchive uses zlib itself, so there would be nothing to gain. */
bool
inflater_restart_bare(Inflater *inflater)
{
	return false;
}

uint32_t
inflater_checksum(const Inflater *inflater)
{
	return inflater->state.adler;
}

size_t
inflater_surplus(const Inflater *inflater)
{
	return 0;
}

InflateResult
inflater_run(Inflater *inflater, Text *input, char *output, size_t *size)
{
	z_stream *state = &inflater->state;
	int status;

	state->next_in = (const Bytef *) input->bytes;
	state->avail_in = input->length;
	state->next_out = (Bytef *) output;
	state->avail_out = *size;
	status = inflater->usable ? inflate(state, Z_NO_FLUSH) : Z_STREAM_ERROR;

	*input = text_from(*input, input->length - state->avail_in);
	*size -= state->avail_out;
	if (status == Z_STREAM_END)
		return INFLATE_END;
	return status == Z_OK || status == Z_BUF_ERROR ? INFLATE_MORE : INFLATE_CORRUPT;
}

#endif
