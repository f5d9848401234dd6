/*
 * stream.c
 *		A file on disk as a stream, and what all streams share.
 *
 * A file is never mapped: a mapped file that shrinks would crash the whole cluster.
 */
#include "input/stream.h"

#include <errno.h>
#include <unistd.h>

#include "input/codec_gzip.h"

typedef struct LoggedRead
{
	int64_t offset;
	uint32_t length;
	uint32_t checksum;
} LoggedRead;

static size_t
read_file(Stream *stream, char *buffer, size_t size)
{
	FileStream *file = (FileStream *) stream;
	size_t done = 0;

	host_check_interrupts();
	while (done < size && file->offset < file->size)
	{
		size_t wanted = LESSER((int64_t) (size - done), file->size - file->offset);
		ssize_t got = pread(file->descriptor, buffer + done, wanted, file->offset);

		if (got > 0)
		{
			done += got;
			file->offset += got;
			file->bytes_read += got;
			continue;
		}
		if (got == 0)
			problem_set_changed(stream->fault);
		else if (errno == EINTR)
			continue;
		else
			problem_set_system(stream->fault, errno);
		break;
	}
	if (file->log != NULL && done > 0)
		*(LoggedRead *) buffer_extend(file->log, sizeof(LoggedRead)) =
			(LoggedRead){file->offset - (int64_t) done, done, crc32_of((Text){buffer, done})};
	return done;
}

FileStream
file_stream(int descriptor, int64_t size, ByteBuffer *log, Problem *fault)
{
	return (FileStream){
		.stream = {read_file, fault}, .descriptor = descriptor, .size = size, .log = log};
}

bool
file_reads_still_hold(const FileStream *file)
{
	const LoggedRead *reads = (const LoggedRead *) file->log->bytes;
	Problem fault = {0};
	FileStream again = file_stream(file->descriptor, file->size, NULL, &fault);
	ByteBuffer bytes = {arena_create(file->log->arena)};
	bool same = true;

	for (size_t i = 0; same && i < file->log->length / sizeof(LoggedRead); i++)
	{
		bytes.length = 0;
		again.offset = reads[i].offset;
		same = read_file(&again.stream, buffer_extend(&bytes, reads[i].length), reads[i].length) ==
				   reads[i].length &&
			   crc32_of(buffer_text(&bytes)) == reads[i].checksum;
	}
	arena_delete(bytes.arena);
	return same;
}

bool
file_line_goes_on(const FileStream *file)
{
	char edge[2];

	return file->size > 0 && pread(file->descriptor, edge, 2, file->size - 1) == 2 &&
		   !is_line_break(edge[0]) && !is_line_break(edge[1]);
}

size_t
stream_keep_fault(Stream *stream, size_t done, size_t wanted)
{
	if (done < wanted && stream->fault->kind != PROBLEM_NONE)
		stream->own_fault = *stream->fault;
	else if (done < wanted && stream->own_fault.kind != PROBLEM_NONE)
		*stream->fault = stream->own_fault;
	return done;
}

bool
spend_allowance(int64_t *allowance, size_t bytes, Problem *fault)
{
	*allowance -= (int64_t) bytes;
	if (*allowance < 0)
		problem_set(fault, PROBLEM_LIMIT, "If it is real data, unpack its outer layer.",
					"it expands past the limit of %d times its size", MAX_EXPANSION);
	return *allowance >= 0;
}

int64_t
stream_drain(Stream *stream, int64_t limit)
{
	char discarded[HEAD_BYTES];
	int64_t total = 0;
	size_t got;

	do
	{
		got = stream->read(stream, discarded, sizeof(discarded));
		total += (int64_t) got;
	} while (got == sizeof(discarded) && total < limit);
	return total;
}
