/*
 * duplicates.h
 *		Finding files and members whose content is read under another name.
 *
 * Names say what may be a copy (originals.h, parts.h), and only the content says what is.
 */
#ifndef NCDC_DUPLICATES_H
#define NCDC_DUPLICATES_H

#include "input/parts.h"

typedef struct Duplicates
{
	PartFamilies families;
	bool stores_verdicts;	/* under the files' stamps */
	bool is_unproven;		/* set when a verdict rests on a stamp that is no proof */
	Unpacker *unpacker;		/* for the originals, made when first needed */
	struct Digest *digests; /* of the listing's files, likewise */
	ByteBuffer original;	/* the path that a conflict names */
} Duplicates;

/* The rule may be NULL. */
static inline Duplicates
duplicates_create(Arena *arena, const Listing *listing, PartRule rule)
{
	return (Duplicates){{arena, listing, rule}, .original.arena = arena};
}

/* Marks links to listed files as FILE_DUPLICATE, and sets "originals" in the others' stamps. */
extern void mark_duplicates(Arena *arena, Listing *listing, PartRule rule);

/* The path of the likeliest original of a file, or NULL if it has only a whole, or none. */
extern const char *first_original(Duplicates *duplicates, const ListedFile *file);

/*
 * Whether the unpacker's current member, or the file that it has just opened, must not be read.
 * If so, it may have been used up, and the unpacker's fault is set unless it is a true copy.
 */
extern bool is_duplicate(Duplicates *duplicates, Unpacker *unpacker);

/*
 * Sums up what, outside its archive, decides whether a member is a duplicate.
 * What was stored about the archive holds only while this stays the same.
 */
extern uint64_t member_surroundings(Duplicates *duplicates, const char *archive,
									const char *member);

#endif
