/*
 * lookahead.c
 *		Reading ahead in a text, to settle what its header leaves open.
 */
#include "text/records.h"

typedef struct MemoryStream
{
	Stream stream;
	Text rest;
	bool is_whole;
} MemoryStream;

static size_t
read_memory(Stream *stream, char *buffer, size_t size)
{
	MemoryStream *memory = (MemoryStream *) stream;
	size_t length = LESSER(size, memory->rest.length);

	/* The fault keeps a record that is cut from counting. */
	if (length < size && !memory->is_whole)
		problem_set(stream->fault, PROBLEM_LIMIT, NULL, "the rest is not in memory");
	memcpy(buffer, memory->rest.bytes, length);
	memory->rest = text_from(memory->rest, length);
	return length;
}

/* Returns whether "look" wants more. */
static bool
look_through(Arena *arena, const Records *records, Walker *walker, bool (*look)(Batch *, void *),
			 void *findings)
{
	Records *scout = records_create(arena, records->schema, walker, NULL);
	Batch *batch;

	if (records_recognise(scout)->layout != records->found.layout ||
		scout->found.verdict != TEXT_DATA)
		return true;
	records_start(scout, NULL);
	for (int64_t block = 0; records_seek(scout, block); block++)
		while ((batch = records_next(scout)) != NULL)
			if (!look(batch, findings))
				return false;
	return true;
}

/* The walker that looks ahead has passed the earlier members, but can read each only once. */
static Walker *
second_reading(Records *records, Arena *arena)
{
	if (records->habits.was_read_ahead)
		return walker_reopen(records->walker, arena);
	records->habits.was_read_ahead = true;
	return walker_look_ahead(records->walker, records->walker->depth);
}

void
records_scout(Records *records, bool (*look)(Batch *, void *), void *findings, size_t size)
{
	const Window *window = &records->walker->window;
	Arena *arena = arena_create(records->arena);
	void *nothing_found = memcpy(arena_alloc(arena, size), findings, size);
	bool wants_more = true;
	Walker *walker;

	/* What is in memory mostly settles it. */
	if (window->offset == 0)
	{
		MemoryStream memory = {.rest = {window->bytes, window->length}, .is_whole = window->at_end};

		walker = walker_create(arena);
		walker->path = records->walker->path;
		memory.stream = (Stream){read_memory, &walker->fault};
		window_start(&walker->window, &memory.stream, NULL);
		wants_more = look_through(arena, records, walker, look, findings) && !memory.is_whole;
	}
	if (wants_more && (walker = second_reading(records, arena)) != NULL)
		look_through(arena, records, walker, look, memcpy(findings, nothing_found, size));
	arena_delete(arena);
}
