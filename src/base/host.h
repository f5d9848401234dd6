/*
 * host.h
 *		What the reading layers need from the program around them.
 *
 * PostgreSQL supplies these in pg/host.c; the fuzzers bring their own.  Any
 * of them may leave by longjmp, so whatever needs releasing hangs on an arena.
 */
#ifndef NCDC_HOST_H
#define NCDC_HOST_H

#include "base/text.h"

typedef struct Arena Arena;

extern Arena *arena_create(Arena *parent);
extern void arena_reset(Arena *arena); /* deletes its children too */
extern void arena_delete(Arena *arena);
extern void arena_on_reset(Arena *arena, void (*release)(void *), void *resource);

extern void *arena_alloc(Arena *arena, size_t size);				/* not cleared */
extern void *arena_resize(Arena *arena, void *memory, size_t size); /* memory may be NULL */

/* States an invariant, never a fact about input.  Every test build defines NCDC_ASSERTIONS. */
#ifdef NCDC_ASSERTIONS
#define NCDC_ASSERT(condition) ((condition) ? (void) 0 : host_fail(#condition, __FILE__, __LINE__))
#else
#define NCDC_ASSERT(condition) ((void) sizeof(condition))
#endif
extern void host_fail(const char *condition, const char *file, int line) __attribute__((noreturn));

/* As openat(2), but counted among the program's descriptors, and closed with the arena. */
extern int host_open(Arena *arena, int folder, const char *name, int flags);

extern void host_check_interrupts(void);
extern void host_pause(void); /* for about a millisecond, while another process is awaited */
extern void host_sort(void *items, size_t count, size_t size,
					  int (*compare)(const void *, const void *, void *), void *context);

/* Turns file text into database text, in place or into the arena; false if it is invalid. */
extern bool host_convert_text(Arena *arena, int encoding, Text *text);

/* A path as padded database text, with \xNN for each byte that is invalid there. */
extern Text host_file_name(Arena *arena, const char *path);
extern bool host_like(Text value, Text pattern);

#endif
