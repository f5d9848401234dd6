/*
 * test_codecs.c
 *		Each codec, wherever a read happens to end.  gzip's are run with ISA-L and with zlib.
 */
#include <zlib.h>

#include "input/codec.h"
#include "support/samples.h"

#define FIXED_HEADER 10
#define FLAGS_AT 3
#define HAS_CHECKSUM 2
#define HAS_EXTRA 4
#define HAS_NAME 8
#define HAS_COMMENT 16
#define ALL_FLAGS 32

/* Hands out a few bytes at a time, so that every field is split somewhere. */
typedef struct Trickle
{
	Stream stream;
	Text rest;
	size_t step;
} Trickle;

static size_t
read_trickle(Stream *stream, char *buffer, size_t size)
{
	Trickle *trickle = (Trickle *) stream;
	Text part = text_slice(trickle->rest, 0, LESSER(size, trickle->step));

	memcpy(buffer, part.bytes, part.length);
	trickle->rest = text_from(trickle->rest, part.length);
	return part.length;
}

/* NULL_TEXT if it is found to be damaged. */
static Text
unpack(Arena *arena, const Codec *codec, Text packed, size_t head, size_t step)
{
	Problem fault = {0};
	Trickle trickle = {{read_trickle, &fault}, text_from(packed, head), step};
	int64_t allowance = INT64_MAX;
	Arena *scratch = arena_create(arena);
	Stream *stream = codec_stream_start(codec_stream_create(scratch), codec, &trickle.stream,
										text_slice(packed, 0, head), &allowance);
	size_t size = 1 + random_below(one_in(2) ? 20 : 5000);
	ByteBuffer out = {arena};

	for (size_t got = size; got == size; out.length -= size - got)
		got = stream->read(stream, buffer_extend(&out, size), size);
	arena_delete(scratch);
	REQUIRE(fault.kind == PROBLEM_NONE || fault.kind == PROBLEM_DAMAGED);
	return fault.kind == PROBLEM_NONE ? buffer_text(&out) : NULL_TEXT;
}

static void
require_of_codec(Arena *arena, const Codec *codec, Text packed, Text expected)
{
	for (size_t head = 0; head <= packed.length; head++)
	{
		Text got =
			unpack(arena, codec, packed, head, head % 2 == 0 ? HEAD_BYTES : 1 + head / 2 % 9);
		Text whole = unpack(arena, codec, packed, head, HEAD_BYTES);

		REQUIRE_THAT((got.bytes == NULL) == (expected.bytes == NULL) && text_equal(got, expected) &&
						 (whole.bytes == NULL) == (got.bytes == NULL) && text_equal(whole, got),
					 "split at %zu of %zu: %s", head, packed.length,
					 got.bytes == NULL || whole.bytes == NULL ? "refused" : "accepted");
	}
}

static void
require_at_every_split(Arena *arena, Text packed, Text expected)
{
	require_of_codec(arena, codec_of_name("a.gz"), packed, expected);
}

static Text
member_with(Arena *arena, int flags, Text content)
{
	Text plain = gzip_of(arena, content, Z_BEST_SPEED);
	ByteBuffer out = {arena};

	put_text(&out, text_slice(plain, 0, FIXED_HEADER));
	out.bytes[FLAGS_AT] = (char) flags;
	if (flags & HAS_EXTRA)
		buffer_append(&out, "\6\0BC\2\0xy", 8);
	if (flags & HAS_NAME)
		buffer_append(&out, "name", sizeof("name"));
	if (flags & HAS_COMMENT)
		buffer_append(&out, "comment", sizeof("comment"));
	if (flags & HAS_CHECKSUM)
	{
		uLong checksum = crc32(0, (const Bytef *) out.bytes, out.length);

		buffer_append(&out, (uint8_t[]){checksum & 0xff, checksum >> 8 & 0xff}, 2);
	}
	put_text(&out, text_from(plain, FIXED_HEADER));
	return buffer_text(&out);
}

static void
require_headers_read(Arena *arena, int checksum_flag)
{
	for (int flags = 0; flags < ALL_FLAGS; flags++)
		if ((flags & HAS_CHECKSUM) == checksum_flag)
		{
			Text member = member_with(arena, flags, text_of("text"));

			describe_case("flags %d", flags);
			require_at_every_split(arena, joined(arena, member, member), text_of("texttext"));
		}
}

TEST(gzip_headers_with_optional_fields)
{
	require_headers_read(arena, 0);
}

TEST(gzip_headers_with_a_checksum)
{
	require_headers_read(arena, HAS_CHECKSUM);
}

TEST(gzip_members_of_each_kind_and_padding)
{
	Text content = sample_text(arena, first_sample("gsod"), 2);
	ByteBuffer packed = {arena};
	ByteBuffer expected = {arena};

	for (int level = 0; level <= 9; level += 3)
	{
		put_text(&packed, gzip_of(arena, content, level));
		put_text(&packed, gzip_of(arena, text_of(""), level));
		put_text(&expected, content);
	}
	require_at_every_split(arena, buffer_text(&packed), buffer_text(&expected));
	put_run(&packed, '\0', 20);
	require_at_every_split(arena, buffer_text(&packed), buffer_text(&expected));
}

TEST(gzip_refuses_trailing_bytes)
{
	static const Text trailers[] = {
		{"x", 1}, {"\n", 1}, {"\x1f", 1}, {"\x1f\x8b", 2}, {"\0\0x", 3}};
	Text member = member_with(arena, 0, text_of("text"));

	for (int i = 0; i < COUNT_OF(trailers); i++)
		require_at_every_split(arena, joined(arena, member, trailers[i]), NULL_TEXT);
}

TEST(gzip_refuses_every_truncation)
{
	Text member = member_with(arena, HAS_NAME, text_of("some text, some text"));
	Text both = joined(arena, member, member);

	for (size_t length = 1; length < both.length; length++)
		if (length != member.length)
			require_at_every_split(arena, text_slice(both, 0, length), NULL_TEXT);
}

TEST(gzip_refuses_a_wrong_checksum_or_length)
{
	Text member = member_with(arena, 0, text_of("some text"));

	for (size_t at = member.length - 8; at < member.length; at++)
	{
		char *spoiled = arena_text(arena, member);

		spoiled[at] ^= 1;
		require_at_every_split(arena, (Text){spoiled, member.length}, NULL_TEXT);
	}
}

TEST(gzip_refuses_reserved_flags)
{
	Text sound = member_with(arena, 0, text_of("text"));

	for (int flag = ALL_FLAGS; flag < 256; flag *= 2)
		require_at_every_split(
			arena, joined(arena, sound, member_with(arena, flag, text_of("text"))), NULL_TEXT);
}

TEST(codecs_read_joined_streams_and_refuse_every_cut)
{
	static const Packing packings[] = {ZSTD, XZ, BZIP2};

	for (int i = 0; i < COUNT_OF(packings); i++)
	{
		Text one = pack(arena, packings[i], text_of("text"));
		Text both = joined(arena, one, one);
		const Codec *codec = codec_of_content(one);

		describe_case("%s", codec->name);
		require_of_codec(arena, codec, both, text_of("texttext"));
		require_of_codec(arena, codec, joined(arena, one, text_of("x")), NULL_TEXT);
		for (size_t length = 1; length < both.length; length++)
			REQUIRE((unpack(arena, codec, text_slice(both, 0, length), length / 2, 7).bytes !=
					 NULL) == (length == one.length));
	}
}
