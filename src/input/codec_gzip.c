/*
 * codec_gzip.c
 *		A gzip file as a stream: any number of members, then nothing but zeros.
 */
#include "input/inflate.h"
#include "input/stream.h"

typedef enum GzipPlace
{
	IN_MEMBER,
	AFTER_MEMBER,
	IN_PADDING,
	AT_END
} GzipPlace;

struct Gzip
{
	Stream stream;
	Stream *packed;
	Inflater *inflater;
	int64_t *allowance;
	GzipPlace place;
	Text input; /* the unused part of the buffer */
	char buffer[HEAD_BYTES];
};

bool
looks_like_gzip(Text head)
{
	return text_begins(head, "\x1f\x8b");
}

static bool
refill(Gzip *gzip)
{
	if (gzip->input.length == 0 && gzip->stream.fault->kind == PROBLEM_NONE)
		gzip->input =
			(Text){gzip->buffer, gzip->packed->read(gzip->packed, gzip->buffer, HEAD_BYTES)};
	return gzip->input.length > 0;
}

static size_t
read_member(Gzip *gzip, char *buffer, size_t size)
{
	bool has_input = refill(gzip);
	InflateResult result = inflater_run(gzip->inflater, &gzip->input, buffer, &size);
	Problem *fault = gzip->stream.fault;

	if (result == INFLATE_END)
		gzip->place = AFTER_MEMBER;
	else if (result == INFLATE_CORRUPT || (size == 0 && !has_input))
	{
		problem_set(fault, PROBLEM_DAMAGED, DOWNLOAD_AGAIN,
					result == INFLATE_CORRUPT ? "the gzip data is corrupt or fails its checksum" :
												"the gzip data is truncated");
		gzip->place = AT_END;
	}
	if (!spend_allowance(gzip->allowance, size, fault))
		gzip->place = AT_END;
	return size;
}

static void
find_member(Gzip *gzip)
{
	if (!refill(gzip))
		gzip->place = AT_END;
	else if (gzip->input.bytes[0] == '\0')
	{
		gzip->place = IN_PADDING;
		gzip->input = text_from(gzip->input, 1);
	}
	else if (gzip->place == AFTER_MEMBER && gzip->input.bytes[0] == '\x1f')
	{
		inflater_restart(gzip->inflater);
		gzip->place = IN_MEMBER;
	}
	else
	{
		problem_set(gzip->stream.fault, PROBLEM_DAMAGED, DOWNLOAD_AGAIN,
					"trailing garbage follows the gzip data");
		gzip->place = AT_END;
	}
}

static size_t
read_gzip(Stream *stream, char *buffer, size_t size)
{
	Gzip *gzip = (Gzip *) stream;
	size_t done = 0;

	while (done < size && gzip->place != AT_END)
	{
		host_check_interrupts();
		if (gzip->place == IN_MEMBER)
			done += read_member(gzip, buffer + done, size - done);
		else
			find_member(gzip);
	}
	return stream_keep_fault(stream, done, size);
}

Gzip *
gzip_create(Arena *arena)
{
	Gzip *gzip = arena_alloc(arena, sizeof(Gzip));

	gzip->inflater = inflater_create(arena);
	return gzip;
}

Stream *
gzip_start(Gzip *gzip, Stream *packed, Text head, int64_t *allowance)
{
	gzip->stream = (Stream){read_gzip, packed->fault};
	gzip->packed = packed;
	gzip->allowance = allowance;
	gzip->place = IN_MEMBER;
	gzip->input = (Text){memcpy(gzip->buffer, head.bytes, head.length), head.length};
	inflater_restart(gzip->inflater);
	return &gzip->stream;
}
