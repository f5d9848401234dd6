/*
 * members.h
 *		A set of names, each with a size.
 */
#ifndef NCDC_MEMBERS_H
#define NCDC_MEMBERS_H

#include "base/buffer.h"

#define ABSENT (-2) /* in place of a size; -1 is an unknown one */

typedef struct Members
{
	Arena *arena;
	struct Named *root;
} Members;

/* Returns false, and changes nothing, if the name is there already. */
extern bool members_add(Members *members, Text name, int64_t size);
extern int64_t members_find(Members *members, Text name);

#endif
