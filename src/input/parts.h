/*
 * parts.h
 *		Data that its publisher ships twice: as a whole, and in numbered parts.
 */
#ifndef NCDC_PARTS_H
#define NCDC_PARTS_H

#include "input/unpacker.h"

#define THE_WHOLE (-1)

/*
 * A format's way to tell these by name.  Returns the name that a whole shares with its parts,
 * as a slice of the path, and sets the part's number or THE_WHOLE.  NULL_TEXT for any other file.
 */
typedef Text (*PartRule)(const char *path, int *number);

/* All that goes by one shared name, anywhere under the listing's path. */
typedef struct PartFamily
{
	bool has_whole;
	bool may_hide_whole; /* in an inner archive of parts, which was not searched to its end */
	int found;			 /* wholes and parts */
	int first_part;
	uint64_t stamps; /* a digest of those of the files that hold its wholes and parts */
	bool is_settled; /* all of them are proof */
	bool was_counted;
} PartFamily;

/* Starts with its first three fields set, and all else zero. */
typedef struct PartFamilies
{
	Arena *arena;
	const Listing *listing;
	PartRule rule; /* may be NULL */
	Members by_name;
	Problem fault; /* that kept the search from being complete */
} PartFamilies;

/* NULL unless the path is a part's.  The first part makes it search all files and archives. */
extern PartFamily *family_of_part(PartFamilies *families, const char *path);

/*
 * For a part whose whole exists.  Sets the fault if that has fewer records than all parts
 * together.  Only the first part does the counting, so that workers do not repeat it.
 */
extern void require_full_whole(PartFamilies *families, const char *path, Problem *fault);

#endif
