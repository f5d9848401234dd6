/*
 * table_cache.c
 *		A table's cache as the catalog has it: its columns, and its manifest for a query.
 */
#include "catalog/table_cache.h"

#include "storage/fd.h"
#include "utils/lsyscache.h"

#include "catalog/disk.h"
#include "source/weather_view.h"

static bool
is_bulky(const Column *column)
{
	return column->id == COLUMN_REMARKS || column->type == TYPE_JSON || column->mostly_distinct;
}

ManifestHead
describe_cache(const Table *table, List *names)
{
	static const int calendar[] = {COLUMN_DATE, COLUMN_YEAR, COLUMN_MONTH};
	ManifestHead head = {.signature = reading_signature(table)};
	const Schema *schema = table->schema;
	ColumnSet of_views = weather_inputs(current_arena(), schema);
	ListCell *cell;

	for (int i = 0; names == NIL && i < table->attribute_count; i++)
		if (table->attributes[i].column != NULL && !is_bulky(table->attributes[i].column))
			column_set_add(&head.offered, table->attributes[i].column->id);
	foreach(cell, names)
	{
		AttrNumber number = get_attnum(table->id, lfirst(cell));

		if (number > 0)
			column_set_add(&head.offered, table->attributes[number - 1].column->id);
	}

	/* Nobody can name the hidden columns that the views read. */
	for (int id = 0; id < MAX_COLUMNS && column_set_has(head.offered, COLUMN_STATION); id++)
		if (column_set_has(of_views, id) && (names == NIL || schema->columns[id]->comment == NULL))
			column_set_add(&head.offered, id);

	/* The engine groups by year and month in place of a time that is cut off there. */
	head.stored = head.offered;
	for (int i = 0; i < COUNT_OF(calendar); i++)
		if (schema->columns[calendar[i]] != NULL)
			column_set_add(&head.stored, calendar[i]);
	return head;
}

static void
release_descriptor(void *unused)
{
	ReleaseExternalFD();
}

static bool
uses_cache(const Table *table)
{
	Schedule schedule;

	return cache_enabled && load_schedule(table->id, &schedule) && schedule.is_cached;
}

bool
load_cache_head(const Table *table, ManifestHead *head)
{
	return uses_cache(table) && manifest_read_head(disk_folder(table->id, DISK_CACHE), head) &&
		   head->signature == reading_signature(table);
}

Manifest *
open_cache(Arena *arena, const Table *table, ColumnSet columns)
{
	Manifest *manifest;

	if (!uses_cache(table))
		return NULL;
	manifest = manifest_open(arena, arena_text(arena, text_of(disk_folder(table->id, DISK_CACHE))),
							 table->schema, reading_signature(table), columns);
	if (manifest == NULL)
		return NULL;
	manifest_check_packs(manifest);

	/* A query over very many partitions cannot keep a file open for each. */
	if (AcquireExternalFD())
		arena_on_reset(arena, release_descriptor, NULL);
	else
		descriptor_close(manifest->lock);
	return manifest;
}

bool
reserve_for_cache(int64_t bytes, int64_t spare_bytes)
{
	bool fits = disk_reserve(bytes + spare_bytes);

	if (fits)
		disk_release(spare_bytes);
	return fits;
}
