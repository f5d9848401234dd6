/*
 * folders.c
 *		Walking the folders that a path or glob names.
 *
 * glob(3) is of no use here: it cannot be cancelled, follows every link and
 * cannot sample.
 */
#include "input/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/names.h"

#define WILDCARDS "*?[{"
#define SAMPLED_ENTRIES 12 /* of each folder */
#define MAX_SAMPLED_NAMES 4096
#define ENTRY_OVERHEAD 20	 /* bytes of a folder for each name, on common file systems */
#define SAMPLING_BUDGET 2000 /* folder entries, after which one stands for its whole folder */

/* Its name follows. */
typedef struct FolderEntry
{
	ino_t inode;
	size_t size;	 /* with the name */
	bool is_regular; /* if the folder says so */
} FolderEntry;

typedef struct Walk
{
	Listing *head; /* without its files */
	Arena *arena;
	ByteBuffer files;
	ByteBuffer names;
	ByteBuffer linked_folders; /* struct stat of each that a link has led into */
	int patterns;
	Volume *sample; /* set if only an estimate is wanted */
	int sampled;
	char path[MAX_PATH_BYTES + NAME_MAX + 2];
} Walk;

/* Where the walk stands; walk->path holds the entry's whole path. */
typedef struct Step
{
	int folder; /* descriptor */
	const char *name;
	const char *pattern; /* what is left of the glob */
	int depth;
	bool linked;
	double weight; /* entries that this one stands for */
} Step;

static void visit(Walk *walk, Step step);

static void
add_file(Walk *walk, const Step *step, FileStatus status, const struct stat *found)
{
	ListedFile file = {.name = walk->names.length,
					   .status = status,
					   .linked = step->linked,
					   .error_number = errno};

	walk->head->matched = true;
	if (found != NULL)
	{
		file.stamp = stamp_of(found);
		file.device = found->st_dev;
	}
	if (walk->sample == NULL)
	{
		buffer_append(&walk->files, &file, sizeof(file));
		buffer_append(&walk->names, walk->path, strlen(walk->path) + 1);
	}
	else if (status == FILE_READABLE)
		volume_add(walk->sample, walk->path, file.stamp.size, step->weight);
}

static void
close_folder(void *folder)
{
	closedir(folder);
}

static void
add_entry(ByteBuffer *entries, const struct dirent *found)
{
	size_t name_bytes = strlen(found->d_name) + 1;
	size_t size = sizeof(FolderEntry) * (2 + name_bytes / sizeof(FolderEntry));
	FolderEntry *entry = buffer_extend(entries, size);

	*entry = (FolderEntry){found->d_ino, size, found->d_type == DT_REG};
	memcpy(entry + 1, found->d_name, name_bytes);
}

/* Collects the names that fit the glob's next component; returns how many, or -1. */
static int
read_entries(DIR *folder, const char *component, int most, ByteBuffer *entries)
{
	int count = 0;

	while (count < most)
	{
		struct dirent *entry;

		host_check_interrupts();
		errno = 0;
		if ((entry = readdir(folder)) == NULL)
			return errno == 0 ? count : -1;
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
			(*component != '\0' && fnmatch(component, entry->d_name, FNM_PERIOD) != 0))
			continue;
		add_entry(entries, entry);
		count++;
	}
	return count;
}

/* For a folder too large to list while planning: its size grows with its names. */
static double
guess_entries(DIR *folder, int listed, const FolderEntry *first)
{
	size_t entry_bytes = ENTRY_OVERHEAD + strlen((const char *) (first + 1)) + 1;
	struct stat status;

	if (listed < MAX_SAMPLED_NAMES || fstat(dirfd(folder), &status) != 0)
		return listed;
	return GREATER(listed, (double) status.st_size / (double) entry_bytes);
}

static void
visit_entries(Walk *walk, Step step, DIR *folder, Arena *arena)
{
	size_t component = strcspn(step.pattern, "/");
	size_t length = strlen(walk->path);
	ByteBuffer entries = {.arena = arena};
	int count = read_entries(folder, arena_text(arena, (Text){step.pattern, component}),
							 walk->sample != NULL ? MAX_SAMPLED_NAMES : INT_MAX, &entries);
	const FolderEntry *entry = (const FolderEntry *) entries.bytes;
	int stride = 1;

	if (count < 0)
		add_file(walk, &step, FILE_INACCESSIBLE, NULL);
	if (walk->sample != NULL && count > 0)
	{
		int visited;

		stride = walk->sampled > SAMPLING_BUDGET ? count : GREATER(1, count / SAMPLED_ENTRIES);
		visited = (count + stride - 1) / stride;
		step.weight *= guess_entries(folder, count, entry) / visited;
		walk->sampled += count;
	}

	step.folder = dirfd(folder);
	step.pattern += component + strspn(step.pattern + component, "/");
	step.depth++;
	walk->path[length] = '/';
	for (int i = 0; i < count; i++, entry += entry->size / sizeof(FolderEntry))
	{
		if (i % stride != 0)
			continue;
		step.name = (const char *) (entry + 1);
		memcpy(walk->path + length + 1, step.name, strlen(step.name) + 1);
		visit(walk, step);
	}
	walk->path[length] = '\0';
}

static void
visit_folder(Walk *walk, Step step)
{
	Arena *arena = arena_create(walk->arena);
	int no_links = step.linked || step.depth == 0 ? 0 : O_NOFOLLOW;
	int descriptor = openat(step.folder, step.name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | no_links);
	DIR *folder = descriptor >= 0 ? fdopendir(descriptor) : NULL;

	if (*step.pattern == '\0')
		walk->head->matched = true;
	if (folder != NULL)
	{
		arena_on_reset(arena, close_folder, folder);
		visit_entries(walk, step, folder, arena);
	}
	else
	{
		int error_number = errno;

		if (descriptor >= 0)
			close(descriptor);
		errno = error_number;
		add_file(walk, &step, FILE_INACCESSIBLE, NULL);
	}
	arena_delete(arena);
}

/* Links enter each folder once at most, which ends loops. */
static bool
first_link_to(Walk *walk, const struct stat *folder)
{
	const struct stat *seen = (const struct stat *) walk->linked_folders.bytes;

	for (size_t i = 0; i < walk->linked_folders.length / sizeof(struct stat); i++)
		if (seen[i].st_ino == folder->st_ino && seen[i].st_dev == folder->st_dev)
			return false;
	buffer_append(&walk->linked_folders, folder, sizeof(struct stat));
	return true;
}

/* Replaces a link's status with its target's; false if the walk stops at the link. */
static bool
follow_link(Walk *walk, Step *step, struct stat *found)
{
	step->linked = true;
	if (fstatat(step->folder, step->name, found, 0) != 0)
	{
		if (*step->pattern == '\0')
			add_file(walk, step, FILE_INACCESSIBLE, NULL);
		return false;
	}
	if (*step->pattern != '\0' && !S_ISDIR(found->st_mode))
		return false;
	if (!listing_allows(walk->head, walk->path))
	{
		add_file(walk, step, FILE_LEADS_OUT, NULL);
		return false;
	}
	return *step->pattern != '\0' || !S_ISDIR(found->st_mode) || first_link_to(walk, found);
}

static void
visit(Walk *walk, Step step)
{
	bool named = step.depth == 0; /* by the user, who may name a link or a hidden folder */
	struct stat found;

	host_check_interrupts();
	if (fstatat(step.folder, step.name, &found, named ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
	{
		if (errno != ENOENT && errno != ENOTDIR)
			add_file(walk, &step, FILE_INACCESSIBLE, NULL);
		return;
	}
	if (name_is_hidden(text_of(path_base(step.name))) && !(named && S_ISDIR(found.st_mode)))
	{
		if (*step.pattern == '\0')
			add_file(walk, &step, FILE_HIDDEN, &found);
		return;
	}
	if (S_ISLNK(found.st_mode) && !follow_link(walk, &step, &found))
		return;

	if (step.depth > MAX_FOLDER_DEPTH || strlen(walk->path) >= MAX_PATH_BYTES)
		add_file(walk, &step, FILE_TOO_DEEP, NULL);
	else if (S_ISDIR(found.st_mode))
		visit_folder(walk, step);
	else if (*step.pattern != '\0')
		return;
	else if (!S_ISREG(found.st_mode))
		add_file(walk, &step, FILE_NOT_REGULAR, NULL);
	else
	{
		walk->head->single_file = named;
		add_file(walk, &step, found.st_size > 0 ? FILE_READABLE : FILE_EMPTY, &found);
	}
}

/* The end of the brace alternative that starts here, or NULL if its braces never close. */
static const char *
alternative_end(const char *next)
{
	for (int depth = 0; *next != '\0'; next++)
	{
		if (depth == 0 && (*next == ',' || *next == '}'))
			return next;
		depth += (*next == '{') - (*next == '}');
	}
	return NULL;
}

/* Walks the top once for each glob that the pattern's braces stand for. */
static void
visit_alternatives(Walk *walk, Step top)
{
	const char *open = strchr(top.pattern, '{');
	const char *close = open;

	while (close != NULL && *close != '}')
		close = alternative_end(close + 1);
	if (close == NULL)
	{
		if (++walk->patterns <= MAX_PATTERNS)
			visit(walk, top);
		return;
	}
	for (const char *next = open; next < close && walk->patterns <= MAX_PATTERNS;)
	{
		const char *end = alternative_end(next + 1);
		char pattern[MAX_PATH_BYTES];
		Step alternative = top;

		(void) snprintf(pattern, sizeof(pattern), "%.*s%.*s%s", (int) (open - top.pattern),
						top.pattern, (int) (end - next - 1), next + 1, close + 1);
		alternative.pattern = pattern;
		visit_alternatives(walk, alternative);
		next = end;
	}
}

static void
walk_path(Walk *walk, const char *path, Problem *fault)
{
	size_t length = strlen(path);
	size_t literal = strcspn(path, WILDCARDS);
	Step top = {.folder = AT_FDCWD, .pattern = "", .weight = 1};
	char resolved[PATH_MAX];

	/* A name that exists is no glob, whatever characters it has. */
	if (literal < length && access(path, F_OK) != 0)
	{
		for (length = literal; length > 0 && path[length - 1] != '/';)
			length--;
		top.pattern = path + length;
	}
	while (length > 0 && path[length - 1] == '/')
		length--;
	if (strlen(path) >= MAX_PATH_BYTES)
	{
		listing_explain(&(ListedFile){.status = FILE_TOO_DEEP}, fault);
		return;
	}
	memcpy(walk->path, path, length);
	top.name = length > 0 ? arena_text(walk->arena, (Text){path, length}) : "/";

	if (realpath(top.name, resolved) == NULL)
	{
		if (errno != ENOENT && errno != ENOTDIR)
			problem_set_system(fault, errno);
		return;
	}
	memcpy(walk->head->root, resolved, strlen(resolved) + 1);
	visit_alternatives(walk, top);
	if (walk->patterns > MAX_PATTERNS)
		problem_set(fault, PROBLEM_LIMIT, "Use a wildcard in place of the list.",
					"its braces stand for more than the limit of %d patterns", MAX_PATTERNS);
}

static int
compare_paths(const void *a, const void *b, void *names)
{
	return strcmp((char *) names + ((const ListedFile *) a)->name,
				  (char *) names + ((const ListedFile *) b)->name);
}

Listing *
list_files(Arena *arena, const char *path, bool follow_links, Problem *fault)
{
	Arena *scratch = arena_create(arena);
	Listing head = {.follow_links = follow_links};
	Walk walk = {.head = &head,
				 .arena = scratch,
				 .files.arena = scratch,
				 .names.arena = scratch,
				 .linked_folders.arena = scratch};
	Listing *listing = NULL;

	walk_path(&walk, path, fault);
	if (fault->kind == PROBLEM_NONE)
	{
		ListedFile *files = (ListedFile *) walk.files.bytes;
		size_t count = walk.files.length / sizeof(ListedFile);

		head.size = sizeof(Listing) + walk.files.length + walk.names.length + TEXT_PADDING;
		listing = arena_zalloc(arena, head.size);
		*listing = head;
		host_sort(files, count, sizeof(ListedFile), compare_paths, walk.names.bytes);

		/* Two alternatives of a glob can match the same file. */
		for (size_t i = 0; i < count; i++)
			if (i == 0 || compare_paths(&files[i - 1], &files[i], walk.names.bytes) != 0)
				listing->files[listing->count++] = files[i];
		memcpy(&listing->files[listing->count], buffer_text(&walk.names).bytes, walk.names.length);
	}
	arena_delete(scratch);
	return listing;
}

Volume
estimate_volume(Arena *arena, const char *path)
{
	Volume volume = {0};
	Problem ignored = {0};
	Listing head = {.follow_links = true};
	Walk walk = {.head = &head, .arena = arena_create(arena), .sample = &volume};

	walk.linked_folders.arena = walk.arena;
	walk_path(&walk, path, &ignored);
	arena_delete(walk.arena);
	return volume;
}
