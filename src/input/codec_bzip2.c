/*
 * codec_bzip2.c
 *		One bzip2 stream at a time, through libbz2, which never needs more than 4 MB.
 */
#include "input/codec.h"

#ifdef HAVE_BZIP2

#include <bzlib.h>

/* Harmless for a stream that was never started. */
static void
release(void *state)
{
	BZ2_bzDecompressEnd(state);
}

static void *
create(Arena *arena)
{
	bz_stream *stream = arena_zalloc(arena, sizeof(bz_stream));

	arena_on_reset(arena, release, stream);
	return stream;
}

static bool
restart(void *state)
{
	release(state);
	return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static UnpackResult
run(void *state, Text *input, char *output, size_t *size)
{
	bz_stream *stream = state;
	int status;

	stream->next_in = (char *) input->bytes;
	stream->avail_in = input->length;
	stream->next_out = output;
	stream->avail_out = *size;
	status = BZ2_bzDecompress(stream);
	*input = text_from(*input, input->length - stream->avail_in);
	*size -= stream->avail_out;
	switch (status)
	{
		case BZ_OK:
			return UNPACK_MORE;
		case BZ_STREAM_END:
			return UNPACK_END;
		case BZ_MEM_ERROR:
			return UNPACK_NO_MEMORY;
		default:
			return UNPACK_CORRUPT;
	}
}

const CodecOps bzip2_ops = {create, restart, run};
#else
const CodecOps bzip2_ops = {NULL};
#endif
