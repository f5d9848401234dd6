/*
 * support.h
 *		What all tests and fuzz targets use: checks, random numbers, text and files.
 */
#ifndef NCDC_TEST_SUPPORT_H
#define NCDC_TEST_SUPPORT_H

#include <setjmp.h>

#include "base/buffer.h"
#include "base/calendar.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

extern _Noreturn void fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);

#define REQUIRE_THAT(condition, ...)                                                               \
	((condition) ? (void) 0 : fail(__FILE__, __LINE__, __VA_ARGS__))
#define REQUIRE(condition) REQUIRE_THAT(condition, "%s", #condition)
#define REQUIRE_EQUAL(got, expected) require_equal(__FILE__, __LINE__, #got, got, expected)

static inline void
require_equal(const char *file, int line, const char *what, int64_t got, int64_t expected)
{
	if (got != expected)
		fail(file, line, "%s is %lld, not %lld", what, (long long) got, (long long) expected);
}

/* Shown with any failure, to tell which of many cases it was. */
extern void describe_case(const char *format, ...) PRINTF_LIKE(1);

/* Defines a test, which gets an arena and runs in a process of its own. */
#define TEST(name)                                                                                 \
	static void name(Arena *arena);                                                                \
	__attribute__((constructor)) static void add_##name(void)                                      \
	{                                                                                              \
		add_test(#name, name);                                                                     \
	}                                                                                              \
	static void name(Arena *arena)

extern void add_test(const char *name, void (*run)(Arena *));

extern void seed_random(uint64_t seed);
extern uint64_t random_bits(void);

static inline size_t
random_below(size_t limit)
{
	return limit > 0 ? random_bits() % limit : 0;
}

static inline bool
one_in(size_t odds)
{
	return random_below(odds) == 0;
}

#define PICK(array) ((array)[random_below(COUNT_OF(array))])

extern void put(ByteBuffer *out, const char *format, ...) PRINTF_LIKE(2);
extern void put_run(ByteBuffer *out, char byte, size_t count);
extern char *printed(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
extern Text noise(Arena *arena, size_t length);
extern Text joined(Arena *arena, Text first, Text second);

static inline void
put_text(ByteBuffer *out, Text text)
{
	buffer_append(out, text.bytes, text.length);
}

/* 0 once the input has ended. */
extern unsigned take_byte(Text *input);

/* A new folder, which goes with the arena, as does any file in it. */
extern const char *temporary_folder(Arena *arena);
extern void write_file(const char *folder, const char *name, Text content);
extern Text read_file(Arena *arena, const char *path);

/* Five hours west of UTC, and four from 10 March to 3 November of each year. */
extern TimeZone *sample_zone(void);

/* host.c */
#define ENCODING_UTF8 0
#define ENCODING_LATIN1 1

/* What new memory holds.  No answer may depend on it. */
extern unsigned char fresh_memory_byte;

/* Where an error of arithmetic leaves to.  Any call is 1000 / x, or -1 for NULL. */
extern jmp_buf *on_arithmetic_error;

extern bool is_valid_utf8(Text text);

#endif
