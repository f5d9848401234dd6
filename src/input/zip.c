/*
 * zip.c
 *		Two things about a zip file that libarchive does not do well enough.
 */
#include "input/zip.h"

#include "input/codec_gzip.h"

#define END_RECORD_BYTES 22
#define END_ENTRIES_AT 10
#define END_DIRECTORY_SIZE_AT 12
#define END_DIRECTORY_OFFSET_AT 16
#define END_COMMENT_LENGTH_AT 20
#define ZIP64_LOCATOR_BYTES 20
#define ZIP64_END_OFFSET_AT 8
#define ZIP64_END_BYTES 56
#define ZIP64_ENTRIES_AT 32
#define MARKER_BYTES 4

#define HEADER_SEARCH_BYTES 2048
#define HEADER_BYTES 30
#define HEADER_FLAGS_AT 6
#define HEADER_METHOD_AT 8
#define HEADER_CHECKSUM_AT 14
#define HEADER_NAME_LENGTH_AT 26
#define HEADER_EXTRA_LENGTH_AT 28
#define FLAG_ENCRYPTED 1
#define FLAG_CHECKSUM_FOLLOWS 8
#define METHOD_DEFLATE 8

struct ZipMember
{
	Stream stream;
	FileStream *file;
	void *inflater;
	int64_t *allowance;
	int64_t offset; /* of the next packed byte to read */
	int64_t unread; /* by the directory's word */
	bool checksum_follows;
	uint32_t checksum;
	bool ended;
	Text input;
	char buffer[HEAD_BYTES];
};

static uint64_t
number_at(const char *bytes, size_t width)
{
	return load_word(bytes) & first_bytes(width);
}

/* Leaves the file's own position, which is libarchive's, alone. */
static Text
read_at(FileStream *file, int64_t offset, char *buffer, size_t size)
{
	int64_t position = file->offset;
	size_t length;

	file->offset = offset;
	length = file->stream.read(&file->stream, buffer, size);
	file->offset = position;
	return (Text){buffer, length};
}

/* Where an end record would be, by what it says of the directory. */
static uint64_t
stated_offset(const char *record, bool is_zip64)
{
	if (is_zip64)
		return number_at(record - ZIP64_LOCATOR_BYTES + ZIP64_END_OFFSET_AT, 8) + ZIP64_END_BYTES +
			   ZIP64_LOCATOR_BYTES;
	return number_at(record + END_DIRECTORY_OFFSET_AT, 4) +
		   number_at(record + END_DIRECTORY_SIZE_AT, 4);
}

ZipEnd
zip_find_end(Text tail, int64_t size, bool has_marker)
{
	int64_t from = size - (int64_t) tail.length;
	bool passed_zip = false; /* part of another, which only a comment may hold */

	for (int64_t at = (int64_t) tail.length - END_RECORD_BYTES; at >= 0; at--)
	{
		const char *record = tail.bytes + at;
		const char *zip64_record = record - LESSER(at, ZIP64_LOCATOR_BYTES + ZIP64_END_BYTES);
		int64_t end = from + at + END_RECORD_BYTES;
		bool is_zip64;
		uint64_t shift;

		passed_zip |= memcmp(record, "PK\3\4", 4) == 0;
		if (memcmp(record, "PK\5\6", 4) != 0)
			continue;
		is_zip64 = at >= ZIP64_LOCATOR_BYTES + ZIP64_END_BYTES &&
				   memcmp(record - ZIP64_LOCATOR_BYTES, "PK\6\7", 4) == 0;
		shift = from + at - stated_offset(record, is_zip64);
		if ((shift == 0 || (has_marker && shift == MARKER_BYTES)) &&
			(!passed_zip || (int64_t) number_at(record + END_COMMENT_LENGTH_AT, 2) == size - end))
			return (ZipEnd){end, is_zip64 ? number_at(zip64_record + ZIP64_ENTRIES_AT, 8) :
											number_at(record + END_ENTRIES_AT, 2)};
	}
	return (ZipEnd){-1};
}

/* A checksum that follows the data may have a signature before it. */
static bool
checksum_matches(ZipMember *member)
{
	uint32_t actual = inflater_checksum(member->inflater);
	int64_t end =
		member->offset - (int64_t) (member->input.length + inflater_surplus(member->inflater));
	char after[16] = {0};

	if (!member->checksum_follows)
		return actual == member->checksum;
	read_at(member->file, end, after, 8);
	return actual == number_at(after + (strncmp(after, "PK\7\10", 4) == 0 ? 4 : 0), 4);
}

static size_t
read_member(Stream *stream, char *buffer, size_t size)
{
	ZipMember *member = (ZipMember *) stream;
	size_t done = 0;

	while (done < size && !member->ended)
	{
		size_t got = size - done;
		UnpackResult result;
		bool has_input;

		host_check_interrupts();
		if (member->input.length == 0)
		{
			member->input =
				read_at(member->file, member->offset, member->buffer,
						LESSER(HEAD_BYTES, GREATER(member->unread, 0) + HEADER_SEARCH_BYTES));
			member->offset += (int64_t) member->input.length;
		}
		has_input = member->input.length > 0;
		result = gzip_ops.run(member->inflater, &member->input, buffer + done, &got);
		done += got;
		member->unread -= (int64_t) got;
		member->ended = result != UNPACK_MORE || (got == 0 && !has_input) || member->unread < 0;
		if (member->ended &&
			(result != UNPACK_END || member->unread != 0 || !checksum_matches(member)))
			problem_set(stream->fault, PROBLEM_DAMAGED, DOWNLOAD_AGAIN,
						"the zip archive is damaged: the member is corrupt or fails its checksum");
		member->ended |= !spend_allowance(member->allowance, got, stream->fault);
	}
	return stream_keep_fault(stream, done, size);
}

ZipMember *
zip_member_create(Arena *arena)
{
	ZipMember *member = arena_alloc(arena, sizeof(ZipMember));

	member->inflater = gzip_ops.create(arena);
	return member;
}

static const char *
find_header(Text before)
{
	for (int64_t at = (int64_t) before.length - HEADER_BYTES; at >= 0; at--)
	{
		const char *header = before.bytes + at;

		if (strncmp(header, "PK\3\4", 4) == 0 &&
			at + HEADER_BYTES + number_at(header + HEADER_NAME_LENGTH_AT, 2) +
					number_at(header + HEADER_EXTRA_LENGTH_AT, 2) ==
				before.length)
			return header;
	}
	return NULL;
}

Stream *
zip_member_start(ZipMember *member, FileStream *file, int64_t data_offset, int64_t size,
				 int64_t *allowance)
{
	char before[HEADER_SEARCH_BYTES + 8] = {0};
	int64_t length = LESSER(data_offset, HEADER_SEARCH_BYTES);
	const char *header = find_header(read_at(file, data_offset - length, before, length));

	if (header == NULL || size <= 0 || number_at(header + HEADER_METHOD_AT, 2) != METHOD_DEFLATE ||
		(header[HEADER_FLAGS_AT] & FLAG_ENCRYPTED) != 0 || !inflater_restart_bare(member->inflater))
		return NULL;
	member->stream = (Stream){read_member, file->stream.fault};
	member->file = file;
	member->allowance = allowance;
	member->offset = data_offset;
	member->unread = size;
	member->checksum_follows = (header[HEADER_FLAGS_AT] & FLAG_CHECKSUM_FOLLOWS) != 0;
	member->checksum = number_at(header + HEADER_CHECKSUM_AT, 4);
	member->ended = false;
	member->input = text_of("");
	return &member->stream;
}
