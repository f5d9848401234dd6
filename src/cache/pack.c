/*
 * pack.c
 *		Checking a pack's description, and reading its file.
 */
#include "cache/pack.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "input/codec_gzip.h"

/* A pack ends after the batch that passes its limit, and a batch's text is one block's. */
#define LARGEST_DICTIONARY (4 * PACK_DICTIONARY_BYTES)

int
number_slots(ColumnSet columns, int *slots)
{
	int count = 0;

	for (int column = 0; column < MAX_COLUMNS; column++)
		slots[column] = column_set_has(columns, column) ? count++ : -1;
	return count;
}

PackRows
pack_rows(const Pack *pack)
{
	PackRows rows = {0};

	EACH_SEGMENT(segment, pack)
		*(segment->file != NO_FILE ? &rows.live : &rows.masked) += segment->rows;
	return rows;
}

static bool
group_is_sound(const Pack *pack, const RowGroup *group)
{
	int64_t rows = 0;

	if (group->first_segment < 0 || group->segment_count < 1 ||
		(int64_t) group->first_segment + group->segment_count > pack->segment_count)
		return false;
	EACH_SEGMENT_OF_GROUP(segment, pack, group)
		rows += segment->rows;
	return rows == group->rows && rows <= GROUP_ROWS;
}

static bool
column_is_sound(const Pack *pack, int slot, const Column *column)
{
	const PackDictionary *dictionary = &pack->dictionaries[slot];

	if (column == NULL || dictionary->region.size > LARGEST_DICTIONARY ||
		dictionary->count > dictionary->region.size)
		return false;
	for (int group = 0; group < pack->group_count; group++)
	{
		const ColumnChunk *chunk = &pack_chunks(pack, group)[slot];

		if (!chunk_is_sound(chunk, pack->groups[group].rows) ||
			(chunk->kind == CHUNK_DICTIONARY ? chunk->codes > dictionary->count :
											   column_is_text(column)))
			return false;
	}
	return true;
}

bool
pack_is_sound(const Pack *pack, size_t room, const Schema *schema, ColumnSet columns,
			  int file_count)
{
	size_t fixed;

	if (room < sizeof(Pack) || pack->size > room || pack->size % 8 != 0 ||
		pack->slot_count != column_set_count(columns) || pack->group_count < 1 ||
		pack->group_count > PACK_GROUPS)
		return false;
	fixed = sizeof(Pack) +
			pack->slot_count * (sizeof(PackDictionary) + pack->group_count * sizeof(ColumnChunk));
	if (fixed > pack->size ||
		(uint64_t) pack->segment_count > (pack->size - fixed) / sizeof(RowSegment))
		return false;
	EACH_SEGMENT(segment, pack)
		if (segment->file < NO_FILE || segment->file >= file_count || segment->rows < 1)
			return false;
	for (int group = 0; group < pack->group_count; group++)
		if (!group_is_sound(pack, &pack->groups[group]))
			return false;
	for (int column = 0, slot = 0; column < MAX_COLUMNS; column++)
		if (column_set_has(columns, column) &&
			!column_is_sound(pack, slot++, schema->columns[column]))
			return false;
	return true;
}

static Text
text_bound(const Pack *pack, int64_t offset)
{
	const char *start = (const char *) (pack_segments(pack) + pack->segment_count);
	Text rest = text_from((Text){start, (const char *) pack + pack->size - start}, offset);

	return rest.length > 0 ? take_text(&rest) : NULL_TEXT;
}

ZoneMap
chunk_zone_map(const Pack *pack, const ColumnChunk *chunk, bool is_text)
{
	ZoneMap zone_map = {.has_null = chunk->has_null,
						.has_value = chunk->has_value,
						.low = chunk->low,
						.high = chunk->high};

	if (is_text && chunk->has_value)
	{
		zone_map.low_text = text_bound(pack, chunk->low);
		zone_map.high_text = text_bound(pack, chunk->high);
		zone_map.unknown = zone_map.low_text.bytes == NULL || zone_map.high_text.bytes == NULL;
	}
	return zone_map;
}

const char *
pack_path(const char *folder, uint64_t id, char *path)
{
	(void) snprintf(path, PATH_MAX, "%s/%016" PRIx64 PACK_SUFFIX, folder, id);
	return path;
}

bool
pack_is_intact(const char *folder, const Pack *pack)
{
	char path[PATH_MAX];
	struct stat status;
	Stamp stamp;

	if (stat(pack_path(folder, pack->id, path), &status) != 0)
		return false;
	stamp = stamp_of(&status);
	return stamps_equal(&stamp, &pack->stamp);
}

bool
read_region(int descriptor, PackRegion region, void *bytes)
{
	for (size_t done = 0; done < region.size;)
	{
		ssize_t got = pread(descriptor, (char *) bytes + done, region.size - done,
							(off_t) (region.offset + done));

		if (got == 0 || (got < 0 && errno != EINTR))
			return false;
		done += GREATER(got, 0);
	}
	return crc32_of((Text){bytes, region.size}) == region.checksum;
}

bool
write_fully(int descriptor, Text bytes)
{
	while (bytes.length > 0)
	{
		ssize_t written = write(descriptor, bytes.bytes, bytes.length);

		if (written < 0 && errno != EINTR)
			return false;
		bytes = text_from(bytes, GREATER(written, 0));
	}
	return true;
}

void
descriptor_close(void *descriptor)
{
	if (*(int *) descriptor >= 0)
		close(*(int *) descriptor);
	*(int *) descriptor = -1;
}

int *
descriptor_create(Arena *arena)
{
	int *descriptor = arena_alloc(arena, sizeof(int));

	*descriptor = -1;
	arena_on_reset(arena, descriptor_close, descriptor);
	return descriptor;
}
