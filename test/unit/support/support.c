/*
 * support.c
 *		What all tests and fuzz targets use: checks, random numbers, text and files.
 */
#include "support.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char current_case[256];
static uint64_t random_state;

void
fail(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void) fprintf(stderr, "%s:%d: ", file, line);
	(void) vfprintf(stderr, format, arguments);
	(void) fprintf(stderr, "\n%s\n", current_case);
	va_end(arguments);
	abort();
}

void
describe_case(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(current_case, sizeof(current_case), format, arguments);
	va_end(arguments);
}

void
seed_random(uint64_t seed)
{
	random_state = seed;
}

/* SplitMix64. */
uint64_t
random_bits(void)
{
	uint64_t bits = random_state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

/* Leaves a terminator after the buffer's end. */
static void
put_arguments(ByteBuffer *out, const char *format, va_list arguments)
{
	char *text;
	int length = vasprintf(&text, format, arguments);

	if (length < 0)
		abort();
	memcpy(buffer_extend(out, length), text, length + 1);
	free(text);
}

void
put(ByteBuffer *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	put_arguments(out, format, arguments);
	va_end(arguments);
}

char *
printed(Arena *arena, const char *format, ...)
{
	ByteBuffer out = {arena};
	va_list arguments;

	va_start(arguments, format);
	put_arguments(&out, format, arguments);
	va_end(arguments);
	return out.bytes;
}

void
put_run(ByteBuffer *out, char byte, size_t count)
{
	memset(buffer_extend(out, count), byte, count);
}

Text
noise(Arena *arena, size_t length)
{
	char *bytes = arena_alloc(arena, length);

	for (size_t at = 0; at < length; at++)
		bytes[at] = (char) random_bits();
	return (Text){bytes, length};
}

Text
joined(Arena *arena, Text first, Text second)
{
	ByteBuffer out = {arena};

	put_text(&out, first);
	put_text(&out, second);
	return buffer_text(&out);
}

unsigned
take_byte(Text *input)
{
	unsigned byte = input->length > 0 ? (unsigned char) input->bytes[0] : 0;

	*input = text_from(*input, 1);
	return byte;
}

static int
remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

static void
remove_folder(void *path)
{
	REQUIRE(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

const char *
temporary_folder(Arena *arena)
{
	const char *parent = getenv("TMPDIR");
	char *path = printed(arena, "%s/ncdc_unit.XXXXXX", parent != NULL ? parent : "/tmp");

	REQUIRE(mkdtemp(path) != NULL);
	arena_on_reset(arena, remove_folder, path);
	return path;
}

void
write_file(const char *folder, const char *name, Text content)
{
	int parent = open(folder, O_RDONLY | O_DIRECTORY);
	int file;

	/* Some file systems flush a file that is truncated and written again. */
	unlinkat(parent, name, 0);
	file = openat(parent, name, O_WRONLY | O_CREAT, 0644);
	REQUIRE(write(file, content.bytes, content.length) == (ssize_t) content.length);
	close(file);
	close(parent);
}

Text
read_file(Arena *arena, const char *path)
{
	int file = open(path, O_RDONLY);
	off_t size = lseek(file, 0, SEEK_END);
	char *bytes;

	REQUIRE_THAT(size >= 0, "cannot read %s", path);
	bytes = arena_alloc(arena, size);
	REQUIRE(pread(file, bytes, size, 0) == size);
	close(file);
	return (Text){bytes, size};
}

#define FIRST_ZONE_YEAR 1970
#define LAST_ZONE_YEAR 2499

TimeZone *
sample_zone(void)
{
	static ZonePeriod periods[2 * (LAST_ZONE_YEAR - FIRST_ZONE_YEAR + 1) + 1];
	static TimeZone zone = {periods};

	if (zone.count > 0)
		return &zone;
	for (int year = FIRST_ZONE_YEAR; year <= LAST_ZONE_YEAR; year++)
	{
		int64_t spring = civil_to_days(CIVIL_DAY(year, 3, 10)) * DAY_US + 7 * HOUR_US;
		int64_t autumn = civil_to_days(CIVIL_DAY(year, 11, 3)) * DAY_US + 6 * HOUR_US;

		periods[zone.count++] = (ZonePeriod){spring, -5 * HOUR_US};
		periods[zone.count++] = (ZonePeriod){autumn, -4 * HOUR_US};
	}
	periods[zone.count++] = (ZonePeriod){ZONE_HORIZON, -5 * HOUR_US};
	return &zone;
}
