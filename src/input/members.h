/*
 * members.h
 *		A set of names, each with a value of one size.
 */
#ifndef NCDC_MEMBERS_H
#define NCDC_MEMBERS_H

#include "base/hash_slots.h"

typedef struct Named
{
	Text name; /* terminated */
	void *value;
} Named;

/* Starts with the arena, and all else zero. */
typedef struct Members
{
	Arena *arena;
	ByteBuffer entries; /* of Named, in the order of adding */
	HashSlots table;
} Members;

/* The name's value, which starts as zeros and never moves.  Names must be padded. */
extern void *members_add(Members *members, Text name, size_t value_size);

/* NULL if the name has not been added. */
extern void *members_find(const Members *members, Text name);

static inline size_t
members_count(const Members *members)
{
	return members->entries.length / sizeof(Named);
}

static inline Named
members_at(const Members *members, size_t index)
{
	NCDC_ASSERT(index < members_count(members));
	return ((const Named *) members->entries.bytes)[index];
}

#endif
