/*
 * relay.h
 *		One process unpacks a large compressed file for the one that parses it.
 *
 * Such a file can only be unpacked from its start.  So a helper starts there, overtakes the
 * reader, which also has to parse, and from then on passes it the bytes.  The reader sees the
 * same stream either way.  A helper that meets a fault gives up, and the reader finds it itself.
 */
#ifndef NCDC_RELAY_H
#define NCDC_RELAY_H

#include "input/unpacker.h"

/* Enough for several of the pauses in which each side waits for the other. */
#define RELAY_BYTES (16 * BLOCK_BYTES)

typedef enum HelperState
{
	HELPER_ABSENT,
	HELPER_AT_WORK,
	HELPER_AT_END,
	HELPER_GAVE_UP,
	HELPER_SAW_CHANGE
} HelperState;

/* In shared memory.  The ring holds the bytes from "taken" to "given", if there are any. */
typedef struct Relay
{
	int file;		/* its place in the listing */
	bool is_wanted; /* the reader has the file open, as it was listed */
	HelperState helper;
	int64_t taken;
	int64_t given;
	int64_t packed_bytes; /* that the helper has read */
	char ring[RELAY_BYTES];
} Relay;

static inline void
relay_init(Relay *relay, int file)
{
	memset(relay, 0, offsetof(Relay, ring));
	relay->file = file;
}

/* For the reader: a stream in the arena that goes on where its own stands, at that offset. */
extern Stream *relay_receive(Arena *arena, Relay *relay, Stream *own, int64_t offset);

/* The reader must call this when it is done with the file, unless it fails. */
extern void relay_dismiss(Relay *relay);

/*
 * Helps until the reader is done, unless there is no reader or a helper already.
 * The reader must not depend on this process meanwhile.  The unpacker is left closed.
 */
extern void relay_help(Relay *relay, Unpacker *unpacker, const Listing *listing);

#endif
