/*
 * unpacker.c
 *		The texts inside one file on disk, through any layers of gzip, tar and zip.
 */
#include "input/unpacker.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "input/names.h"

/* Lets small files with much repetition through, whatever their ratio. */
#define FREE_EXPANSION_BYTES (INT64_C(64) << 20)

Walker *
walker_create(Arena *arena)
{
	Walker *walker = arena_zalloc(arena, sizeof(Walker));

	walker->arena = arena;
	walker->file_arena = arena_create(arena);
	walker->member_path.arena = arena;
	window_init(&walker->window, arena);
	return walker;
}

static void
close_descriptor(void *descriptor)
{
	close((int) (intptr_t) descriptor);
}

static void
start_file(Walker *walker, const char *path, int descriptor, Stamp stamp)
{
	walker->file_path = walker->path = path;
	walker->is_open = true;
	walker->stamp = stamp;
	walker->file = file_stream(descriptor, stamp.size, &walker->fault);
	walker->allowance =
		FREE_EXPANSION_BYTES + LESSER(stamp.size, INT64_MAX / 2 / MAX_EXPANSION) * MAX_EXPANSION;
	walker->member = (Member){path, stamp.size, &walker->file.stream};
}

/* Whether the path, with its links resolved, still leads to this file inside the tree. */
static bool
is_still_allowed(const Listing *listing, const char *path, const struct stat *opened)
{
	struct stat again;

	return listing_allows(listing, path) && stat(path, &again) == 0 &&
		   again.st_ino == opened->st_ino && again.st_dev == opened->st_dev;
}

bool
walker_open(Walker *walker, const Listing *listing, const ListedFile *file)
{
	const char *path = listing_path(listing, file);
	struct stat opened;
	int descriptor;

	walker_close(walker);
	walker->file_path = walker->path = path;

	/* A pipe that has taken the file's place must not block. */
	if ((descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) >= 0)
		arena_on_reset(walker->file_arena, close_descriptor, (void *) (intptr_t) descriptor);
	if (descriptor < 0 || fstat(descriptor, &opened) != 0)
	{
		if (errno == ENOENT)
			problem_set_changed(&walker->fault);
		problem_set_system(&walker->fault, errno);
		return false;
	}

	/* The listing vetted another file if this one was renamed into place since. */
	if (!S_ISREG(opened.st_mode) ||
		((opened.st_ino != file->stamp.inode || opened.st_dev != file->device) &&
		 !is_still_allowed(listing, path, &opened)))
	{
		problem_set_changed(&walker->fault);
		return false;
	}
	start_file(walker, path, descriptor, stamp_of(&opened));
	return true;
}

void
walker_close(Walker *walker)
{
	arena_reset(walker->file_arena);
	walker->is_open = false;
	walker->depth = 0;
	memset(walker->ahead, 0, sizeof(walker->ahead));
	walker->fault.kind = PROBLEM_NONE;
}

static Encounter
enter_archive(Walker *walker, Text head, int layers)
{
	Level level = {.arena = arena_create(walker->file_arena), .ordinal = -1, .layers = layers};

	level.path = arena_text(level.arena, text_of(walker->path));
	level.archive = archive_start(level.arena, walker->window.stream, walker->window.file, head,
								  &walker->allowance);
	if (level.archive == NULL)
	{
		arena_delete(level.arena);
		return walker->fault.kind != PROBLEM_NONE ? MET_FAULT : MET_END;
	}
	level.so_far.arena = level.arena;
	walker->levels[walker->depth++] = level;
	return MET_ARCHIVE;
}

Encounter
walker_enter(Walker *walker)
{
	int layers = walker->depth > 0 ? walker->levels[walker->depth - 1].layers : 0;
	Text head;

	if (walker->member.obstacle != NULL)
	{
		problem_set(&walker->fault, PROBLEM_UNSUPPORTED, "Unpack the archive.",
					"%s, which cannot be read", walker->member.obstacle);
		return MET_FAULT;
	}
	head = window_start(&walker->window, walker->member.stream,
						walker->depth == 0 ? &walker->file : NULL);

	for (; looks_like_gzip(head) || looks_like_archive(head); layers++)
	{
		if (layers == MAX_NESTING)
		{
			problem_set(&walker->fault, PROBLEM_LIMIT, "Unpack its outer layers.",
						"packed in more than the limit of %d nested layers", MAX_NESTING);
			return MET_FAULT;
		}
		if (!looks_like_gzip(head))
			return enter_archive(walker, head, layers + 1);
		if (walker->gzips[layers] == NULL)
			walker->gzips[layers] = gzip_create(walker->arena);
		head = window_start(
			&walker->window,
			gzip_start(walker->gzips[layers], walker->window.stream, head, &walker->allowance),
			NULL);
	}
	if (head.length > 0)
		return MET_TEXT;
	return walker->fault.kind != PROBLEM_NONE ? MET_FAULT : MET_END;
}

void
walker_leave_archive(Walker *walker)
{
	Level *level = &walker->levels[--walker->depth];

	walker->member_path.length = 0;
	buffer_append(&walker->member_path, level->path, strlen(level->path) + 1);
	walker->path = walker->member_path.bytes;
	walker->member.stream = NULL;
	arena_delete(level->arena);
}

static void
name_member(Walker *walker, const Level *level)
{
	ByteBuffer *path = &walker->member_path;

	while (strncmp(walker->member.name, "./", 2) == 0 || walker->member.name[0] == '/')
		walker->member.name++;
	path->length = 0;
	buffer_append(path, level->path, strlen(level->path));
	buffer_append(path, "/", 1);
	buffer_append(path, walker->member.name, LESSER(strlen(walker->member.name), MAX_PATH_BYTES));
	buffer_append(path, "", 1);
	walker->path = path->bytes;
}

Encounter
walker_next(Walker *walker)
{
	if (walker->depth > 0 && walker->allowance < 0)
		return MET_END;
	while (walker->depth > 0)
	{
		Level *level = &walker->levels[walker->depth - 1];

		walker->fault.kind = PROBLEM_NONE;
		level->ordinal++;
		if (archive_next(level->archive, &walker->member))
		{
			if (name_is_workbook_part(walker->member.name))
				problem_set(&walker->fault, PROBLEM_UNSUPPORTED, "Save it as CSV.",
							"a spreadsheet workbook (xlsx or ods), which cannot be read");
			else if (walker->member.stream == NULL)
				continue;
			else
			{
				name_member(walker, level);

				/* "tar -u" appends a changed file, and leaves the old copy in place. */
				if (!members_add(&level->so_far, text_of(walker->member.name), 0) &&
					!name_is_document(walker->path))
					walker->member.obstacle = "a second member of the same name";
				return MET_MEMBER;
			}
		}
		walker_leave_archive(walker);
		if (walker->fault.kind != PROBLEM_NONE)
			return MET_FAULT;
	}
	return MET_END;
}

bool
walker_file_changed(Walker *walker)
{
	struct stat now;
	Stamp stamp;

	if (fstat(walker->file.descriptor, &now) != 0)
	{
		problem_set_system(&walker->fault, errno);
		return true;
	}
	stamp = stamp_of(&now);
	if (stamps_equal(&stamp, &walker->stamp))
		return false;

	/* Losing its name to a rename moves a file's ctime, and leaves its content alone. */
	if (stamp.size == walker->stamp.size && stamp.modified_ns == walker->stamp.modified_ns &&
		(stat(walker->file_path, &now) != 0 || now.st_ino != stamp.inode))
		return false;
	problem_set_changed(&walker->fault);
	return true;
}

static Walker *
second_walker(const Walker *walker, Arena *arena)
{
	Walker *again = walker_create(arena);

	start_file(again, walker->file_path, walker->file.descriptor, walker->stamp);
	return again;
}

/* Moves a second walker forward, into what the first one has open at that depth. */
static bool
catch_up(Walker *again, const Walker *walker, int depth)
{
	for (int level = 0;; level++)
	{
		const Level *mine = again->levels + level;
		const Level *goal = walker->levels + level;

		if (again->depth == level &&
			(again->member.stream == NULL ||
			 walker_enter(again) != (level < walker->depth ? MET_ARCHIVE : MET_TEXT)))
			return false;
		if (level == depth)
			return true;
		while (again->depth > level + 1 && mine->ordinal < goal->ordinal)
			walker_leave_archive(again);
		while (again->depth > level && mine->ordinal < goal->ordinal)
			if (walker_next(again) != MET_MEMBER)
				return false;
		if (again->depth <= level || mine->ordinal != goal->ordinal)
			return false;
	}
}

Walker *
walker_reopen(const Walker *walker, Arena *arena)
{
	Walker *again = second_walker(walker, arena);

	return catch_up(again, walker, walker->depth) ? again : NULL;
}

Walker *
walker_look_ahead(Walker *walker, int depth)
{
	if (walker->ahead[depth] == NULL)
		walker->ahead[depth] = second_walker(walker, walker->file_arena);
	return catch_up(walker->ahead[depth], walker, depth) ? walker->ahead[depth] : NULL;
}
