/*
 * members.c
 *		A set of names, each with a value of one size.
 */
#include "input/members.h"

static uint64_t
hash_of_entry(const void *members, size_t entry)
{
	return text_hash(members_at(members, entry).name);
}

/* The name's slot, or the free one where it would go. */
static uint32_t *
find_slot(const Members *members, Text name)
{
	HashSlots table = members->table;
	uint64_t hash = text_hash(name);
	uint32_t slot = first_slot(table, hash);

	while (table.slots[slot] != 0 &&
		   !text_equal(members_at(members, table.slots[slot] - 1).name, name))
		slot = next_slot(table, slot, hash);
	return &table.slots[slot];
}

void *
members_add(Members *members, Text name, size_t value_size)
{
	uint32_t *slot;

	members->entries.arena = members->arena;
	reserve_slots(members->arena, &members->table, members_count(members), 1, hash_of_entry,
				  members);
	slot = find_slot(members, name);
	if (*slot == 0)
	{
		Named added = {{arena_text(members->arena, name), name.length},
					   arena_zalloc(members->arena, value_size)};

		buffer_append(&members->entries, &added, sizeof(added));
		*slot = members_count(members);
	}
	return members_at(members, *slot - 1).value;
}

void *
members_find(const Members *members, Text name)
{
	uint32_t entry = members_count(members) > 0 ? *find_slot(members, name) : 0;

	return entry > 0 ? members_at(members, entry - 1).value : NULL;
}
