/*
 * opener.c
 *		Opening the files of a listing, so that no link can lead out of its tree.
 */
#include "input/opener.h"

#include <errno.h>
#include <fcntl.h>

#include "input/names.h"

#ifndef O_PATH
#define O_PATH O_SEARCH
#endif

/* A file as the system's *at functions name it. */
typedef struct Place
{
	int folder;
	const char *name;
	bool may_be_link;
	char resolved[PATH_MAX];
} Place;

Opener
opener_create(Arena *arena)
{
	return (Opener){arena_create(arena)};
}

void
opener_rest(Opener *opener)
{
	arena_reset(opener->arena);
	opener->folder = NULL;
}

static bool
enter_folder(Opener *opener, const char *root, Text folder)
{
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW;
	char *steps;
	char *step;

	if (opener->folder != NULL && text_is(folder, opener->folder))
		return true;
	opener_rest(opener);
	steps = arena_text(opener->arena, folder);
	opener->descriptor = host_open(opener->arena, AT_FDCWD, root, flags);
	while (opener->descriptor >= 0 && (step = strsep(&steps, "/")) != NULL)
		if (*step != '\0')
			opener->descriptor = host_open(opener->arena, opener->descriptor, step, flags);
	if (opener->descriptor >= 0)
		opener->folder = arena_text(opener->arena, folder);
	return opener->descriptor >= 0;
}

static bool
locate(Opener *opener, const Listing *listing, const ListedFile *file, Place *place)
{
	const char *path = listing_path(listing, file);
	const char *below = path + listing->top_length;

	place->folder = AT_FDCWD;
	place->may_be_link = listing->follow_links && file->linked;
	if (listing->is_mirror)
		below = path + strlen(path) + 1;
	if (place->may_be_link)
	{
		place->name = path;
		return true;
	}
	if (file->linked && (below = listing_resolve(listing, path, place->resolved)) == NULL)
		return false;
	if (*below == '\0')
	{
		place->name = listing->root;
		return true;
	}
	place->name = path_base(below);
	if (!enter_folder(opener, listing->root, (Text){below, place->name - below}))
		return false;
	place->folder = opener->descriptor;
	return true;
}

/* A link or a file that stands where the listing saw none means that the file has gone. */
static void
unify_error(void)
{
	if (errno == ELOOP || errno == ENOTDIR || errno == ESTALE)
		errno = ENOENT;
}

int
opener_open(Opener *opener, Arena *arena, const Listing *listing, const ListedFile *file)
{
	/* A pipe that has taken the file's place must not block. */
	const int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY;
	int descriptor = -1;
	Place place;

	if (locate(opener, listing, file, &place))
		descriptor = host_open(arena, place.folder, place.name,
							   place.may_be_link ? flags : flags | O_NOFOLLOW);
	if (descriptor < 0)
		unify_error();
	return descriptor;
}

bool
opener_stat(Opener *opener, const Listing *listing, const ListedFile *file, struct stat *found)
{
	Place place;

	if (locate(opener, listing, file, &place) &&
		fstatat(place.folder, place.name, found, place.may_be_link ? 0 : AT_SYMLINK_NOFOLLOW) == 0)
		return true;
	unify_error();
	return false;
}
