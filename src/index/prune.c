/*
 * prune.c
 *		Deciding from index entries which files and blocks a query need not read.
 */
#include "index/prune.h"

Triage *
triage_create(Arena *arena, const Schema *schema, const Listing *listing, const Filter *filter,
			  Tally *tally)
{
	Triage *triage = arena_zalloc(arena, sizeof(Triage));

	triage->schema = schema;
	triage->listing = listing;
	triage->filter = filter;
	triage->tally = tally;
	triage->work = work_builder(arena, listing);
	triage->duplicates = (Duplicates){arena, listing};
	triage->found_data = listing->count == 0;
	triage->file_arena = arena_create(arena);
	extents_init(&triage->extents, schema->format);
	extents_init(&triage->stretch, schema->format);
	memcpy(triage->by_column, triage->extents.by_column, sizeof(triage->by_column));
	return triage;
}

/* A measure of a stored key follows from the key and the group's row count. */
static bool
borrow(const Grouping *stored, Input input, Borrowed *borrowed)
{
	borrowed->measure = find_input(stored->measures, stored->measure_count, input);
	if (input.transform == PRESENCE)
		input.transform = AS_IS;
	borrowed->key = find_input(stored->keys, stored->key_count, input);
	return borrowed->key >= 0 || borrowed->measure >= 0;
}

void
triage_offer_groups(Triage *triage, Groups *groups, const Grouping *wanted, const Grouping *stored)
{
	Input file = plain_input(COLUMN_FILE);

	for (int i = 0; i < wanted->key_count; i++)
	{
		borrow(stored, wanted->keys[i], &triage->keys[i]);
		if (triage->keys[i].key < 0 && find_input(&wanted->keys[i], 1, file) < 0)
			return;
		triage->needs_file |= triage->keys[i].key < 0;
	}
	for (int i = 0; i < wanted->measure_count; i++)
		if (!borrow(stored, wanted->measures[i], &triage->measures[i]))
			return;
	for (int i = 0; i < stored->key_count; i++)
		triage->exact[stored->keys[i].column] = true;
	triage->groups = groups;
	triage->wanted = wanted;
	triage->stored = stored;
}

bool
entry_is_current(Triage *triage, int file, Entry entry, uint64_t signature)
{
	const ListedFile *listed = &triage->listing->files[file];
	const char *path = listing_path(triage->listing, listed);

	for (const Piece *piece = entry.pieces; piece < entry.pieces + entry.count; piece++)
	{
		uint64_t surroundings = 0;

		if (piece->signature != signature || !piece->is_proof ||
			!stamps_equal(&piece->stamp, &listed->stamp))
			return false;
		for (Text members = piece->members; members.length > 0;)
		{
			char member[MAX_NESTING * (MAX_PATH_BYTES + 1) + TEXT_PADDING];
			Text name = text_slice(take_text(&members), 0, sizeof(member) - TEXT_PADDING);

			if (name.bytes == NULL)
				return false;
			memset((char *) memcpy(member, name.bytes, name.length) + name.length, 0, 8);
			surroundings += member_surroundings(&triage->duplicates, path, member);
		}
		if (surroundings != piece->surroundings)
			return false;
	}
	return entry.count > 0 && listed->status == FILE_READABLE;
}

/* Messages must not depend on the plan, so a file that is not read still tells its story. */
static void
count_stored(Triage *triage, const char *path, Entry entry, Counter as)
{
	Tally *tally = triage->tally;

	for (const Piece *piece = entry.pieces; piece < entry.pieces + entry.count; piece++)
	{
		const int64_t *counts = piece->counts;

		tally->counts[as] += counts[FILES_READ];
		triage->found_data |= counts[DATA_TEXTS] + counts[BAD_FILES] > 0;
		for (int i = OTHER_FORMATS; i < STORED_COUNTERS; i++)
			tally->counts[i] += counts[i];
		if (counts[OTHER_FORMATS] > 0)
			tally_note(tally, FIRST_OTHER_FORMAT, "%s\"%s\"", piece->is_archive ? "in " : "", path);
		if (counts[DUPLICATES] > 0)
			tally_note(tally, FIRST_DUPLICATE, "in \"%s\"", path);
		if (counts[BROKEN_RECORDS] + counts[BAD_VALUES] + counts[BAD_FILES] > 0)
			tally_note(tally, FIRST_PROBLEM, "file \"%s\"", path);
	}
}

static bool
has_rows(Entry entry)
{
	for (int i = 0; i < entry.count; i++)
		if (entry.pieces[i].counts[ROWS_READ] > 0)
			return true;
	return false;
}

static void
add_blocks(Triage *triage, int file, Entry entry)
{
	int64_t size = triage->listing->files[file].stamp.size;
	int64_t blocks = block_count(size);
	int64_t width = stretch_blocks(size);
	uint8_t *marks = work_add(&triage->work, file);

	for (int i = 0; i < entry.count; i++)
		if (!entry.pieces[i].can_skip_blocks)
			return;
	if (marks == NULL || triage->filter == NULL || entry.count == 0)
		return;

	memset(marks, BLOCK_SIMPLE | BLOCK_SKIPPED, blocks);
	for (int i = 0; i < entry.count; i++)
		for (Text stretches = entry.pieces[i].stretches; stretches.length > 0;)
		{
			int64_t first = take_number(&stretches) * width;

			extents_clear(&triage->stretch);
			extents_add_written(&triage->stretch, &stretches);
			if (first >= 0 && first < blocks &&
				(filter_judge(triage->filter, triage->stretch.by_column) & MAY_MATCH) != 0)
				memset(marks + first, BLOCK_SIMPLE, LESSER(width, blocks - first));
		}
	for (int64_t block = 0; block < blocks; block++)
		if ((marks[block] & BLOCK_SKIPPED) != 0)
		{
			triage->work.volume.bytes -= (double) LESSER(BLOCK_BYTES, size - block * BLOCK_BYTES);
			triage->tally->counts[BLOCKS_SKIPPED]++;
		}
}

static void
load_extents(Triage *triage, const char *path, Entry entry)
{
	const Grouping *stored = triage->stored;

	extents_clear(&triage->extents);
	for (int i = 0; triage->filter != NULL && i < entry.count; i++)
		extents_add_written(&triage->extents,
							&(Text){entry.pieces[i].extents.bytes, entry.pieces[i].extents.length});
	for (int i = 0; stored != NULL && i < stored->key_count; i++)
		triage->by_column[stored->keys[i].column] =
			triage->extents.by_column[stored->keys[i].column];

	triage->by_column[COLUMN_FILE] = NULL;
	if (!entry.pieces[0].is_archive &&
		(triage->needs_file ||
		 (triage->filter != NULL && filter_uses(triage->filter, COLUMN_FILE))))
	{
		arena_reset(triage->file_arena);
		triage->file_extent = extent_of(0, host_file_name(triage->file_arena, path), false);
		triage->by_column[COLUMN_FILE] = &triage->file_extent;
	}
}

bool
triage_file(Triage *triage, int file, Entry entry)
{
	const char *path = listing_path(triage->listing, &triage->listing->files[file]);
	const Filter *filter = triage->filter;

	if (entry.count == 0)
	{
		work_add(&triage->work, file);
		return false;
	}
	load_extents(triage, path, entry);
	if (filter != NULL && (filter_judge(filter, triage->by_column) & MAY_MATCH) == 0)
	{
		count_stored(triage, path, entry, FILES_SKIPPED);
		return false;
	}
	if (triage->groups == NULL || (triage->needs_file && entry.pieces[0].is_archive) ||
		(filter != NULL && !filter_is_settled(filter, triage->by_column, triage->exact)))
	{
		add_blocks(triage, file, has_rows(entry) ? entry : (Entry){0});
		return false;
	}
	count_stored(triage, path, entry, FILES_FROM_SUMMARY);
	for (int i = 0; i < entry.count; i++)
		triage_segment(triage, entry.pieces[i].groups);
	return true;
}

static bool
key_is_null(const Triage *triage, const FineGroup *group, int key)
{
	return input_is_text(triage->schema, &triage->stored->keys[key]) ?
			   group->keys[key].text.bytes == NULL :
			   group->keys[key].value == NULL_VALUE;
}

static bool
group_matches(Triage *triage, const FineGroup *group)
{
	char day[DAY_TEXT_LENGTH];

	for (int i = 0; i < triage->stored->key_count; i++)
	{
		int column = triage->stored->keys[i].column;
		bool is_null = key_is_null(triage, group, i);
		Key key = group->keys[i];

		if (!is_null && triage->schema->columns[column]->type == TYPE_CIVIL_DAY)
			key.text = write_civil_day(day, key.value);
		triage->key_extents[i] = extent_of(key.value, key.text, is_null);
		triage->by_column[column] = &triage->key_extents[i];
	}
	return filter_judge(triage->filter, triage->by_column) == MAY_MATCH;
}

static Stats
stats_of_key(const Triage *triage, const FineGroup *group, int key)
{
	int64_t value = group->keys[key].value;

	if (key_is_null(triage, group, key))
		return NO_STATS;
	return (Stats){group->rows, (int64_t) ((uint64_t) value * group->rows), value, value};
}

/* The segment must be padded. */
void
triage_segment(Triage *triage, Text segment)
{
	const Grouping *wanted = triage->wanted;
	FineGroup stored;
	FineGroup group;

	while (group_read(triage->schema, triage->stored, &segment, &stored))
	{
		if (triage->filter != NULL && !group_matches(triage, &stored))
			continue;
		group.rows = stored.rows;
		for (int i = 0; i < wanted->key_count; i++)
			group.keys[i] = triage->keys[i].key >= 0 ? stored.keys[triage->keys[i].key] :
													   (Key){.text = triage->file_extent.low_text};
		for (int i = 0; i < wanted->measure_count; i++)
			group.stats[i] = triage->measures[i].measure >= 0 ?
								 stored.stats[triage->measures[i].measure] :
								 stats_of_key(triage, &stored, triage->measures[i].key);
		groups_add_group(triage->groups, &group);
	}
}

Work *
triage_finish(Triage *triage)
{
	return work_finish(&triage->work, triage->found_data);
}
