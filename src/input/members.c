/*
 * members.c
 *		A set of names, each with a size.
 */
#include "input/members.h"

/* A node of a tree in which the bits of a name's hash choose the way down. */
typedef struct Named
{
	struct Named *children[2];
	Text name;
	int64_t size;
} Named;

static Named **
find_place(Members *members, Text name)
{
	Named **place = &members->root;
	uint64_t hash = 0;

	for (size_t at = 0; at < name.length; at++)
		hash = (hash + (unsigned char) name.bytes[at]) * GOLDEN_RATIO;
	for (; *place != NULL && !text_equal((*place)->name, name); hash <<= 1)
		place = &(*place)->children[hash >> 63];
	return place;
}

bool
members_add(Members *members, Text name, int64_t size)
{
	Named **place = find_place(members, name);

	if (*place != NULL)
		return false;
	*place = arena_alloc(members->arena, sizeof(Named));
	**place = (Named){.name = {arena_text(members->arena, name), name.length}, .size = size};
	return true;
}

int64_t
members_find(Members *members, Text name)
{
	const Named *found = *find_place(members, name);

	return found != NULL ? found->size : ABSENT;
}
