/*
 * floor.c
 *	  floor FOLDER: the least that any reader must do.
 *
 * Two threads read every file under FOLDER, unpack those named .gz, .zst, .xz
 * or .bz2, and count the lines.  Prints the count and the seconds taken.
 */
#include <bzlib.h>
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#define BUFFER_BYTES (256 * 1024)
#define BLOCK_BYTES (8 * 1024 * 1024)

typedef enum Codec
{
	PLAIN,
	GZIP,
	ZSTD,
	XZ,
	BZIP2
} Codec;

static const char *const suffixes[] = {"", ".gz", ".zst", ".xz", ".bz2"};

typedef struct Decoders
{
	struct inflate_state gzip;
	ZSTD_DCtx *zstd;
	lzma_stream xz;
	bz_stream bzip2;
} Decoders;

/* A packed file, or one block of a plain file. */
typedef struct Unit
{
	const char *path;
	Codec codec;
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
	Codec codec = BZIP2;
	struct stat status = {.st_size = 1};

	while (codec != PLAIN && (suffix == NULL || strcmp(suffix, suffixes[codec]) != 0))
		codec--;
	if (codec == PLAIN && stat(path, &status) != 0)
		err(1, "%s", path);
	for (off_t start = 0; start < status.st_size; start += BLOCK_BYTES)
	{
		if (unit_count == capacity &&
			!(units = reallocarray(units, capacity = 2 * capacity + 64, sizeof(Unit))))
			err(1, "%s", path);
		units[unit_count++] = (Unit){path, codec, start};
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

static bool
start_decoder(Codec codec, Decoders *decoders)
{
	switch (codec)
	{
		case GZIP:
			isal_inflate_init(&decoders->gzip);
			decoders->gzip.crc_flag = ISAL_GZIP;
			return true;
		case ZSTD:
			return decoders->zstd != NULL || (decoders->zstd = ZSTD_createDCtx()) != NULL;
		case XZ:
			return lzma_stream_decoder(&decoders->xz, UINT64_MAX, 0) == LZMA_OK;
		case BZIP2:
			BZ2_bzDecompressEnd(&decoders->bzip2);
			return BZ2_bzDecompressInit(&decoders->bzip2, 0, 0) == BZ_OK;
		default:
			return true;
	}
}

/* Zstandard's buffers serve for all.  Returns 1 at the stream's end, and -1 if it is damaged. */
static int
decode(Codec codec, Decoders *decoders, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	size_t left;
	int status;

#define RUN(stream, call)                                                                          \
	((stream).next_in = (void *) ((char *) in->src + in->pos),                                     \
	 (stream).avail_in = in->size - in->pos, (stream).next_out = out->dst,                         \
	 (stream).avail_out = out->size, status = (call), in->pos = in->size - (stream).avail_in,      \
	 out->pos = out->size - (stream).avail_out)

	switch (codec)
	{
		case GZIP:
			RUN(decoders->gzip, isal_inflate(&decoders->gzip));
			return status != ISAL_DECOMP_OK ? -1 : decoders->gzip.block_state == ISAL_BLOCK_FINISH;
		case XZ:
			RUN(decoders->xz, lzma_code(&decoders->xz, LZMA_RUN));
			return status == LZMA_OK ? 0 : status == LZMA_STREAM_END ? 1 : -1;
		case BZIP2:
			RUN(decoders->bzip2, BZ2_bzDecompress(&decoders->bzip2));
			return status == BZ_OK ? 0 : status == BZ_STREAM_END ? 1 : -1;
		default:
			left = ZSTD_decompressStream(decoders->zstd, out, in);
			return ZSTD_isError(left) ? -1 : left == 0;
	}
}

static long
count_unpacked(const Unit *unit, Decoders *decoders, ZSTD_inBuffer packed)
{
	static _Thread_local uint8_t text[BUFFER_BYTES];
	ZSTD_outBuffer out;
	long lines = 0;
	int status;

	do
	{
		out = (ZSTD_outBuffer){text, sizeof(text), 0};
		if ((status = decode(unit->codec, decoders, &packed, &out)) < 0)
			errx(1, "%s is damaged", unit->path);
		lines += count_lines(text, out.pos);
	} while (status == 0 && (packed.pos < packed.size || out.pos == out.size));
	return lines;
}

static long
count_unit(const Unit *unit)
{
	static _Thread_local uint8_t buffer[BUFFER_BYTES];
	static _Thread_local Decoders decoders;
	bool is_packed = unit->codec != PLAIN;
	int fd = open(unit->path, O_RDONLY);
	off_t offset = unit->start;
	long lines = 0;
	ssize_t length;

	if (!start_decoder(unit->codec, &decoders))
		errx(1, "could not start to unpack %s", unit->path);
	do
	{
		if (fd < 0 || (length = pread(fd, buffer, sizeof(buffer), offset)) < 0)
			err(1, "%s", unit->path);
		if (!is_packed)
			lines += count_lines(buffer, length);
		else if (length > 0)
			lines += count_unpacked(unit, &decoders, (ZSTD_inBuffer){buffer, length, 0});
		offset += length;
	} while (length == sizeof(buffer) && (is_packed || offset < unit->start + BLOCK_BYTES));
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
