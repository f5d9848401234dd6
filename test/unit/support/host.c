/*
 * host.c
 *		base/host.h without a server.  Each allocation is its own, so that overruns are seen.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support.h"

/* Filling all of every window would cost more than reading a small file does. */
#define FILLED_BYTES (32 * 1024)

/* Something that an arena releases: memory, a child, or a resource. */
typedef struct Holding
{
	struct Holding *older;
	void (*release)(void *);
	void *resource;
} Holding;

struct Arena
{
	Arena *parent;
	Holding *children;
	Holding *resources;
	Holding *memory;
};

unsigned char fresh_memory_byte = 0xa5;

/* A long quarantine makes each window a new mapping, which is slow. */
const char *
__asan_default_options(void)
{
	return "quarantine_size_mb=16:malloc_context_size=8";
}

static void
hold(Holding **list, void (*release)(void *), void *resource)
{
	Holding *holding = malloc(sizeof(Holding));

	REQUIRE(holding != NULL);
	*holding = (Holding){*list, release, resource};
	*list = holding;
}

static Holding **
find_holding(Holding **list, const void *resource)
{
	while (*list != NULL && (*list)->resource != resource)
		list = &(*list)->older;
	REQUIRE_THAT(*list != NULL, "it does not belong to this arena");
	return list;
}

static void
release_first(Holding **list)
{
	Holding holding = **list;

	free(*list);
	*list = holding.older;
	holding.release(holding.resource);
}

static void
destroy(void *arena)
{
	arena_reset(arena);
	free(arena);
}

Arena *
arena_create(Arena *parent)
{
	Arena *arena = calloc(1, sizeof(Arena));

	REQUIRE(arena != NULL);
	arena->parent = parent;
	if (parent != NULL)
		hold(&parent->children, destroy, arena);
	return arena;
}

/* In PostgreSQL's order. */
void
arena_reset(Arena *arena)
{
	while (arena->children != NULL)
		release_first(&arena->children);
	while (arena->resources != NULL)
		release_first(&arena->resources);
	while (arena->memory != NULL)
		release_first(&arena->memory);
}

void
arena_delete(Arena *arena)
{
	if (arena->parent != NULL)
		release_first(find_holding(&arena->parent->children, arena));
	else
		destroy(arena);
}

void
arena_on_reset(Arena *arena, void (*release)(void *), void *resource)
{
	hold(&arena->resources, release, resource);
}

void *
arena_alloc(Arena *arena, size_t size)
{
	void *memory = malloc(size);

	REQUIRE(memory != NULL);
	hold(&arena->memory, free, memory);
	return memset(memory, fresh_memory_byte, LESSER(size, FILLED_BYTES));
}

void *
arena_resize(Arena *arena, void *memory, size_t size)
{
	Holding *holding;

	if (memory == NULL)
		return arena_alloc(arena, size);
	holding = *find_holding(&arena->memory, memory);
	holding->resource = realloc(memory, size);
	REQUIRE(holding->resource != NULL);
	return holding->resource;
}

void
host_fail(const char *condition, const char *file, int line)
{
	(void) fprintf(stderr, "assertion \"%s\" failed in %s, line %d\n", condition, file, line);
	abort();
}

void
host_check_interrupts(void)
{
}

void
host_sort(void *items, size_t count, size_t size,
		  int (*compare)(const void *, const void *, void *), void *context)
{
	if (count > 0)
		qsort_r(items, count, size, compare, context);
}

/* Checks the lengths of sequences, and that there is no zero byte. */
bool
is_valid_utf8(Text text)
{
	int owed = 0;

	for (size_t at = 0; at < text.length; at++)
	{
		unsigned char byte = text.bytes[at];
		bool continues = (byte & 0xc0) == 0x80;

		if (byte == 0 || byte > 0xf4 || continues != (owed > 0))
			return false;
		owed = continues ? owed - 1 : (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
	}
	return owed == 0;
}

bool
host_convert_text(Arena *arena, int encoding, Text *text)
{
	char *converted;
	size_t length = 0;

	if (encoding == ENCODING_UTF8)
		return is_valid_utf8(*text);
	converted = arena_alloc(arena, 2 * text->length + TEXT_PADDING);
	for (size_t at = 0; at < text->length; at++)
	{
		unsigned char byte = text->bytes[at];

		if (byte == 0)
			return false;
		if (byte >= 0x80)
			converted[length++] = (char) (0xc0 | byte >> 6);
		converted[length++] = (char) (byte >= 0x80 ? byte & 0xbf : byte);
	}
	*text = (Text){converted, length};
	return true;
}

Text
host_file_name(Arena *arena, const char *path)
{
	ByteBuffer name = {arena};

	if (is_valid_utf8(text_of(path)))
		return text_of(arena_text(arena, text_of(path)));
	for (; *path != '\0'; path++)
		put(&name, (unsigned char) *path < 0x80 ? "%c" : "\\x%02x", (unsigned char) *path);
	return buffer_text(&name);
}

/* Knows only "%". */
bool
host_like(Text value, Text pattern)
{
	if (pattern.length == 0)
		return value.length == 0;
	if (pattern.bytes[0] == '%')
		return host_like(value, text_from(pattern, 1)) ||
			   (value.length > 0 && host_like(text_from(value, 1), pattern));
	return value.length > 0 && value.bytes[0] == pattern.bytes[0] &&
		   host_like(text_from(value, 1), text_from(pattern, 1));
}

static void
close_descriptor(void *descriptor)
{
	close((int) (intptr_t) descriptor);
}

int
host_open(Arena *arena, int folder, const char *name, int flags)
{
	int descriptor = openat(folder, name, flags | O_CLOEXEC);

	if (descriptor >= 0)
		arena_on_reset(arena, close_descriptor, (void *) (intptr_t) descriptor);
	return descriptor;
}

void
host_pause(void)
{
	usleep(1000);
}

TimeZone *
host_time_zone(const char *name)
{
	return sample_zone();
}

HostCall *
host_call_prepare(Arena *arena, const char *description)
{
	return NULL;
}

Scalar
host_call(HostCall *call, const Scalar *arguments)
{
	if (arguments[0].value == 0)
		host_arithmetic_error(DIVISION_BY_ZERO);
	return (Scalar){arguments[0].value != NULL_VALUE ? 1000 / arguments[0].value : -1};
}

jmp_buf *on_arithmetic_error;

void
host_arithmetic_error(ArithmeticError error)
{
	REQUIRE(on_arithmetic_error != NULL);
	longjmp(*on_arithmetic_error, 1);
}
