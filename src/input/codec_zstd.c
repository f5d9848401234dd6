/*
 * codec_zstd.c
 *		One zstd frame at a time, through libzstd.
 */
#include "input/codec.h"

#ifdef HAVE_ZSTD

#include <zstd.h>
#include <zstd_errors.h>

static void
release(void *state)
{
	ZSTD_freeDCtx(*(ZSTD_DCtx **) state);
}

static void *
create(Arena *arena)
{
	ZSTD_DCtx **context = arena_zalloc(arena, sizeof(ZSTD_DCtx *));

	arena_on_reset(arena, release, context);
	return context;
}

static bool
restart(void *state)
{
	ZSTD_DCtx **context = state;

	if (*context == NULL)
		*context = ZSTD_createDCtx();
	return *context != NULL && !ZSTD_isError(ZSTD_DCtx_reset(*context, ZSTD_reset_session_only)) &&
		   !ZSTD_isError(ZSTD_DCtx_setParameter(*context, ZSTD_d_windowLogMax, CODEC_MEMORY_LOG));
}

static UnpackResult
run(void *state, Text *input, char *output, size_t *size)
{
	ZSTD_inBuffer in = {input->bytes, input->length};
	ZSTD_outBuffer out = {output, *size};
	size_t status = ZSTD_decompressStream(*(ZSTD_DCtx **) state, &out, &in);

	*input = text_from(*input, in.pos);
	*size = out.pos;
	switch (ZSTD_getErrorCode(status))
	{
		case ZSTD_error_no_error:
			return status == 0 ? UNPACK_END : UNPACK_MORE;
		case ZSTD_error_frameParameter_windowTooLarge:
			return UNPACK_TOO_LARGE;
		case ZSTD_error_memory_allocation:
			return UNPACK_NO_MEMORY;
		default:
			return UNPACK_CORRUPT;
	}
}

const CodecOps zstd_ops = {create, restart, run};
#else
const CodecOps zstd_ops = {NULL};
#endif
