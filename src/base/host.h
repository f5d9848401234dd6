/*
 * host.h
 *		What the reading layers need from the program around them.
 *
 * PostgreSQL supplies these in pg/host.c; the fuzzers bring their own.  Any
 * of them may leave by longjmp, so whatever needs releasing hangs on an arena.
 */
#ifndef NCDC_HOST_H
#define NCDC_HOST_H

#include "base/calendar.h"
#include "base/value.h"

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

/* A zone that the host has named, or if the name is empty the session's.  It lasts as long as the
 * process. */
extern TimeZone *host_time_zone(const char *name);

/* A function that the host has described.  A text result holds until its next call. */
typedef struct HostCall HostCall;

extern HostCall *host_call_prepare(Arena *arena, const char *description);
extern Scalar host_call(HostCall *call, const Scalar *arguments);

typedef enum ArithmeticError
{
	DIVISION_BY_ZERO,
	SMALLINT_OVERFLOW,
	INTEGER_OVERFLOW,
	FLOAT_OVERFLOW,
	FLOAT_UNDERFLOW
} ArithmeticError;

/* Raises the error that the host's own operator would. */
extern void host_arithmetic_error(ArithmeticError error) __attribute__((noreturn));

#endif
