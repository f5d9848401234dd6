/*
 * unpacker.h
 *		The texts inside one file on disk, through any layers of gzip, tar and zip.
 */
#ifndef NCDC_UNPACKER_H
#define NCDC_UNPACKER_H

#include "input/listing.h"
#include "input/members.h"
#include "input/window.h"

typedef enum Encounter
{
	MET_END,
	MET_TEXT,	 /* its head is in the window */
	MET_MEMBER,	 /* its name and size are known; walker_enter opens it */
	MET_ARCHIVE, /* its members come next */
	MET_FAULT
} Encounter;

/* An archive that is open. */
typedef struct Level
{
	Arena *arena;
	Archive *archive;
	const char *path;
	int64_t ordinal; /* of the current member */
	int layers;		 /* of packing around its members */
	Members so_far;
	Members all; /* listed on demand, by duplicates.c */
} Level;

typedef struct Walker
{
	Arena *arena;
	Arena *file_arena;
	Window window;
	Gzip *gzips[MAX_NESTING];

	bool is_open;
	const char *file_path;
	Stamp stamp; /* at the time of opening */
	FileStream file;
	int64_t allowance;
	Level levels[MAX_NESTING];
	int depth;
	struct Walker *ahead[MAX_NESTING + 1]; /* see walker_look_ahead */

	/* The current item. */
	const char *path;
	Member member;
	ByteBuffer member_path;
	Problem fault;
} Walker;

extern Walker *walker_create(Arena *arena);

/* After this the file is the current member, unless it returns false and sets the fault. */
extern bool walker_open(Walker *walker, const Listing *listing, const ListedFile *file);

/* Opens the current member: MET_TEXT, MET_ARCHIVE, MET_FAULT, or MET_END if it is empty. */
extern Encounter walker_enter(Walker *walker);

/* Moves on: MET_MEMBER, MET_FAULT or MET_END. */
extern Encounter walker_next(Walker *walker);
extern void walker_leave_archive(Walker *walker);
extern void walker_close(Walker *walker);

/* Sets the fault if the file has been written to since it was opened. */
extern bool walker_file_changed(Walker *walker);

/* A second walker at the start of the first one's current text.  NULL if that fails. */
extern Walker *walker_reopen(const Walker *walker, Arena *arena);

/*
 * Likewise for the archive or text at that depth, once for each.  The second walker goes
 * on from the last one, so all at one depth together cost one more pass.
 */
extern Walker *walker_look_ahead(Walker *walker, int depth);

#endif
