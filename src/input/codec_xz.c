/*
 * codec_xz.c
 *		One xz stream at a time, through liblzma.
 */
#include "input/codec.h"

#ifdef HAVE_XZ

#include <lzma.h>

static void
release(void *state)
{
	lzma_end(state);
}

static void *
create(Arena *arena)
{
	lzma_stream *stream = arena_zalloc(arena, sizeof(lzma_stream));

	arena_on_reset(arena, release, stream);
	return stream;
}

static bool
restart(void *state)
{
	return lzma_stream_decoder(state, UINT64_C(1) << CODEC_MEMORY_LOG, 0) == LZMA_OK;
}

static UnpackResult
run(void *state, Text *input, char *output, size_t *size)
{
	lzma_stream *stream = state;
	lzma_ret status;

	stream->next_in = (const uint8_t *) input->bytes;
	stream->avail_in = input->length;
	stream->next_out = (uint8_t *) output;
	stream->avail_out = *size;
	status = lzma_code(stream, LZMA_RUN);
	*input = text_from(*input, input->length - stream->avail_in);
	*size -= stream->avail_out;
	switch (status)
	{
		case LZMA_OK:
		case LZMA_BUF_ERROR:
			return UNPACK_MORE;
		case LZMA_STREAM_END:
			return UNPACK_END;
		case LZMA_MEMLIMIT_ERROR:
			return UNPACK_TOO_LARGE;
		case LZMA_MEM_ERROR:
			return UNPACK_NO_MEMORY;
		default:
			return UNPACK_CORRUPT;
	}
}

const CodecOps xz_ops = {create, restart, run};
#else
const CodecOps xz_ops = {NULL};
#endif
