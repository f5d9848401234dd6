/*
 * stream.c
 *		A file on disk as a stream, and what all streams share.
 *
 * A file is never mapped: a mapped file that shrinks would crash the whole cluster.
 */
#include "input/stream.h"

#include <errno.h>
#include <unistd.h>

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
	return done;
}

FileStream
file_stream(int descriptor, int64_t size, Problem *fault)
{
	return (FileStream){.stream = {read_file, fault}, .descriptor = descriptor, .size = size};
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
