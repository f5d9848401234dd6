/*
 * path_filter.c
 *		What a filter's conditions on the column "file" say about a path.
 */
#include "source/path_filter.h"

Wanted
filter_judge_path(const Filter *filter, Arena *arena, const char *path)
{
	const ZoneMap *zone_maps[MAX_COLUMNS];
	Arena *scratch;
	ZoneMap zone_map;
	Text name;
	Wanted wanted = WANTED;

	if (filter == NULL || !filter_uses(filter, COLUMN_FILE))
		return WANTED;
	memset(zone_maps, 0, sizeof(zone_maps));
	zone_maps[COLUMN_FILE] = &zone_map;
	scratch = arena_create(arena);
	name = host_file_name(scratch, path);
	zone_map = zone_map_of(0, name, false);
	if ((filter_judge(filter, zone_maps) & MAY_MATCH) == 0)
	{
		/* A member's name sorts between the archive's with "/" and with the next byte. */
		char *low = arena_text(scratch, name);
		char *high = arena_text(scratch, name);

		low[name.length] = high[name.length] = '/';
		high[name.length + 1] = '\xff';
		high[name.length + 2] = '\xff';
		zone_map.low_text = (Text){low, name.length + 1};
		zone_map.high_text = (Text){high, name.length + 3};
		wanted = (filter_judge(filter, zone_maps) & MAY_MATCH) != 0 ? WANTED_IF_ARCHIVE : UNWANTED;
	}
	arena_delete(scratch);
	return wanted;
}
