/*
 * archive.c
 *		The members of a tar or zip archive, through libarchive.
 *
 * A cancel leaves the read callback by longjmp.  That is safe because the only
 * call that libarchive gets afterwards is the one that frees it.
 */
#include <stdlib.h>

#include "input/zip.h"

#define TAR_BLOCK 512
#define TAR_CHECKSUM_AT 148
#define TAR_CHECKSUM_BYTES 8
#define TAR_MAGIC_AT 257

/* Left by a program that was ready to split the zip, and did not need to. */
static bool
has_zip_marker(Text head)
{
	return text_begins(head, "PK\7\10PK") || text_begins(head, "PK00PK");
}

static bool
looks_like_zip(Text head)
{
	return text_begins(head, "PK\3\4") || text_begins(head, "PK\5\6") || has_zip_marker(head);
}

/* Old tars have no magic word, but every header has a checksum, and zero bytes. */
static bool
looks_like_tar(Text head)
{
	static const char no_members[2 * TAR_BLOCK];
	char written[TAR_CHECKSUM_BYTES + 1] = {0};
	long sum = (long) TAR_CHECKSUM_BYTES * ' ';

	if (head.length < TAR_BLOCK || memchr(head.bytes, 0, TAR_BLOCK) == NULL)
		return false;
	if (head.length == 10 * sizeof(no_members) &&
		memcmp(head.bytes, no_members, sizeof(no_members)) == 0)
		return true;
	memcpy(written, head.bytes + TAR_CHECKSUM_AT, TAR_CHECKSUM_BYTES);
	for (int at = 0; at < TAR_BLOCK; at++)
		sum += (at >= TAR_CHECKSUM_AT && at < TAR_CHECKSUM_AT + TAR_CHECKSUM_BYTES ?
					0 :
					(unsigned char) head.bytes[at]);
	return strtol(written, NULL, 8) == sum || text_begins(text_from(head, TAR_MAGIC_AT), "ustar");
}

bool
looks_like_archive(Text head)
{
	return looks_like_zip(head) || looks_like_tar(head);
}

#ifdef HAVE_LIBARCHIVE

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>

/* Between members a short read saves copying what a seek would skip. */
#define HEADER_READ_BYTES 4096

/* The latest bytes are kept, to see what libarchive passed over on its way to a header. */
#define RING_BYTES (2 * HEAD_BYTES)

#define TAR_END_MARK (2 * TAR_BLOCK)
#define TAR_USUAL_RECORD (20 * TAR_BLOCK)
#define TAR_TAPE_RECORD (126 * TAR_BLOCK)
#define ZIP_LONGEST_DESCRIPTOR 24

struct Archive
{
	Stream member;
	struct archive *reader;
	Stream *packed;
	FileStream *file;
	int64_t *allowance;
	Arena *arena;
	ZipMember *deflated;
	bool is_zip;
	bool has_marker;
	uint64_t members; /* so far */
	bool in_member;
	bool ended;			  /* the current member has */
	bool lacks_directory; /* a zip that must be read from the front */
	bool lost_member;
	int64_t unread;		/* of the current member, by its header; negative if that does not say */
	int64_t size;		/* of the file, less a zip's comment */
	int64_t tar_start;	/* of the latest of several joined tars */
	int64_t position;	/* after the bytes that libarchive has had or skipped */
	size_t head_length; /* bytes in the ring that it has not had */
	char ring[RING_BYTES];
};

static void
set_damaged(Archive *archive, const char *cause)
{
	if (cause == NULL)
		cause = archive_error_string(archive->reader);
	if (cause != NULL && strncmp(cause, "Unsupported", strlen("Unsupported")) == 0)
		problem_set(archive->member.fault, PROBLEM_UNSUPPORTED, "Unpack the archive.", "%s", cause);
	problem_set(archive->member.fault, PROBLEM_DAMAGED, DOWNLOAD_AGAIN,
				"the %s archive is damaged or truncated: %s", archive->is_zip ? "zip" : "tar",
				cause != NULL ? cause : "it ends early");
}

static la_ssize_t
supply_bytes(struct archive *reader, void *context, const void **bytes)
{
	Archive *archive = context;
	size_t length = archive->head_length;
	size_t at = archive->position % RING_BYTES;
	bool brief = archive->file != NULL && !archive->in_member;
	locale_t locale = uselocale(LC_GLOBAL_LOCALE); /* as the read may not return */

	if (length == 0)
		length =
			archive->packed->read(archive->packed, archive->ring + at,
								  LESSER(RING_BYTES - at, brief ? HEADER_READ_BYTES : HEAD_BYTES));
	uselocale(locale);
	archive->head_length = 0;
	archive->position += (int64_t) length;
	*bytes = archive->ring + at;
	return (la_ssize_t) length;
}

/* Stops at the end of the file, so that libarchive notices a truncated member. */
static la_int64_t
skip_bytes(struct archive *reader, void *context, la_int64_t request)
{
	Archive *archive = context;
	FileStream *file = archive->file;

	request = GREATER(0, LESSER(request, file->size - file->offset));
	file->offset += request;
	archive->position += request;
	return request;
}

static la_int64_t
seek_to(struct archive *reader, void *context, la_int64_t offset, int whence)
{
	Archive *archive = context;
	FileStream *file = archive->file;
	int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->offset : archive->size;

	if (offset < -base || offset > file->size - base)
		return ARCHIVE_FATAL;
	file->offset = base + offset;
	return file->offset;
}

static size_t
read_member(Stream *stream, char *buffer, size_t size)
{
	Archive *archive = (Archive *) stream;
	size_t done = 0;

	archive->in_member = true;
	while (done < size && !archive->ended)
	{
		la_ssize_t got = archive_read_data(archive->reader, buffer + done, size - done);

		host_check_interrupts();
		if (got < 0)
			set_damaged(archive, NULL);
		else if (got == 0 && archive->is_zip && archive->unread > 0)
			set_damaged(archive,
						"a member is shorter than it should be"); /* its packed size is 0 */
		archive->unread -= got;
		archive->ended = got <= 0 || !spend_allowance(archive->allowance, got, stream->fault);
		done += GREATER(got, 0);
	}
	return stream_keep_fault(stream, done, size);
}

static void
free_reader(void *context)
{
	archive_read_free(((Archive *) context)->reader);
}

static bool
open_reader(Archive *archive)
{
	bool seeks = archive->file != NULL && !archive->lacks_directory;

	archive_read_free(archive->reader);
	if ((archive->reader = archive_read_new()) == NULL)
		return false;
	if (!archive->is_zip)
	{
		archive_read_support_format_tar(archive->reader);
		archive_read_set_format_option(archive->reader, "tar", "read_concatenated_archives", "1");
	}
	else if (seeks)
	{
		archive_read_support_format_zip_seekable(archive->reader);
		archive_read_set_format_option(archive->reader, "zip", "mac-ext", NULL);
	}
	else
		archive_read_support_format_zip_streamable(archive->reader);

	if (archive->file != NULL)
		archive->file->offset = 0;
	if (seeks)
	{
		archive_read_set_skip_callback(archive->reader, skip_bytes);
		archive_read_set_seek_callback(archive->reader, seek_to);
	}
	archive_read_set_read_callback(archive->reader, supply_bytes);
	archive_read_set_callback_data(archive->reader, archive);
	return archive_read_open1(archive->reader) == ARCHIVE_OK;
}

/* A zip that is no file must have been read to its end. */
static ZipEnd
find_zip_end(const Archive *archive, int64_t size)
{
	char tail[ZIP_TAIL_BYTES + sizeof(uint64_t)];
	size_t length = LESSER(size, ZIP_TAIL_BYTES);
	int64_t from = size - (int64_t) length;

	memset(tail + length, 0, sizeof(uint64_t));
	if (archive->file != NULL)
	{
		FileStream file = *archive->file;

		file.offset = from;
		if (file.stream.read(&file.stream, tail, length) < length)
			return (ZipEnd){-1};
	}
	else
		for (size_t at = 0; at < length; at++)
			tail[at] = archive->ring[(from + at) % RING_BYTES];
	return zip_find_end((Text){tail, length}, size, archive->has_marker);
}

Archive *
archive_start(Arena *arena, Stream *packed, FileStream *file, Text head, int64_t *allowance)
{
	Archive *archive = arena_alloc(arena, sizeof(Archive));

	if (text_begins(head, "PK\5\6") && head.length < HEAD_BYTES)
		return NULL; /* a zip without members */
	memset(archive, 0, offsetof(Archive, ring));
	archive->member = (Stream){read_member, packed->fault};
	archive->arena = arena;
	archive->packed = packed;
	archive->file = file;
	archive->allowance = allowance;
	archive->is_zip = looks_like_zip(head);
	archive->has_marker = has_zip_marker(head);
	if (file == NULL)
		memcpy(archive->ring, head.bytes, archive->head_length = head.length);
	arena_on_reset(arena, free_reader, archive);

	/* The members before the cut of a truncated zip are still readable. */
	if (file != NULL)
		archive->size = archive->is_zip ? find_zip_end(archive, file->size).offset : file->size;
	archive->lacks_directory = archive->size < 0;
	if (open_reader(archive))
		return archive;
	set_damaged(archive, "its start is unreadable");
	return NULL;
}

/* Only a run of zeros is long enough to have left the ring, or a header's attributes. */
static int64_t
zeros_from(const Archive *archive, int64_t from)
{
	int64_t first = GREATER(from, archive->position - RING_BYTES);
	int64_t at = first;

	while (at < archive->position && archive->ring[at % RING_BYTES] == '\0')
		at++;
	return at - first >= TAR_BLOCK ? at - from : 0;
}

/*
 * A member that was wiped looks like the join of two tars, except that a tar ends with a
 * bare end mark, or is padded to whole records.  One on its own may have a record of any usual
 * size: up to tar's default, a power of two, or that of a tape.
 */
static void
check_tar_gap(Archive *archive, int64_t from, bool is_last)
{
	int64_t zeros = zeros_from(archive, from);
	int64_t padding = zeros - TAR_END_MARK;
	int64_t length = from + zeros - archive->tar_start;

	if (zeros == 0)
		return;
	if (is_last && archive->tar_start == 0)
		archive->lost_member |= padding >= GREATER(TAR_USUAL_RECORD, length & -length) &&
								(padding >= TAR_TAPE_RECORD || length % TAR_TAPE_RECORD != 0);
	else if (padding != 0)
		archive->lost_member |=
			padding < 0 || padding >= TAR_USUAL_RECORD || length % TAR_USUAL_RECORD != 0;
	archive->tar_start += length;
}

/*
 * Reading a zip from the front, libarchive searches for the next signature.  That should
 * come at once, or after the sizes that follow the last member's data.
 */
static void
check_zip_gap(Archive *archive, int64_t from, bool is_last)
{
	for (int64_t at = from; from >= archive->position - RING_BYTES &&
							at <= from + ZIP_LONGEST_DESCRIPTOR && at + 4 <= archive->position;
		 at += 4)
	{
		char found[4];

		for (int i = 0; i < 4; i++)
			found[i] = archive->ring[(at + i) % RING_BYTES];
		if (memcmp(found, is_last ? "PK\1\2" : "PK\3\4", 4) == 0)
			return;
	}
	archive->lost_member = true;
}

/* A lost member is reported last, since those after it are still readable. */
static void
check_end(Archive *archive)
{
	int64_t end = archive_read_header_position(archive->reader);
	const void *unused;
	ZipEnd directory = {0, archive->members};

	/* Reading on also makes the layers beneath verify their checksums. */
	if (archive->file == NULL)
		while (supply_bytes(archive->reader, archive, &unused) > 0)
			continue;

	if (archive->is_zip && archive->file == NULL)
		directory = find_zip_end(archive, archive->position);

	if (archive->lacks_directory || directory.offset < 0 ||
		(archive->is_zip && archive->members == 0))
		set_damaged(archive, "its directory is missing");
	else if (!archive->is_zip &&
			 (end == archive->position || end + zeros_from(archive, end) != archive->position))
		set_damaged(archive, "its end mark is missing"); /* libarchive takes a cut for the end */
	else if (archive->lost_member && archive->is_zip)
		set_damaged(archive, "a member's header is unreadable");
	else if (directory.entries != archive->members)
		problem_set(archive->member.fault, PROBLEM_DAMAGED, "Unpack the layer around it.",
					"the zip archive holds %llu members, but its directory lists %llu",
					(unsigned long long) archive->members, (unsigned long long) directory.entries);
	else if (archive->lost_member)
		problem_set(
			archive->member.fault, PROBLEM_DAMAGED,
			"If \"tar -tif\" lists every member, pack them again without the option -b.",
			"the tar archive has zeros where a member should be: it is damaged, or has unusual padding");
}

static Stream *
member_stream(Archive *archive, int64_t size)
{
	Stream *faster = NULL;

	if (archive->is_zip && archive->file != NULL && !archive->lacks_directory)
	{
		if (archive->deflated == NULL)
			archive->deflated = zip_member_create(archive->arena);
		faster =
			zip_member_start(archive->deflated, archive->file,
							 archive_filter_bytes(archive->reader, 0), size, archive->allowance);
	}
	return faster != NULL ? faster : &archive->member;
}

/* libarchive gives names in the locale's encoding, and none at all if that lacks a letter. */
static int
read_header(Archive *archive, struct archive_entry **entry, const char **name)
{
	static locale_t utf8;
	int status;

	if (utf8 == (locale_t) 0)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0);
	uselocale(utf8);
	status = archive_read_next_header(archive->reader, entry);

	/* A warning is about a name or attribute, which does not affect the content. */
	if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
	{
		*name = archive_entry_pathname(*entry);
		status = ARCHIVE_OK;
	}
	uselocale(LC_GLOBAL_LOCALE);
	return status;
}

bool
archive_next(Archive *archive, Member *member)
{
	struct archive_entry *entry;
	const char *name = NULL;
	int status;

	host_check_interrupts();
	archive->in_member = archive->ended = false;
	archive->member.own_fault.kind = PROBLEM_NONE;
	status = read_header(archive, &entry, &name);
	if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
	{
		set_damaged(archive, NULL);
		return false;
	}
	if (!archive->is_zip)
		check_tar_gap(archive, archive_read_header_position(archive->reader),
					  status == ARCHIVE_EOF);
	else if (archive->file == NULL)
		check_zip_gap(archive, archive_read_header_position(archive->reader),
					  status == ARCHIVE_EOF);
	if (status == ARCHIVE_EOF)
	{
		check_end(archive);
		return false;
	}

	archive->members++;
	*member = (Member){name != NULL ? name : "(unnamed)",
					   archive_entry_size_is_set(entry) ? archive_entry_size(entry) : -1,
					   .link = archive_entry_symlink(entry)};
	archive->unread = member->size;
	if (archive_entry_hardlink(entry) != NULL)
		member->obstacle = "a hard link to another member";
	else if (archive_entry_is_data_encrypted(entry))
		member->obstacle = "an encrypted member";
	else if (archive->is_zip && archive_entry_filetype(entry) != AE_IFREG && member->link == NULL &&
			 member->size > 0)
		member->obstacle = "a member with content that is not marked as a file";
	if (archive_entry_filetype(entry) == AE_IFREG || member->obstacle != NULL)
		member->stream = member_stream(archive, member->size);
	return true;
}

#else

Archive *
archive_start(Arena *arena, Stream *packed, FileStream *file, Text head, int64_t *allowance)
{
	problem_set(packed->fault, PROBLEM_UNSUPPORTED,
				"Unpack it, or install libarchive's headers and build the extension again.",
				"a tar or zip archive, but ncdc_fdw was built without libarchive");
	return NULL;
}

bool
archive_next(Archive *archive, Member *member)
{
	return false;
}

#endif
