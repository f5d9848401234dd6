/*
 * opener.h
 *		Opening the files of a listing, so that no link can lead out of its tree.
 *
 * A name that was checked may lead elsewhere a moment later.  So each folder below the root
 * is opened from its parent, and no step follows a link.
 */
#ifndef NCDC_OPENER_H
#define NCDC_OPENER_H

#include "input/listing.h"

/* Keeps the latest folder open, since the next file mostly lies there too. */
typedef struct Opener
{
	Arena *arena;
	const char *folder; /* relative to the root; NULL while none is open */
	int descriptor;
} Opener;

/* For one listing.  Its descriptor goes with the arena, or with opener_rest. */
extern Opener opener_create(Arena *arena);
extern void opener_rest(Opener *opener);

/* Opens for reading, until the arena is reset.  -1 with errno, which is ENOENT if it has moved. */
extern int opener_open(Opener *opener, Arena *arena, const Listing *listing,
					   const ListedFile *file);

/* The same look-up, without opening the file.  False with errno. */
extern bool opener_stat(Opener *opener, const Listing *listing, const ListedFile *file,
						struct stat *found);

#endif
