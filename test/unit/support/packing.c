/*
 * packing.c
 *		Writing compressed files and archives.
 */
#include <archive.h>
#include <archive_entry.h>
#include <bzlib.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "samples.h"

#define GZIP_WRAPPER 16
#define SMALL_MEMORY_LEVEL 4

Text
gzip_of(Arena *arena, Text content, int level)
{
	z_stream stream = {.next_in = (const Bytef *) content.bytes, .avail_in = content.length};
	char *packed;

	REQUIRE(deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, SMALL_MEMORY_LEVEL,
						 Z_DEFAULT_STRATEGY) == Z_OK);
	stream.avail_out = deflateBound(&stream, content.length) + 64;
	packed = arena_alloc(arena, stream.avail_out);
	stream.next_out = (Bytef *) packed;
	REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
	deflateEnd(&stream);
	return (Text){packed, stream.total_out};
}

/* Each at its lowest level, and with a checksum. */
static Text
compressed(Arena *arena, Packing packing, Text content)
{
	unsigned room = 2 * content.length + 1000;
	char *packed = arena_alloc(arena, room);
	size_t length = 0;

	if (packing == ZSTD)
	{
		ZSTD_CCtx *context = ZSTD_createCCtx();

		ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
		length = ZSTD_compress2(context, packed, room, content.bytes, content.length);
		ZSTD_freeCCtx(context);
		REQUIRE(!ZSTD_isError(length));
	}
	else if (packing == XZ)
		REQUIRE(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, NULL, (const uint8_t *) content.bytes,
										content.length, (uint8_t *) packed, &length,
										room) == LZMA_OK);
	else
	{
		REQUIRE(BZ2_bzBuffToBuffCompress(packed, &room, arena_text(arena, content), content.length,
										 1, 0, 0) == BZ_OK);
		length = room;
	}
	return (Text){packed, length};
}

static la_ssize_t
collect(struct archive *writer, void *out, const void *bytes, size_t length)
{
	buffer_append(out, bytes, length);
	return (la_ssize_t) length;
}

Text
archive_of(Arena *arena, Packing packing, const Packed *members, int count)
{
	struct archive *writer = archive_write_new();
	ByteBuffer out = {arena};

	archive_write_set_format(writer,
							 packing == TAR ? ARCHIVE_FORMAT_TAR_GNUTAR : ARCHIVE_FORMAT_ZIP);
	archive_write_set_bytes_per_block(writer, 0);
	if (packing == ZIP_STORED || packing == ZIP64)
		REQUIRE(archive_write_set_options(
					writer, packing == ZIP64 ? "zip64" : "compression=store") == ARCHIVE_OK);
	REQUIRE(archive_write_open(writer, &out, NULL, collect, NULL) == ARCHIVE_OK);
	for (const Packed *member = members; count-- > 0; member++)
	{
		struct archive_entry *entry = archive_entry_new();
		la_ssize_t size = (la_ssize_t) member->content.length;

		archive_entry_set_pathname(entry, member->name);
		archive_entry_set_mode(entry, AE_IFREG | 0644);
		archive_entry_set_size(entry, size);
		REQUIRE(archive_write_header(writer, entry) == ARCHIVE_OK);
		REQUIRE(size == 0 || archive_write_data(writer, member->content.bytes, size) == size);
		archive_entry_free(entry);
	}
	REQUIRE(archive_write_free(writer) == ARCHIVE_OK);
	return buffer_text(&out);
}

Text
pack(Arena *arena, Packing packing, Text content)
{
	size_t half = content.length / 2;

	switch (packing)
	{
		case PLAIN:
			return content;
		case GZIP:
			return gzip_of(arena, content, Z_DEFAULT_COMPRESSION);
		case GZIP_MEMBERS:
			return joined(arena, gzip_of(arena, text_slice(content, 0, half), Z_NO_COMPRESSION),
						  gzip_of(arena, text_from(content, half), Z_BEST_SPEED));
		case ZSTD:
		case XZ:
		case BZIP2:
			return compressed(arena, packing, content);
		case TAR_GZIP:
			return pack(arena, GZIP, pack(arena, TAR, content));
		case GZIP_IN_TAR:
			return archive_of(arena, TAR, &(Packed){SAMPLE_NAME ".gz", pack(arena, GZIP, content)},
							  1);
		case ZIP_IN_ZIP:
			return archive_of(arena, ZIP, &(Packed){"inner.zip", pack(arena, ZIP, content)}, 1);
		default:
			return archive_of(arena, packing, &(Packed){SAMPLE_NAME, content}, 1);
	}
}
