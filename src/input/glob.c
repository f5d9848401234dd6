/*
 * glob.c
 *		What a path with wildcards and braces stands for, judged by names alone.
 */
#include "input/glob.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/problem.h"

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

/* Each level takes a pair of braces out of the glob, so a path's length bounds the depth. */
static bool
expand_into(ByteBuffer *items, char *glob)
{
	const char *open = strchr(glob, '{');
	const char *close = open;
	size_t room = strlen(glob);

	while (close != NULL && *close != '}')
		close = alternative_end(close + 1);
	if (close == NULL)
	{
		*(char **) buffer_extend(items, sizeof(char *)) = glob;
		return items->length <= MAX_PATTERNS * sizeof(char *);
	}
	for (const char *next = open; next < close; next = alternative_end(next + 1))
	{
		char *pattern = arena_alloc(items->arena, room);

		(void) snprintf(pattern, room, "%.*s%.*s%s", (int) (open - glob), glob,
						(int) (alternative_end(next + 1) - next - 1), next + 1, close + 1);
		if (!expand_into(items, pattern))
			return false;
	}
	return true;
}

bool
glob_expand(Arena *arena, const char *glob, Patterns *patterns)
{
	ByteBuffer items = {.arena = arena};
	bool fits = expand_into(&items, arena_text(arena, text_of(glob)));

	*patterns = (Patterns){(int) (items.length / sizeof(char *)), (char **) items.bytes};
	return fits;
}

bool
glob_covers(const char *pattern, const char *path)
{
	return fnmatch(pattern, path, FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0;
}
