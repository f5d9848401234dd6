/*
 * siblings.c
 *		Which of a partition's files the other partitions of its table read too.
 */
#include "scan/siblings.h"

#include "catalog/partition.h"
#include "catalog/pg_inherits.h"

#include "input/glob.h"

static void
mark_covered(Listing *listing, char *pattern)
{
	size_t literal;

	for (size_t length = strlen(pattern); length > 0 && pattern[length - 1] == '/';)
		pattern[--length] = '\0';
	literal = glob_literal_length(pattern);
	for (ListedFile *file = listing->files + listing_first_from(listing, pattern, literal);
		 file < listing->files + listing->count &&
		 strncmp(listing_path(listing, file), pattern, literal) == 0;
		 file++)
		file->sibling_reads =
			file->sibling_reads || glob_covers(pattern, listing_path(listing, file));
}

/* Locking the siblings would undo the gain of pruning them, and only a warning is at stake. */
void
mark_files_of_siblings(const Table *table, Listing *listing)
{
	Arena *arena;
	MemoryContext caller;
	List *ancestors;
	ListCell *cell;

	if (table->bounds == NIL || (ancestors = get_partition_ancestors(table->id)) == NIL)
		return;
	arena = arena_create(current_arena());
	caller = MemoryContextSwitchTo((MemoryContext) arena);
	foreach(cell, find_all_inheritors(llast_oid(ancestors), NoLock, NULL))
	{
		List *options = lfirst_oid(cell) != table->id ? our_table_options(lfirst_oid(cell)) : NIL;
		Patterns patterns;

		CHECK_FOR_INTERRUPTS();
		if (options != NIL &&
			pg_strcasecmp(option_value(options, "format"), table->schema->format->name) == 0 &&
			glob_expand(arena, option_value(options, "path"), &patterns))
			for (int i = 0; i < patterns.count; i++)
				mark_covered(listing, patterns.items[i]);
	}
	MemoryContextSwitchTo(caller);
	arena_delete(arena);
}
