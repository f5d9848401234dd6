/*
 * duplicates.c
 *		Finding files and members whose content is read under another name.
 *
 * The unpacked copy always wins, so the choice does not depend on the order of
 * reading, nor on which worker makes it.
 */
#include "input/duplicates.h"

#include <unistd.h>

#include "input/names.h"

#define GZIP_SUFFIX ".gz"
#define GZIP_SUFFIX_LENGTH 3

/* Uses up the current member if the archive does not state its size.  -1 if that fails. */
static int64_t
member_size(Unpacker *unpacker)
{
	int64_t size = unpacker->member.size >= 0 ? unpacker->member.size :
												stream_drain(unpacker->member.stream, INT64_MAX);

	return unpacker->fault.kind == PROBLEM_NONE ? size : -1;
}

/* A whole month goes by the name that it shares with its parts, which no path has. */
static bool
add_whole_month(Members *members, const char *path, int64_t size)
{
	bool is_part;
	Text month = citibike_month(path, &is_part);

	return month.bytes != NULL && !is_part && size != 0 && members_add(members, month, size);
}

static Members *
level_members(Unpacker *unpacker, int depth)
{
	Members *all = &unpacker->levels[depth].all;
	Unpacker *ahead;

	if (all->arena != NULL)
		return all;
	all->arena = unpacker->levels[depth].arena;
	ahead = unpacker_look_ahead(unpacker, depth);
	while (ahead != NULL && unpacker_next(ahead) == ITEM_MEMBER && ahead->depth > depth)
		if (!path_is_hidden(ahead->member.name))
		{
			int64_t size = member_size(ahead);

			members_add(all, text_of(ahead->path), size);
			add_whole_month(all, ahead->path, size);
		}
	return all;
}

static bool
may_be_archive(const char *path)
{
	return !name_ends_with(path, ".csv") &&
		   (!name_ends_with(path, GZIP_SUFFIX) || name_ends_with(path, ".tar.gz"));
}

/*
 * Searches the archive that the unpacker has entered, and those inside it.  Citi Bike's years
 * hold a zip of parts for each month.  To list those would be to unpack them, even for a query
 * that the index answers, so each is left at its first part.
 */
static void
add_whole_months(Members *months, Unpacker *unpacker)
{
	ItemKind item;

	while ((item = unpacker_next(unpacker)) != ITEM_END)
	{
		bool is_part;
		Text month;

		if (item != ITEM_MEMBER || path_is_hidden(unpacker->member.name))
			continue;
		if ((month = citibike_month(unpacker->path, &is_part)).bytes == NULL)
		{
			if (may_be_archive(unpacker->path))
				unpacker_enter(unpacker);
		}
		else if (!is_part)
			add_whole_month(months, unpacker->path, member_size(unpacker));
		else if (unpacker->depth > 1 &&
				 strncmp(path_base(unpacker->levels[unpacker->depth - 1].path), month.bytes,
						 month.length) == 0)
			unpacker_leave_archive(unpacker);
	}
}

static Members *
whole_months(Duplicates *duplicates)
{
	const Listing *listing = duplicates->listing;
	Members *months = &duplicates->whole_months;
	Arena *scratch;
	Unpacker *unpacker;

	if (months->arena != NULL)
		return months;
	months->arena = duplicates->arena;
	scratch = arena_create(duplicates->arena);
	unpacker = unpacker_create(scratch);
	for (const ListedFile *file = listing->files; file < listing->files + listing->count; file++)
	{
		const char *path = listing_path(listing, file);

		if (file->status == FILE_READABLE && !add_whole_month(months, path, file->stamp.size) &&
			!name_ends_with(path, ".csv") && unpacker_open(unpacker, listing, file) &&
			unpacker_enter(unpacker) == ITEM_ARCHIVE)
			add_whole_months(months, unpacker);
	}
	arena_delete(scratch);
	return months;
}

/* The unpacker, which may be NULL, adds the members of its innermost archive to the search. */
static bool
is_part_of_whole_month(Duplicates *duplicates, const char *path, Unpacker *unpacker)
{
	bool is_part;
	Text month = citibike_month(path, &is_part);

	if (month.bytes == NULL || !is_part)
		return false;
	return members_find(whole_months(duplicates), month) != ABSENT ||
		   (unpacker != NULL && unpacker->depth > 1 &&
			members_find(level_members(unpacker, unpacker->depth - 1), month) != ABSENT);
}

static const char *
set_twin(Duplicates *duplicates, Text folder, Text name)
{
	ByteBuffer *twin = &duplicates->twin;

	twin->arena = duplicates->arena;
	twin->length = 0;
	buffer_append(twin, folder.bytes, folder.length);
	buffer_append(twin, "/", name.length > 0);
	buffer_append(twin, name.bytes, name.length);
	buffer_append(twin, "", 1);
	return twin->bytes;
}

static Text
without_gzip_suffix(const char *path)
{
	return (Text){path, strlen(path) - GZIP_SUFFIX_LENGTH};
}

static int64_t
size_on_disk(const Listing *listing, const char *path)
{
	const ListedFile *file = listing_find(listing, path);

	return file != NULL && file->status != FILE_HIDDEN && file->status <= FILE_CONFLICTING ?
			   file->stamp.size :
			   ABSENT;
}

/*
 * Looks where unpacking would put the member: beside the archive, or in a folder
 * named after it.  That is on disk, or among the members of an outer archive.
 */
static int64_t
find_unpacked(Duplicates *duplicates, const char *archive, const char *member, Members *outer,
			  bool *inflated)
{
	const char *base = path_base(archive);
	const char *extension =
		name_ends_with(base, ".tar.gz") ? strchr(base, '\0') - 7 : strrchr(base, '.');
	Text folders[] = {{archive, base - 1 - archive},
					  {archive, extension != NULL ? extension - archive : 0}};

	for (int i = 0; i < (extension != NULL ? 4 : 2); i++)
	{
		const char *twin;
		int64_t size;

		*inflated = i % 2 == 1;
		if (*inflated && !name_ends_with(member, GZIP_SUFFIX))
			continue;
		twin = set_twin(duplicates, folders[i / 2],
						*inflated ? without_gzip_suffix(member) : text_of(member));
		size = outer != NULL ? members_find(outer, text_of(twin)) :
							   size_on_disk(duplicates->listing, twin);
		if (size != ABSENT && strcmp(twin, archive) != 0)
			return size;
	}
	return ABSENT;
}

/* The size of the current member once gunzipped, or -1. */
static int64_t
inflated_size(Unpacker *unpacker)
{
	Arena *scratch = arena_create(unpacker->file_arena);
	Text head = window_start(&unpacker->window, unpacker->member.stream, NULL);
	int64_t size = stream_drain(
		gzip_start(gzip_create(scratch), unpacker->member.stream, head, &unpacker->allowance),
		INT64_MAX);

	arena_delete(scratch);
	if (unpacker->fault.kind != PROBLEM_NONE)
		size = -1;
	unpacker->fault.kind = PROBLEM_NONE;
	return size;
}

static void
set_conflict(Duplicates *duplicates, Problem *problem)
{
	problem_set(problem, PROBLEM_CONFLICT,
				"One of them is incomplete or out of date. Remove it, or choose with a glob.",
				"differs in size from its unpacked copy");
	problem->other_file = duplicates->twin.bytes;
}

bool
member_is_duplicate(Duplicates *duplicates, Unpacker *unpacker)
{
	int depth = unpacker->depth - 1;
	bool inflated;
	int64_t expected;
	int64_t size;

	/* Every month's zip may have its own read-me file. */
	if (name_is_document(unpacker->path))
		return false;
	if (is_part_of_whole_month(duplicates, unpacker->path, unpacker))
		return true;

	expected = find_unpacked(duplicates, unpacker->levels[depth].path, unpacker->member.name,
							 depth > 0 ? level_members(unpacker, depth - 1) : NULL, &inflated);
	if (expected == ABSENT && name_ends_with(unpacker->path, GZIP_SUFFIX))
	{
		inflated = true;
		expected = members_find(
			level_members(unpacker, depth),
			text_of(set_twin(duplicates, without_gzip_suffix(unpacker->path), NULL_TEXT)));
	}
	if (expected == ABSENT)
		return false;

	size = inflated ? inflated_size(unpacker) : member_size(unpacker);
	if (expected >= 0 && size != expected)
		set_conflict(duplicates, &unpacker->fault);
	return true;
}

uint64_t
member_surroundings(Duplicates *duplicates, const char *archive, const char *member)
{
	bool inflated;
	int64_t size = find_unpacked(duplicates, archive, member, NULL, &inflated);
	uint64_t state =
		2 * (uint64_t) (size - ABSENT) + is_part_of_whole_month(duplicates, member, NULL);

	return state * (text_hash(text_of(member)) | 1);
}

static bool
gzip_holds(Unpacker *unpacker, const Listing *listing, const ListedFile *file, int64_t size)
{
	char trailer[8] = {0};

	if (!unpacker_open(unpacker, listing, file))
		return false;

	/* The trailer has only the last member's size, so a mismatch proves nothing yet. */
	if (pread(unpacker->file.descriptor, trailer, 4, unpacker->stamp.size - 4) == 4 &&
		load_word(trailer) == (uint32_t) size)
		return true;
	return inflated_size(unpacker) == size;
}

/* Orders links after the files that they lead to. */
static int
compare_identity(const void *a, const void *b, void *unused)
{
	const ListedFile *left = *(ListedFile *const *) a;
	const ListedFile *right = *(ListedFile *const *) b;

	if (left->device != right->device)
		return left->device < right->device ? -1 : 1;
	if (left->stamp.inode != right->stamp.inode)
		return left->stamp.inode < right->stamp.inode ? -1 : 1;
	if (left->linked != right->linked)
		return left->linked ? 1 : -1;
	return (left > right) - (left < right);
}

/* Hard links are left alone: tools make them of different files that happen to be equal. */
static void
mark_links(Arena *scratch, Listing *listing)
{
	ListedFile **files = arena_alloc(scratch, listing->count * sizeof(ListedFile *));
	int count = 0;

	for (int i = 0; i < listing->count; i++)
		if (listing->files[i].status == FILE_READABLE)
			files[count++] = &listing->files[i];
	host_sort(files, count, sizeof(ListedFile *), compare_identity, NULL);
	for (int i = 1; i < count; i++)
		if (files[i]->linked && files[i]->device == files[i - 1]->device &&
			files[i]->stamp.inode == files[i - 1]->stamp.inode)
			files[i]->status = FILE_DUPLICATE;
}

/* X sorts before X.gz, with nothing between them that does not start with X. */
static const ListedFile *
find_inflated(const Listing *listing, const ListedFile *file)
{
	Text wanted = without_gzip_suffix(listing_path(listing, file));

	while (file-- > listing->files)
	{
		const char *path = listing_path(listing, file);

		if (strncmp(path, wanted.bytes, wanted.length) != 0)
			break;
		if (path[wanted.length] == '\0')
			return size_on_disk(listing, path) != ABSENT ? file : NULL;
	}
	return NULL;
}

void
mark_duplicates(Arena *arena, Listing *listing)
{
	Duplicates duplicates = {.arena = arena_create(arena), .listing = listing};
	Unpacker *unpacker = NULL;
	bool any_link = false;

	for (ListedFile *file = listing->files; file < listing->files + listing->count; file++)
	{
		const char *path = listing_path(listing, file);
		const ListedFile *twin;

		host_check_interrupts();
		any_link |= file->linked;
		if (file->status != FILE_READABLE)
			continue;
		if (is_part_of_whole_month(&duplicates, path, NULL))
			file->status = FILE_DUPLICATE;
		else if (name_ends_with(path, GZIP_SUFFIX) &&
				 (twin = find_inflated(listing, file)) != NULL && !name_is_document(path) &&
				 file->stamp.size > 0)
		{
			if (unpacker == NULL)
				unpacker = unpacker_create(duplicates.arena);
			file->status = gzip_holds(unpacker, listing, file, twin->stamp.size) ? FILE_DUPLICATE :
																				   FILE_CONFLICTING;
		}
	}
	if (any_link)
		mark_links(duplicates.arena, listing);
	arena_delete(duplicates.arena);
}

void
explain_conflict(Duplicates *duplicates, const ListedFile *file, Problem *problem)
{
	set_twin(duplicates, without_gzip_suffix(listing_path(duplicates->listing, file)), NULL_TEXT);
	set_conflict(duplicates, problem);
}
