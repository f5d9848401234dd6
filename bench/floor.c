/*
 * floor.c
 *	  floor FOLDER: the least that any reader must do.
 *
 * Two threads read every file under FOLDER, inflate those named .gz, and count
 * the lines.  Prints the count and the seconds taken.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define BUFFER_BYTES (256 * 1024)
#define BLOCK_BYTES (8 * 1024 * 1024)

/* A gzip file, or one block of a plain file. */
typedef struct Unit
{
	const char *path;
	bool gzip;
	off_t start;
} Unit;

static Unit *units;
static size_t unit_count;
static atomic_size_t next_unit;
static atomic_long total_lines;

static void
add_file(const char *path)
{
	static size_t capacity;
	const char *suffix = strrchr(path, '.');
	bool gzip = suffix && strcmp(suffix, ".gz") == 0;
	struct stat status = {.st_size = 1};

	if (!gzip && stat(path, &status) != 0)
		err(1, "%s", path);
	for (off_t start = 0; start < status.st_size; start += BLOCK_BYTES)
	{
		if (unit_count == capacity &&
			!(units = reallocarray(units, capacity = 2 * capacity + 64, sizeof(Unit))))
			err(1, "%s", path);
		units[unit_count++] = (Unit){path, gzip, start};
	}
}

static void
add_folder(const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	char *child;

	if (folder == NULL)
		err(1, "%s", path);
	while ((entry = readdir(folder)) != NULL)
	{
		if (entry->d_name[0] == '.')
			continue;
		if (asprintf(&child, "%s/%s", path, entry->d_name) < 0)
			err(1, "%s", path);
		(entry->d_type == DT_DIR ? add_folder : add_file)(child);
	}
	closedir(folder);
}

static long
count_lines(const uint8_t *text, size_t length)
{
	const uint8_t *end = text + length;
	long lines = 0;

	for (; (text = memchr(text, '\n', end - text)) != NULL; text++)
		lines++;
	return lines;
}

static long
count_inflated(const Unit *unit, struct inflate_state *stream, uint8_t *packed, size_t length)
{
	static _Thread_local uint8_t text[BUFFER_BYTES];
	long lines = 0;

	stream->next_in = packed;
	stream->avail_in = length;
	do
	{
		stream->next_out = text;
		stream->avail_out = sizeof(text);
		if (isal_inflate(stream) != ISAL_DECOMP_OK)
			errx(1, "%s is damaged", unit->path);
		lines += count_lines(text, sizeof(text) - stream->avail_out);
	} while (stream->block_state != ISAL_BLOCK_FINISH &&
			 (stream->avail_in > 0 || stream->avail_out == 0));
	return lines;
}

static long
count_unit(const Unit *unit)
{
	static _Thread_local uint8_t buffer[BUFFER_BYTES];
	static _Thread_local struct inflate_state stream;
	int fd = open(unit->path, O_RDONLY);
	off_t offset = unit->start;
	long lines = 0;
	ssize_t length;

	isal_inflate_init(&stream);
	stream.crc_flag = ISAL_GZIP;
	do
	{
		if (fd < 0 || (length = pread(fd, buffer, sizeof(buffer), offset)) < 0)
			err(1, "%s", unit->path);
		lines += unit->gzip ? count_inflated(unit, &stream, buffer, length) :
							  count_lines(buffer, length);
		offset += length;
	} while (length == sizeof(buffer) && (unit->gzip || offset < unit->start + BLOCK_BYTES));
	close(fd);
	return lines;
}

static void *
count_units(void *unused)
{
	for (size_t i; (i = next_unit++) < unit_count;)
		total_lines += count_unit(&units[i]);
	return unused;
}

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int
main(int argc, char **argv)
{
	double start = now();
	pthread_t second;

	if (argc != 2)
		errx(2, "usage: floor FOLDER");
	add_folder(argv[1]);
	if (pthread_create(&second, NULL, count_units, NULL) != 0)
		errx(1, "could not start a thread");
	count_units(NULL);
	pthread_join(second, NULL);
	printf("%ld %.6f\n", (long) total_lines, now() - start);
	return 0;
}
