/*
 * codec_gzip.c
 *		One member of a gzip or zip at a time, through ISA-L if the build has it, or else zlib.
 */
#include "input/codec_gzip.h"

#ifdef HAVE_ISAL

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

/* RFC 1952 has a reader refuse these, which ISA-L does not. */
#define FLAGS_AT 3
#define RESERVED_FLAGS 0xe0

typedef struct Inflater
{
	struct inflate_state state;

	/* isal_inflate forgets its place in a header that two reads share, so that is kept here. */
	struct isal_gzip_header header;
	bool in_header;
	size_t taken; /* of the header */
} Inflater;

static void *
create(Arena *arena)
{
	return arena_alloc(arena, sizeof(Inflater));
}

static bool
restart(void *context)
{
	Inflater *inflater = context;

	isal_inflate_init(&inflater->state);
	inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
	memset(&inflater->header, 0, sizeof(inflater->header));
	inflater->in_header = true;
	inflater->taken = 0;
	return true;
}

bool
inflater_restart_bare(void *context)
{
	Inflater *inflater = context;

	isal_inflate_init(&inflater->state);
	inflater->state.crc_flag = ISAL_GZIP_NO_HDR;
	inflater->in_header = false;
	return true;
}

uint32_t
inflater_checksum(const void *inflater)
{
	return ((const Inflater *) inflater)->state.crc;
}

size_t
inflater_surplus(const void *inflater)
{
	return ((const Inflater *) inflater)->state.read_in_length / 8;
}

static UnpackResult
run(void *context, Text *input, char *output, size_t *size)
{
	Inflater *inflater = context;
	struct inflate_state *state = &inflater->state;
	int status = ISAL_DECOMP_OK;

	state->next_in = (uint8_t *) input->bytes;
	state->avail_in = input->length;
	state->next_out = (uint8_t *) output;
	state->avail_out = *size;
	if (inflater->in_header)
	{
		Text flags = text_slice(*input, FLAGS_AT - inflater->taken, 1);

		if (inflater->taken <= FLAGS_AT && flags.length > 0 &&
			(flags.bytes[0] & RESERVED_FLAGS) != 0)
		{
			*size = 0;
			return UNPACK_CORRUPT;
		}
		inflater->taken += input->length;
		status = isal_read_gzip_header(state, &inflater->header);
		inflater->in_header = status != ISAL_DECOMP_OK;
	}
	if (!inflater->in_header)
		status = isal_inflate(state);

	*input = text_from(*input, input->length - state->avail_in);
	*size -= state->avail_out;

	/* ISA-L counts the bytes of a match that it then refuses to copy: they are stale memory. */
	if (status == ISAL_INVALID_LOOKBACK)
		*size -= LESSER(*size, ISAL_DEF_MAX_MATCH);
	if (status < 0)
		return UNPACK_CORRUPT;
	return state->block_state == ISAL_BLOCK_FINISH ? UNPACK_END : UNPACK_MORE;
}

uint32_t
crc32_of(Text bytes)
{
	return crc32_gzip_refl(0, (const unsigned char *) bytes.bytes, bytes.length);
}

#else

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_ONLY 16

typedef struct Inflater
{
	z_stream state;
	bool usable;
} Inflater;

static void *
allocate(void *arena, unsigned count, unsigned size)
{
	return arena_alloc(arena, (size_t) count * size);
}

static void
leave_to_arena(void *arena, void *memory)
{
}

static void *
create(Arena *arena)
{
	Inflater *inflater = arena_alloc(arena, sizeof(Inflater));

	inflater->state = (z_stream){.zalloc = allocate, .zfree = leave_to_arena, .opaque = arena};
	inflater->usable = inflateInit2(&inflater->state, MAX_WBITS + GZIP_ONLY) == Z_OK;
	return inflater;
}

static bool
restart(void *context)
{
	Inflater *inflater = context;

	return inflater->usable && inflateReset(&inflater->state) == Z_OK;
}

/* libarchive uses zlib itself, so there would be nothing to gain. */
bool
inflater_restart_bare(void *context)
{
	return false;
}

uint32_t
inflater_checksum(const void *inflater)
{
	return ((const Inflater *) inflater)->state.adler;
}

size_t
inflater_surplus(const void *inflater)
{
	return 0;
}

static UnpackResult
run(void *context, Text *input, char *output, size_t *size)
{
	Inflater *inflater = context;
	z_stream *state = &inflater->state;
	int status;

	state->next_in = (const Bytef *) input->bytes;
	state->avail_in = input->length;
	state->next_out = (Bytef *) output;
	state->avail_out = *size;
	status = inflate(state, Z_NO_FLUSH);

	*input = text_from(*input, input->length - state->avail_in);
	*size -= state->avail_out;
	if (status == Z_STREAM_END)
		return UNPACK_END;
	return status == Z_OK || status == Z_BUF_ERROR ? UNPACK_MORE : UNPACK_CORRUPT;
}

uint32_t
crc32_of(Text bytes)
{
	return crc32_z(0, (const Bytef *) bytes.bytes, bytes.length);
}

#endif

const CodecOps gzip_ops = {create, restart, run};
