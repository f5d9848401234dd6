/*
 * test_archives.c
 *		Corners of tar and zip in which libarchive alone would hide a loss or misname it.
 */
#include <locale.h>
#include <stdio.h>

#include "support/samples.h"
#include "support/scan.h"

#define READING text_of("20150601 21.5\n")

#define TAR_BLOCK 512
#define TAR_CHECKSUM_AT 148
#define TAR_TYPE_AT 156
#define TAR_MAGIC_AT 257

/* From a local header's start; each is two bytes further on in the directory. */
#define ZIP_FLAGS_AT 6
#define ZIP_METHOD_AT 8
#define ZIP_CHECKSUM_AT 14
#define ZIP_CHECKSUM_AND_SIZES 12

static Outcome *
scan_readings(Arena *arena, Text content)
{
	return scan_content(arena, (Scan){default_schema(arena, "readings")}, content);
}

static void
require_outcome(const Outcome *outcome, int64_t rows, ProblemKind kind)
{
	REQUIRE_THAT(outcome->rows == rows && outcome->kinds == (kind != PROBLEM_NONE) << kind,
				 "%lld rows\n%s", (long long) outcome->rows, problems_of(outcome));
}

static void
renew_checksum(char *header)
{
	unsigned sum = 0;

	memset(header + TAR_CHECKSUM_AT, ' ', 8);
	for (int at = 0; at < TAR_BLOCK; at++)
		sum += (unsigned char) header[at];
	(void) snprintf(header + TAR_CHECKSUM_AT, 7, "%06o", sum);
}

static void
set_in_zip(Text zip, int at, char byte)
{
	((char *) zip.bytes)[at] = byte;
	((char *) memmem(zip.bytes, zip.length, "PK\1\2", 4))[at + 2] = byte;
}

TEST(archive_cut_anywhere_is_noticed)
{
	static const Packing packings[] = {TAR, ZIP, ZIP_STORED, ZIP64};
	Packed members[] = {{"a.zip", pack(arena, ZIP, READING)}, {"b", READING}};

	for (int i = 0; i < COUNT_OF(packings); i++)
	{
		Text whole = archive_of(arena, packings[i], members, COUNT_OF(members));
		bool is_tar = packings[i] == TAR;

		/* Nothing is lost with the end mark, or with the length of a zip's comment. */
		size_t needed = whole.length - (is_tar ? 2 * TAR_BLOCK : 2);

		require_outcome(scan_readings(arena, whole), 2, PROBLEM_NONE);
		for (size_t length = 1; length < needed; length += is_tar ? 7 : 1)
		{
			describe_case("packing %d, %zu of %zu bytes", packings[i], length, whole.length);
			REQUIRE(scan_readings(arena, text_slice(whole, 0, length))->problems > 0);
		}
	}
}

TEST(archive_without_members_has_no_rows)
{
	require_outcome(scan_readings(arena, archive_of(arena, ZIP, NULL, 0)), 0, PROBLEM_NONE);
}

TEST(archive_in_the_oldest_tar_format)
{
	Text tar = pack(arena, TAR, READING);

	memset((char *) tar.bytes + TAR_MAGIC_AT, 0, TAR_BLOCK - TAR_MAGIC_AT);
	renew_checksum((char *) tar.bytes);
	require_outcome(scan_readings(arena, tar), 1, PROBLEM_NONE);
}

TEST(archive_with_a_hard_link_loses_no_rows_in_silence)
{
	Text tar = archive_of(arena, TAR, (Packed[]){{"a", READING}, {"b", text_of("")}}, 2);
	char *header = (char *) tar.bytes + 2 * TAR_BLOCK;
	Outcome *outcome;

	/* The type is followed by the link's target. */
	memcpy(header + TAR_TYPE_AT, "1a", sizeof("1a"));
	renew_checksum(header);
	outcome = scan_readings(arena, tar);
	REQUIRE_EQUAL(outcome->rows + outcome->problems, 2);
}

TEST(archive_that_is_sound_but_unreadable_is_not_called_damaged)
{
	const char encrypted = 1;
	const char deflate64 = 9;
	Text zip;

	set_in_zip(zip = pack(arena, ZIP, READING), ZIP_FLAGS_AT, encrypted);
	require_outcome(scan_readings(arena, zip), 0, PROBLEM_UNSUPPORTED);
	set_in_zip(zip = pack(arena, ZIP, READING), ZIP_METHOD_AT, deflate64);
	require_outcome(scan_readings(arena, zip), 0, PROBLEM_UNSUPPORTED);
}

/* libarchive writes a member's checksum after its data; most programs put it in the header. */
static void
move_checksum_to_header(Text zip)
{
	const char *listed = memmem(zip.bytes, zip.length, "PK\1\2", 4);

	memcpy((char *) zip.bytes + ZIP_CHECKSUM_AT, listed + ZIP_CHECKSUM_AT + 2,
		   ZIP_CHECKSUM_AND_SIZES);
	set_in_zip(zip, ZIP_FLAGS_AT, 0);
}

TEST(archive_member_that_has_lost_its_packed_size_is_damaged)
{
	Text zip = pack(arena, ZIP_STORED, READING);

	move_checksum_to_header(zip);
	set_in_zip(zip, ZIP_CHECKSUM_AT + 4, 0);
	require_outcome(scan_readings(arena, zip), 0, PROBLEM_DAMAGED);
}

/* Noise does not shrink, so these sizes end the packed data on each side of a read's end. */
TEST(archive_checksum_is_verified_wherever_it_lies)
{
	for (size_t size = HEAD_BYTES - 160; size < HEAD_BYTES; size++, arena_reset(arena))
	{
		Text content = joined(arena, READING, noise(arena, size));
		Text zip = pack(arena, ZIP, content);
		Outcome *outcome;

		describe_case("%zu bytes", size);
		if (size % 4 == 0)
			move_checksum_to_header(zip);
		outcome = scan_readings(arena, zip);
		REQUIRE(outcome->rows > 0 && (outcome->kinds & 1 << PROBLEM_DAMAGED) == 0);
		((char *) zip.bytes)[zip.length / 2] ^= 1;
		REQUIRE(scan_readings(arena, zip)->kinds & 1 << PROBLEM_DAMAGED);
	}
}

TEST(archive_names_do_not_depend_on_the_locale)
{
	static const char *const locales[] = {"C", "C.UTF-8"};
	const char names_are_utf8 = 8;
	Text zip = archive_of(arena, ZIP, &(Packed){"Z\xc3\xbcrich", text_of("nonsense")}, 1);

	set_in_zip(zip, ZIP_FLAGS_AT + 1, names_are_utf8);
	for (int i = 0; i < COUNT_OF(locales); i++)
	{
		const char *problems;

		REQUIRE(setlocale(LC_CTYPE, locales[i]) != NULL);
		problems = problems_of(scan_readings(arena, zip));
		REQUIRE_THAT(strstr(problems, "/Z\xc3\xbcrich:") != NULL, "%s", problems);
	}
}

TEST(archive_nesting_ends_at_the_limit)
{
	static const Packing packings[] = {GZIP, TAR, ZIP};

	for (int round = 0; round < 30; round++, arena_reset(arena))
	{
		Text content = READING;

		for (int layer = 0; layer < MAX_NESTING; layer++)
			content = pack(arena, PICK(packings), content);
		require_outcome(scan_readings(arena, content), 1, PROBLEM_NONE);
		require_outcome(scan_readings(arena, pack(arena, PICK(packings), content)), 0,
						PROBLEM_LIMIT);
	}
}
