/*
 * unpacker.h
 *		The texts inside one file on disk, through any layers of gzip, tar and zip.
 */
#ifndef NCDC_UNPACKER_H
#define NCDC_UNPACKER_H

#include "input/listing.h"
#include "input/members.h"
#include "input/window.h"

typedef enum ItemKind
{
	ITEM_END,
	ITEM_TEXT,	  /* its head is in the window */
	ITEM_MEMBER,  /* its name and size are known; unpacker_enter opens it */
	ITEM_ARCHIVE, /* its members come next */
	ITEM_FAULT
} ItemKind;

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

typedef struct Unpacker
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
	struct Unpacker *ahead[MAX_NESTING + 1]; /* see unpacker_look_ahead */

	/* The current item. */
	const char *path;
	Member member;
	ByteBuffer member_path;
	Problem fault;
} Unpacker;

extern Unpacker *unpacker_create(Arena *arena);

/* After this the file is the current member, unless it returns false and sets the fault. */
extern bool unpacker_open(Unpacker *unpacker, const Listing *listing, const ListedFile *file);

/* Opens the current member: ITEM_TEXT, ITEM_ARCHIVE, ITEM_FAULT, or ITEM_END if it is empty. */
extern ItemKind unpacker_enter(Unpacker *unpacker);

/* Moves on: ITEM_MEMBER, ITEM_FAULT or ITEM_END. */
extern ItemKind unpacker_next(Unpacker *unpacker);
extern void unpacker_leave_archive(Unpacker *unpacker);
extern void unpacker_close(Unpacker *unpacker);

/* Sets the fault if the file has been written to since it was opened. */
extern bool unpacker_file_changed(Unpacker *unpacker);

/* A second unpacker at the start of the first one's current text.  NULL if that fails. */
extern Unpacker *unpacker_reopen(const Unpacker *unpacker, Arena *arena);

/*
 * Likewise for the archive or text at that depth, once for each.  The second unpacker goes
 * on from the last one, so all at one depth together cost one more pass.
 */
extern Unpacker *unpacker_look_ahead(Unpacker *unpacker, int depth);

#endif
