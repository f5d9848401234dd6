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

Unpacker *
unpacker_create(Arena *arena)
{
	Unpacker *unpacker = arena_zalloc(arena, sizeof(Unpacker));

	unpacker->arena = arena;
	unpacker->file_arena = arena_create(arena);
	unpacker->member_path.arena = arena;
	window_init(&unpacker->window, arena);
	return unpacker;
}

static void
close_descriptor(void *descriptor)
{
	close((int) (intptr_t) descriptor);
}

static void
start_file(Unpacker *unpacker, const char *path, int descriptor, Stamp stamp)
{
	unpacker->file_path = unpacker->path = path;
	unpacker->is_open = true;
	unpacker->stamp = stamp;
	unpacker->file = file_stream(descriptor, stamp.size, &unpacker->fault);
	unpacker->allowance =
		FREE_EXPANSION_BYTES + LESSER(stamp.size, INT64_MAX / 2 / MAX_EXPANSION) * MAX_EXPANSION;
	unpacker->member = (Member){path, stamp.size, &unpacker->file.stream};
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
unpacker_open(Unpacker *unpacker, const Listing *listing, const ListedFile *file)
{
	const char *path = listing_path(listing, file);
	struct stat opened;
	int descriptor;

	unpacker_close(unpacker);
	unpacker->file_path = unpacker->path = path;

	/* A pipe that has taken the file's place must not block. */
	if ((descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) >= 0)
		arena_on_reset(unpacker->file_arena, close_descriptor, (void *) (intptr_t) descriptor);
	if (descriptor < 0 || fstat(descriptor, &opened) != 0)
	{
		if (errno == ENOENT)
			problem_set_changed(&unpacker->fault);
		problem_set_system(&unpacker->fault, errno);
		return false;
	}

	/* The listing checked another file if this one was renamed into place since. */
	if (!S_ISREG(opened.st_mode) ||
		((opened.st_ino != file->stamp.inode || opened.st_dev != file->device) &&
		 !is_still_allowed(listing, path, &opened)))
	{
		problem_set_changed(&unpacker->fault);
		return false;
	}
	start_file(unpacker, path, descriptor, stamp_of(&opened));
	return true;
}

void
unpacker_close(Unpacker *unpacker)
{
	arena_reset(unpacker->file_arena);
	unpacker->is_open = false;
	unpacker->depth = 0;
	memset(unpacker->ahead, 0, sizeof(unpacker->ahead));
	unpacker->fault.kind = PROBLEM_NONE;
}

static ItemKind
enter_archive(Unpacker *unpacker, Text head, int layers)
{
	Level level = {.arena = arena_create(unpacker->file_arena), .ordinal = -1, .layers = layers};

	level.path = arena_text(level.arena, text_of(unpacker->path));
	level.archive = archive_start(level.arena, unpacker->window.stream, unpacker->window.file, head,
								  &unpacker->allowance);
	if (level.archive == NULL)
	{
		arena_delete(level.arena);
		return unpacker->fault.kind != PROBLEM_NONE ? ITEM_FAULT : ITEM_END;
	}
	level.so_far.arena = level.arena;
	unpacker->levels[unpacker->depth++] = level;
	return ITEM_ARCHIVE;
}

ItemKind
unpacker_enter(Unpacker *unpacker)
{
	int layers = unpacker->depth > 0 ? unpacker->levels[unpacker->depth - 1].layers : 0;
	Text head;

	if (unpacker->member.obstacle != NULL)
	{
		problem_set(&unpacker->fault, PROBLEM_UNSUPPORTED, "Unpack the archive.",
					"%s, which cannot be read", unpacker->member.obstacle);
		return ITEM_FAULT;
	}
	head = window_start(&unpacker->window, unpacker->member.stream,
						unpacker->depth == 0 ? &unpacker->file : NULL);

	for (; looks_like_gzip(head) || looks_like_archive(head); layers++)
	{
		if (layers == MAX_NESTING)
		{
			problem_set(&unpacker->fault, PROBLEM_LIMIT, "Unpack its outer layers.",
						"packed in more than the limit of %d nested layers", MAX_NESTING);
			return ITEM_FAULT;
		}
		if (!looks_like_gzip(head))
			return enter_archive(unpacker, head, layers + 1);
		if (unpacker->gzips[layers] == NULL)
			unpacker->gzips[layers] = gzip_create(unpacker->arena);
		head = window_start(&unpacker->window,
							gzip_start(unpacker->gzips[layers], unpacker->window.stream, head,
									   &unpacker->allowance),
							NULL);
	}
	if (head.length > 0)
		return ITEM_TEXT;
	return unpacker->fault.kind != PROBLEM_NONE ? ITEM_FAULT : ITEM_END;
}

void
unpacker_leave_archive(Unpacker *unpacker)
{
	Level *level = &unpacker->levels[--unpacker->depth];

	unpacker->member_path.length = 0;
	buffer_append(&unpacker->member_path, level->path, strlen(level->path) + 1);
	unpacker->path = unpacker->member_path.bytes;
	unpacker->member.stream = NULL;
	arena_delete(level->arena);
}

static void
name_member(Unpacker *unpacker, const Level *level)
{
	ByteBuffer *path = &unpacker->member_path;

	while (strncmp(unpacker->member.name, "./", 2) == 0 || unpacker->member.name[0] == '/')
		unpacker->member.name++;
	path->length = 0;
	buffer_append(path, level->path, strlen(level->path));
	buffer_append(path, "/", 1);
	buffer_append(path, unpacker->member.name,
				  LESSER(strlen(unpacker->member.name), MAX_PATH_BYTES));
	buffer_append(path, "", 1);
	unpacker->path = path->bytes;
}

ItemKind
unpacker_next(Unpacker *unpacker)
{
	if (unpacker->depth > 0 && unpacker->allowance < 0)
		return ITEM_END;
	while (unpacker->depth > 0)
	{
		Level *level = &unpacker->levels[unpacker->depth - 1];

		unpacker->fault.kind = PROBLEM_NONE;
		level->ordinal++;
		if (archive_next(level->archive, &unpacker->member))
		{
			if (name_is_workbook_part(unpacker->member.name))
				problem_set(&unpacker->fault, PROBLEM_UNSUPPORTED, "Save it as CSV.",
							"a spreadsheet workbook (xlsx or ods), which cannot be read");
			else if (unpacker->member.stream == NULL)
				continue;
			else
			{
				name_member(unpacker, level);

				/* "tar -u" appends a changed file, and leaves the old copy in place. */
				if (!members_add(&level->so_far, text_of(unpacker->member.name), 0) &&
					!name_is_document(unpacker->path))
					unpacker->member.obstacle = "a second member of the same name";
				return ITEM_MEMBER;
			}
		}
		unpacker_leave_archive(unpacker);
		if (unpacker->fault.kind != PROBLEM_NONE)
			return ITEM_FAULT;
	}
	return ITEM_END;
}

bool
unpacker_file_changed(Unpacker *unpacker)
{
	struct stat now;
	Stamp stamp;

	if (fstat(unpacker->file.descriptor, &now) != 0)
	{
		problem_set_system(&unpacker->fault, errno);
		return true;
	}
	stamp = stamp_of(&now);
	if (stamps_equal(&stamp, &unpacker->stamp))
		return false;

	/* Losing its name to a rename moves a file's ctime, and leaves its content alone. */
	if (stamp.size == unpacker->stamp.size && stamp.modified_ns == unpacker->stamp.modified_ns &&
		(stat(unpacker->file_path, &now) != 0 || now.st_ino != stamp.inode))
		return false;
	problem_set_changed(&unpacker->fault);
	return true;
}

static Unpacker *
second_unpacker(const Unpacker *unpacker, Arena *arena)
{
	Unpacker *again = unpacker_create(arena);

	start_file(again, unpacker->file_path, unpacker->file.descriptor, unpacker->stamp);
	return again;
}

/* Moves a second unpacker forward, into what the first one has open at that depth. */
static bool
catch_up(Unpacker *again, const Unpacker *unpacker, int depth)
{
	for (int level = 0;; level++)
	{
		const Level *mine = again->levels + level;
		const Level *goal = unpacker->levels + level;

		if (again->depth == level &&
			(again->member.stream == NULL ||
			 unpacker_enter(again) != (level < unpacker->depth ? ITEM_ARCHIVE : ITEM_TEXT)))
			return false;
		if (level == depth)
			return true;
		while (again->depth > level + 1 && mine->ordinal < goal->ordinal)
			unpacker_leave_archive(again);
		while (again->depth > level && mine->ordinal < goal->ordinal)
			if (unpacker_next(again) != ITEM_MEMBER)
				return false;
		if (again->depth <= level || mine->ordinal != goal->ordinal)
			return false;
	}
}

Unpacker *
unpacker_reopen(const Unpacker *unpacker, Arena *arena)
{
	Unpacker *again = second_unpacker(unpacker, arena);

	return catch_up(again, unpacker, unpacker->depth) ? again : NULL;
}

Unpacker *
unpacker_look_ahead(Unpacker *unpacker, int depth)
{
	if (unpacker->ahead[depth] == NULL)
		unpacker->ahead[depth] = second_unpacker(unpacker, unpacker->file_arena);
	return catch_up(unpacker->ahead[depth], unpacker, depth) ? unpacker->ahead[depth] : NULL;
}
