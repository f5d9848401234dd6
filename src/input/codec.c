/*
 * codec.c
 *		Compressed data as a stream: any number of joined streams, then nothing but zeros.
 */
#include "input/codec.h"

#include <errno.h>

#include "input/names.h"

static bool
is_gzip(Text head)
{
	return text_begins(head, "\x1f\x8b");
}

/* pzstd starts with a frame that is to be skipped. */
static bool
is_zstd(Text head)
{
	return text_begins(head, "\x28\xb5\x2f\xfd") ||
		   (text_begins(text_from(head, 1), "\x2a\x4d\x18") && (head.bytes[0] & 0xf0) == 0x50);
}

static bool
is_xz(Text head)
{
	return text_begins(head, "\xfd\x37zXZ");
}

/* A block follows the level, or the end mark. */
static bool
is_bzip2(Text head)
{
	return text_has_shape(head, "BZh9") && (text_begins(text_from(head, 4), "1AY&SY") ||
											text_begins(text_from(head, 4), "\x17rE8P\x90"));
}

const Codec codecs[CODEC_COUNT] = {
	{"gzip", ".gz", ".tgz", 20, is_gzip, "\x1f", .ops = &gzip_ops},
	{"zstd", ".zst", ".tzst", 15, is_zstd, "(PQRSTUVWXYZ[\\]^_", .ops = &zstd_ops},
	{"xz", ".xz", ".txz", 150, is_xz, "\xfd", .pads_between = true, .ops = &xz_ops},
	{"bzip2", ".bz2", ".tbz2", 600, is_bzip2, "B", .ops = &bzip2_ops},
};

const Codec *
codec_of_content(Text head)
{
	for (int i = 0; i < CODEC_COUNT; i++)
		if (codecs[i].matches(head))
			return &codecs[i];
	return NULL;
}

const Codec *
codec_of_name(const char *path)
{
	const char *ending = strrchr(path, '.');

	for (int i = 0; ending != NULL && i < CODEC_COUNT; i++)
		if (strcasecmp(ending, codecs[i].suffix) == 0 ||
			strcasecmp(ending, codecs[i].tar_suffix) == 0)
			return &codecs[i];
	return NULL;
}

typedef enum Position
{
	IN_STREAM,
	AFTER_STREAM,
	IN_PADDING,
	AT_END
} Position;

struct CodecStream
{
	Stream stream;
	Arena *arena;
	void *states[CODEC_COUNT]; /* each is made when first needed */
	const Codec *codec;
	void *state;
	Stream *packed;
	int64_t *allowance;
	Position position;
	Text input; /* the unused part of the buffer */
	char buffer[HEAD_BYTES];
};

static bool
refill(CodecStream *self)
{
	if (self->input.length == 0 && self->stream.fault->kind == PROBLEM_NONE)
		self->input =
			(Text){self->buffer, self->packed->read(self->packed, self->buffer, HEAD_BYTES)};
	return self->input.length > 0;
}

/* UNPACK_MORE stands for input that is lacking. */
static void
give_up(CodecStream *self, UnpackResult result)
{
	Problem *fault = self->stream.fault;

	if (result == UNPACK_NO_MEMORY)
		problem_set_system(fault, ENOMEM);
	else if (result == UNPACK_TOO_LARGE)
		problem_set(fault, PROBLEM_LIMIT, "Pack it again with a smaller window or dictionary.",
					"the %s data needs more than the limit of %d MB to unpack", self->codec->name,
					1 << (CODEC_MEMORY_LOG - 20));
	else
		problem_set(fault, PROBLEM_DAMAGED, DOWNLOAD_AGAIN, "the %s data is %s", self->codec->name,
					result == UNPACK_CORRUPT ? "corrupt or fails its checksum" : "truncated");
	self->position = AT_END;
}

static size_t
unpack_some(CodecStream *self, char *buffer, size_t size)
{
	bool has_input = refill(self);
	UnpackResult result = self->codec->ops->run(self->state, &self->input, buffer, &size);

	if (result == UNPACK_END)
		self->position = AFTER_STREAM;
	else if (result != UNPACK_MORE || (size == 0 && !has_input))
		give_up(self, result);
	if (!spend_allowance(self->allowance, size, self->stream.fault))
		self->position = AT_END;
	return size;
}

static void
begin_stream(CodecStream *self)
{
	self->position = IN_STREAM;
	if (!self->codec->ops->restart(self->state))
		give_up(self, UNPACK_NO_MEMORY);
}

static void
find_next_stream(CodecStream *self)
{
	if (!refill(self))
		self->position = AT_END;
	else if (self->input.bytes[0] == '\0')
	{
		self->position = self->codec->pads_between ? AFTER_STREAM : IN_PADDING;
		self->input = text_from(self->input, 1);
	}
	else if (self->position == AFTER_STREAM &&
			 strchr(self->codec->first_bytes, self->input.bytes[0]) != NULL)
		begin_stream(self);
	else
	{
		problem_set(self->stream.fault, PROBLEM_DAMAGED, DOWNLOAD_AGAIN,
					"trailing garbage follows the %s data", self->codec->name);
		self->position = AT_END;
	}
}

static size_t
read_unpacked(Stream *stream, char *buffer, size_t size)
{
	CodecStream *self = (CodecStream *) stream;
	size_t done = 0;

	while (done < size && self->position != AT_END)
	{
		host_check_interrupts();
		if (self->position == IN_STREAM)
			done += unpack_some(self, buffer + done, size - done);
		else
			find_next_stream(self);
	}
	return stream_keep_fault(stream, done, size);
}

CodecStream *
codec_stream_create(Arena *arena)
{
	CodecStream *self = arena_alloc(arena, sizeof(CodecStream));

	memset(self, 0, offsetof(CodecStream, buffer));
	self->arena = arena;
	return self;
}

Stream *
codec_stream_start(CodecStream *self, const Codec *codec, Stream *packed, Text head,
				   int64_t *allowance)
{
	void **state = &self->states[codec - codecs];

	NCDC_ASSERT(head.length <= sizeof(self->buffer));
	self->stream = (Stream){read_unpacked, packed->fault};
	self->codec = codec;
	self->packed = packed;
	self->allowance = allowance;
	self->input = (Text){memcpy(self->buffer, head.bytes, head.length), head.length};
	self->position = AT_END;
	if (codec->ops->create == NULL)
	{
		problem_set(packed->fault, PROBLEM_UNSUPPORTED,
					"Unpack it, or install the library's headers and build the extension again.",
					"%s data, but ncdc_fdw was built without its library", codec->name);
		return &self->stream;
	}
	if (*state == NULL)
		*state = codec->ops->create(self->arena);
	self->state = *state;
	begin_stream(self);
	return &self->stream;
}
