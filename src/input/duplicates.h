/*
 * duplicates.h
 *		Finding files and members whose content is read under another name.
 */
#ifndef NCDC_DUPLICATES_H
#define NCDC_DUPLICATES_H

#include "input/unpacker.h"

typedef struct Duplicates
{
	Arena *arena;
	const Listing *listing;
	Members whole_months; /* of Citi Bike, found when a part first turns up */
	ByteBuffer twin;	  /* the path that the last look-up found */
} Duplicates;

/* Marks files on disk as FILE_DUPLICATE or FILE_CONFLICTING. */
extern void mark_duplicates(Arena *arena, Listing *listing);
extern void explain_conflict(Duplicates *duplicates, const ListedFile *file, Problem *problem);

/* For the unpacker's current member.  A copy of another size also sets the unpacker's fault. */
extern bool member_is_duplicate(Duplicates *duplicates, Unpacker *unpacker);

/*
 * Sums up what, outside its archive, decides whether a member is a duplicate.
 * What was stored about the archive holds only while this stays the same.
 */
extern uint64_t member_surroundings(Duplicates *duplicates, const char *archive,
									const char *member);

#endif
