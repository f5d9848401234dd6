/*
 * main.c
 *	  generate LAYOUT SEED: writes the files that standard input asks for.
 *
 * Each input line is a job, "USAF WBAN YEAR COUNT PATH".  Consecutive jobs
 * with one path share the file, which is gzipped if its name ends in .gz.
 * Prints the bytes and lines of text written.
 */
#include "generate.h"

#include <err.h>
#include <stdarg.h>
#include <zlib.h>

static const struct
{
	const char *name;
	void (*write)(const Job *job);
} layouts[] = {
	{"isd", write_isd},
	{"isd-csv", write_isd_csv},
	{"isd-lite", write_isd_lite},
	{"ghcn-hourly", write_ghcn_hourly},
	{"gsod", write_gsod},
	{"gsod-csv", write_gsod_csv},
	{"ghcn-dly", write_ghcn_dly},
	{"ghcn-csv", write_ghcn_csv},
	{"ghcn-wide", write_ghcn_wide},
	{"ssod", write_ssod},
	{"lcd", write_lcd},
	{"stations", write_stations},
	{"classic", write_classic_trips},
	{"quoted", write_quoted_trips},
	{"month-first", write_month_first_trips},
	{"lyft", write_lyft_trips},
	{"lyft-month", write_lyft_month},
	{"readings", write_readings},
	{"words", write_words},
};

static gzFile output;
static char output_path[4096];
static long total_bytes;
static long total_lines;

void
emit(const char *format, ...)
{
	char text[4096];
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (length >= (int) sizeof(text) || gzwrite(output, text, length) != length)
		err(1, "could not write %s", output_path);
	total_bytes += length;
	for (const char *c = text; (c = strchr(c, '\n')) != NULL; c++)
		total_lines++;
}

static void
close_output(void)
{
	if (output != NULL && gzclose(output) != Z_OK)
		err(1, "could not write %s", output_path);
}

static void
open_output(const char *path)
{
	const char *suffix = strrchr(path, '.');

	close_output();
	snprintf(output_path, sizeof(output_path), "%s", path);
	output = gzopen(path, suffix && strcmp(suffix, ".gz") == 0 ? "wb6" : "wbT");
	if (output == NULL)
		err(1, "could not create %s", path);
	gzbuffer(output, 1 << 16);
}

int
main(int argc, char **argv)
{
	char path[sizeof(output_path)];
	Job job;
	int layout = 0;

	if (argc != 3)
		errx(2, "usage: generate LAYOUT SEED <JOBS");
	while (strcmp(layouts[layout].name, argv[1]) != 0)
		if (++layout == lengthof(layouts))
			errx(2, "unknown layout %s", argv[1]);

	/* NOLINTNEXTLINE(cert-err34-c): the jobs come from inputs.py */
	while (scanf("%d %d %d %ld %4095[^\n]", &job.usaf, &job.wban, &job.year, &job.count, path) == 5)
	{
		job.start = timegm(&(struct tm){.tm_year = job.year - 1900, .tm_mday = 1});
		if (strcmp(path, output_path) != 0)
			open_output(path);
		/* A job's text must not depend on which process or file it goes to. */
		reseed((strtoull(argv[2], NULL, 10) * 1000000 + job.usaf) * 10000 + job.year);
		layouts[layout].write(&job);
	}
	close_output();
	printf("%ld %ld\n", total_bytes, total_lines);
	return 0;
}
