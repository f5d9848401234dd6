/*
 * relay.c
 *		One process unpacks a large compressed file for the one that parses it.
 */
#include "input/relay.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

typedef struct Relayed
{
	Stream stream;
	Relay *relay;
	Stream *own;
	int64_t own_offset; /* falls behind once the helper is ahead */
	int64_t offset;
} Relayed;

static size_t
read_own(Relayed *self, char *buffer, size_t size)
{
	while (self->own_offset < self->offset)
	{
		size_t skipped = LESSER((int64_t) size, self->offset - self->own_offset);

		if (self->own->read(self->own, buffer, skipped) < skipped)
			return 0;
		self->own_offset += (int64_t) skipped;
	}
	size = self->own->read(self->own, buffer, size);
	self->own_offset += (int64_t) size;
	return size;
}

/* Returns 0 only at the end. */
static size_t
read_some(Relayed *self, char *buffer, size_t size)
{
	Relay *relay = self->relay;

	for (;; host_pause())
	{
		HelperState helper = LOAD(relay->helper); /* first, as it comes after the last bytes */
		int64_t ready = LOAD(relay->given) - self->offset;
		size_t at = self->offset % RELAY_BYTES;

		if (ready > 0)
		{
			size = LESSER(LESSER(size, (size_t) ready), RELAY_BYTES - at);
			memcpy(buffer, relay->ring + at, size);
			return size;
		}
		if (helper == HELPER_SAW_CHANGE)
			problem_set_changed(self->stream.fault);
		else if (self->own_offset == self->offset || helper == HELPER_GAVE_UP)
			return read_own(self, buffer, size);
		if (helper != HELPER_AT_WORK)
			return 0;
	}
}

static size_t
read_relayed(Stream *stream, char *buffer, size_t size)
{
	Relayed *self = (Relayed *) stream;
	size_t done = 0;

	host_check_interrupts();
	for (size_t got = 1; done < size && got > 0; done += got)
	{
		got = read_some(self, buffer + done, size - done);
		self->offset += (int64_t) got;
		STORE(self->relay->taken, self->offset);
	}
	return done;
}

Stream *
relay_receive(Arena *arena, Relay *relay, Stream *own, int64_t offset)
{
	Relayed *self = arena_alloc(arena, sizeof(Relayed));

	*self = (Relayed){{read_relayed, own->fault}, relay, own, offset, offset};
	STORE(relay->taken, offset);
	STORE(relay->is_wanted, true);
	return &self->stream;
}

void
relay_dismiss(Relay *relay)
{
	STORE(relay->is_wanted, false);
}

static HelperState
give_all(Relay *relay, Unpacker *unpacker)
{
	int64_t given = (int64_t) unpacker_decode(unpacker).length; /* the reader has the head */
	Stream *stream = unpacker->window.stream;
	bool at_end = unpacker->window.at_end || unpacker->fault.kind != PROBLEM_NONE;

	while (!at_end && LOAD(relay->is_wanted))
	{
		size_t at = given % RELAY_BYTES;
		size_t size = LESSER(BLOCK_BYTES, RELAY_BYTES - at);
		size_t got;

		if (given + (int64_t) size > LOAD(relay->taken) + RELAY_BYTES)
		{
			host_pause();
			continue;
		}
		got = stream->read(stream, relay->ring + at, size);
		at_end = got < size;
		given += (int64_t) got;
		STORE(relay->given, given);
		STORE(relay->packed_bytes, unpacker->file.bytes_read);
	}
	if (unpacker_file_changed(unpacker))
		return HELPER_SAW_CHANGE;
	return at_end && unpacker->fault.kind == PROBLEM_NONE ? HELPER_AT_END : HELPER_GAVE_UP;
}

void
relay_help(Relay *relay, Unpacker *unpacker, const Listing *listing)
{
	const ListedFile *file = &listing->files[relay->file];
	HelperState absent = HELPER_ABSENT;

	if (LOAD(relay->is_wanted) && unpacker_open(unpacker, listing, file) &&
		stamps_equal(&unpacker->stamp, &file->stamp) &&
		__atomic_compare_exchange_n(&relay->helper, &absent, HELPER_AT_WORK, false,
									__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		STORE(relay->helper, give_all(relay, unpacker));
	unpacker_close(unpacker);
}
