/*
 * test_damage.c
 *		Files of every layout, damaged in 11,500 ways: each gives an error or an answer.
 *
 * The sanitizers and the checks of every scan see to "never a crash".
 */
#include "support/samples.h"
#include "support/scan.h"

#define DAMAGES_OF_EACH_FILE 50

/* The result is never empty. */
static Text
damaged(Arena *arena, Text whole)
{
	static const char *const insertions[] = {"\"", ",", "\n", "\r", "-", " ", "\xff", "9999999999"};
	size_t near = random_below(LESSER(whole.length, 32));
	size_t at = one_in(8) ? near : one_in(8) ? whole.length - 1 - near : random_below(whole.length);
	size_t length = 1 + random_below(one_in(2) ? 4 : 600);
	ByteBuffer out = {arena};

	put_text(&out, text_slice(whole, 0, at));
	switch (random_below(8))
	{
		case 0: /* a flipped bit */
			put_run(&out, (char) (whole.bytes[at++] ^ 1 << random_below(8)), 1);
			break;
		case 1: /* a download that broke off */
			at = whole.length;
			break;
		case 2: /* a lost range */
			at += length;
			break;
		case 3: /* a hole */
			put_run(&out, '\0', text_slice(whole, at, length).length);
			at += length;
			break;
		case 4: /* a range overwritten */
			put_text(&out, noise(arena, length));
			at += length;
			break;
		case 5: /* a download resumed too early */
			at -= LESSER(at, length);
			break;
		case 6: /* a transfer in text mode */
			for (; at < whole.length; at++)
				put_text(&out,
						 whole.bytes[at] == '\n' ? text_of("\r\n") : text_slice(whole, at, 1));
			break;
		default:
			put_text(&out, text_of(PICK(insertions)));
	}
	put_text(&out, text_from(whole, at));
	return out.length > 0 ? buffer_text(&out) : text_slice(whole, 0, 1);
}

static int
count_names(Text file)
{
	int count = 0;

	for (size_t at = 0; at < file.length; at++)
		count += file.bytes[at] == SAMPLE_NAME[0] && text_begins(text_from(file, at), SAMPLE_NAME);
	return count;
}

/*
 * Without its first bytes a packed file is text, in which anything is a word.
 * And no checksum covers a zip member's name, which can hide it or name its station.
 */
static bool
is_same_file(Text content, Text whole)
{
	return text_equal(text_slice(content, 0, 2), text_slice(whole, 0, 2)) &&
		   codec_of_content(content) == codec_of_content(whole) &&
		   (!text_begins(whole, "PK") || count_names(content) >= count_names(whole));
}

/* What is left is then a sound file. */
static bool
is_cut_between_streams(Text content, Text whole)
{
	return text_equal(content, text_slice(whole, 0, content.length)) &&
		   text_begins(text_from(whole, content.length), "\x1f\x8b\x08");
}

/* With a checksum, a file that raises no problem must have all of its rows unchanged. */
static void
damage_files(Arena *arena, const Packing *packings, int packing_count, int damages,
			 bool has_checksum)
{
	int noticed = 0;

	for (int file = 0; file < damages / DAMAGES_OF_EACH_FILE; file++, arena_reset(arena))
	{
		const Sample *sample = &samples[file % sample_count];
		Packing packing = packings[random_below(packing_count)];
		int records = one_in(20) ? 2 * HEAD_BYTES / (int) strlen(sample->record) : 20;
		Text whole = pack(arena, packing, sample_text(arena, sample, records));
		Scan scan = {default_schema(arena, sample->format), temporary_folder(arena)};
		Outcome *sound = scan_content(arena, scan, whole);

		REQUIRE_THAT(sound->problems == 0 && sound->rows >= records, "%s", problems_of(sound));
		for (int damage = 0; damage < DAMAGES_OF_EACH_FILE; damage++)
		{
			Text content = damaged(arena, whole);
			Outcome *outcome;

			describe_case("file %d (%s, packing %d), damage %d, left in %s", file, sample->format,
						  packing, damage, scan.path);
			scan.stops = one_in(2);
			write_file(scan.path, SAMPLE_NAME, content);
			outcome = run_scan(arena, scan);
			noticed += outcome->problems > 0;

			if (has_checksum && is_same_file(content, whole) &&
				!is_cut_between_streams(content, whole))
				REQUIRE_THAT(outcome->problems > 0 || has_same_rows(outcome, sound),
							 "%lld of %lld rows passed as whole", (long long) outcome->rows,
							 (long long) sound->rows);
		}
	}
	REQUIRE(noticed > damages / 2);
}

TEST(damage_to_plain_files)
{
	damage_files(arena, (Packing[]){PLAIN, PLAIN, PLAIN, TAR, GZIP_IN_TAR}, 5, 4000, false);
}

TEST(damage_to_zip_files)
{
	damage_files(arena, (Packing[]){ZIP, ZIP_STORED, ZIP64, ZIP_IN_ZIP}, 4, 2000, true);
}

TEST(gzip_with_damage_never_passes_as_whole)
{
	damage_files(arena, (Packing[]){GZIP, GZIP, GZIP_MEMBERS, TAR_GZIP}, 4, 4000, true);
}

TEST(damage_to_other_codecs_never_passes_as_whole)
{
	damage_files(arena, (Packing[]){ZSTD, XZ, BZIP2}, 3, 1500, true);
}
