/*
 * test_sharing.c
 *		Readers that share their work find exactly what one reader does.
 */
#include "support/samples.h"
#include "support/scan.h"

#define TRIP_HEADER "tripduration,start station name,bikeid"

static const char *const line_ends[] = {"\n", "\r\n", "\r"};

static Outcome *
compare_with_one_reader(Arena *arena, Scan scan, int rounds)
{
	Outcome *alone = run_scan(arena, scan);

	for (int round = 0; round < rounds; round++)
	{
		scan.readers = 2 + (int) random_below(MAX_READERS - 1);
		require_same_outcome(run_scan(arena, scan), alone);
	}
	return alone;
}

/* Long rows and blank lines up to a few bytes before the next block. */
static void
approach_edge(ByteBuffer *out, const char *before, const char *after, const char *line_end)
{
	size_t goal = (out->length / BLOCK_BYTES + 1) * BLOCK_BYTES - random_below(24);

	while (out->length + 3000 < goal)
	{
		put_pattern(out, before);
		put_run(out, 'x', 1 + random_below(2900));
		put_pattern(out, after);
		put_pattern(out, line_end);
	}
	if (out->length < goal)
		put_run(out, line_end[0], goal - out->length);
}

static void
put_trouble(ByteBuffer *out, const char *line_end)
{
	static const char *const parts[] = {"###,\"two\nlines\",#",
										"###,\"two\r\nlines\",#",
										"###,\"\n\n#,fake,#\n\",#",
										"###,\"never closed,#",
										"###,6\" stray,#",
										"###,closed\",#",
										"###,\"a\"\"\n\"\"\",#",
										"###, \"a,\nb\" ,#",
										"###,short",
										"bad,value,#",
										TRIP_HEADER,
										"\"",
										"###,plain,#",
										"###,\xff,#",
										""};
	static const size_t lengths[] = {5000, BLOCK_BYTES, MAX_RECORD_BYTES - 12,
									 MAX_RECORD_BYTES + BLOCK_BYTES};

	if (one_in(16))
	{
		bool quoted = one_in(2);

		put_pattern(out, quoted ? "###,\"\n" : "###,");
		put_run(out, quoted && one_in(2) ? '\n' : 'y', PICK(lengths) + random_below(12));
		put_pattern(out, quoted ? "\",#" : ",#");
	}
	else
		put_pattern(out, PICK(parts));
	put_pattern(out, line_end);
}

static Text
troubled_trips(Arena *arena)
{
	const char *line_end = PICK(line_ends);
	ByteBuffer out = {arena};

	put(&out, TRIP_HEADER "%s", line_end);
	for (size_t edges = 2 + random_below(4); edges > 0; edges--)
	{
		const char *quote = one_in(3) ? "\"" : "";

		/* The thousands of a duration tell the blocks apart. */
		approach_edge(&out, printed(arena, "%zu###,%s", edges, quote),
					  printed(arena, "%s,#", quote), line_end);
		for (size_t count = random_below(5); count > 0; count--)
			put_trouble(&out, line_end);
	}
	out.length -= random_below(3);
	return buffer_text(&out);
}

/* A stream is framed front to back, so gzip shows what the blocks' edges must not change. */
TEST(sharing_troubled_csv)
{
	unsigned kinds = 0;

	for (int seed = 0; seed < 120; seed++, arena_reset(arena))
	{
		Scan scan = {default_schema(arena, "bike"), temporary_folder(arena)};
		Outcome *alone;
		Text content;

		describe_case("seed %d", seed);
		seed_random(seed);
		write_file(scan.path, "trips", content = troubled_trips(arena));
		alone = compare_with_one_reader(arena, scan, 3);
		write_file(scan.path, "trips", gzip_of(arena, content, 0));
		require_same_outcome(run_scan(arena, scan), alone);
		kinds |= alone->kinds;
	}
	REQUIRE_EQUAL(kinds, 1 << PROBLEM_VALUE | 1 << PROBLEM_ENCODING | 1 << PROBLEM_RECORD |
							 1 << PROBLEM_LONG_RECORD);
}

static void
keep_part(void *parts, int file, bool is_part, Text body)
{
	Text copy = {arena_text(((ByteBuffer *) parts)->arena, body), body.length};
	EntryPart part = entry_part_read(&copy);

	buffer_append(parts, &part, sizeof(part));
}

TEST(sharing_an_index_skips_only_blocks_without_a_match)
{
	int64_t skipped = 0;

	for (int seed = 0; seed < 120; seed++, arena_reset(arena))
	{
		ByteBuffer parts = {arena};
		ByteBuffer filter = {arena};
		IndexerSetup indexer = {.emit = keep_part, .context = &parts};
		Scan scan = {default_schema(arena, "bike"), temporary_folder(arena),
					 .readers = 1 + seed % 3, .indexer = &indexer};
		Filter model = {.kind = FILTER_VALUES, .column = column_id(scan.schema, "duration_s")};
		int64_t least = seed % 4 * 1000;
		Outcome *unaided;
		Outcome *aided;

		describe_case("seed %d", seed);
		seed_random(seed);
		write_file(scan.path, "trips", troubled_trips(arena));
		filter_add_values(&filter, &model, (int64_t[]){least, least + 1000}, 2);
		scan.filter = (const Filter *) filter.bytes;
		unaided = run_scan(arena, scan);

		scan.indexer = NULL;
		scan.entry =
			(Entry){(const EntryPart *) parts.bytes, (int) (parts.length / sizeof(EntryPart))};
		aided = run_scan(arena, scan);
		REQUIRE_EQUAL(aided->rows, unaided->rows);
		REQUIRE(has_same_rows(aided, unaided));
		skipped += aided->counters.counts[BLOCKS_SKIPPED];
	}
	REQUIRE(skipped > 20);
}

/* CR LF counts once. */
static int64_t
count_lines(Text text)
{
	int64_t lines = 0;

	for (size_t at = 0; at < text.length; at++)
		lines += text.bytes[at] == '\r' || (text.bytes[at] == '\n' && text.bytes[at - 1] != '\r');
	return lines;
}

TEST(sharing_keeps_line_numbers)
{
	for (int seed = 0; seed < 30; seed++, arena_reset(arena))
	{
		const char *line_end = line_ends[seed % COUNT_OF(line_ends)];
		Scan scan = {default_schema(arena, "bike"), temporary_folder(arena)};
		ByteBuffer out = {arena};
		int64_t lines[3];
		Outcome *alone;

		describe_case("seed %d", seed);
		seed_random(seed);
		put(&out, TRIP_HEADER "%s", line_end);
		for (int i = 0; i < COUNT_OF(lines); i++)
		{
			approach_edge(&out, "###,\"a\nb", "\",#", line_end);
			put(&out, "1,\"a%sb\",1%s", line_end, line_end);
			lines[i] = count_lines(buffer_text(&out)) + 1;
			put(&out, "1,short%s", line_end);
		}
		write_file(scan.path, "trips", buffer_text(&out));
		alone = compare_with_one_reader(arena, scan, 3);
		REQUIRE_EQUAL(alone->problems, COUNT_OF(lines));
		for (int i = 0; i < COUNT_OF(lines); i++)
			REQUIRE(strstr(problems_of(alone), printed(arena, ":%lld:", (long long) lines[i])));
	}
}

static void
ignore_batch(Batch *batch, void *context)
{
}

TEST(sharing_words_across_edges)
{
	for (int seed = 0; seed < 20; seed++, arena_reset(arena))
	{
		Scan scan = {default_schema(arena, "words"), temporary_folder(arena)};
		ByteBuffer out = {arena};
		int64_t words = 0;
		int64_t too_long = 0;
		Outcome *alone;

		describe_case("seed %d", seed);
		seed_random(seed);
		while (out.length < 5 * BLOCK_BYTES)
		{
			size_t length =
				one_in(400) ? MAX_RECORD_BYTES + random_below(2) : 1 + random_below(3000);

			put_run(&out, 'w', length);
			put_run(&out, " \t\n\r"[random_below(4)], 1 + random_below(3000));
			*(length > MAX_RECORD_BYTES ? &too_long : &words) += 1;
		}
		write_file(scan.path, "words", buffer_text(&out));
		alone = compare_with_one_reader(arena, scan, 2);
		REQUIRE_EQUAL(alone->rows, words);
		REQUIRE_EQUAL(alone->problems, too_long);
	}
}

/* The most records that a block can hold. */
TEST(sharing_blocks_of_one_letter_words)
{
	Scan scan = {default_schema(arena, "words"), .readers = 2, .look = ignore_batch};
	ByteBuffer out = {arena};

	for (int i = 0; i < 2 * BLOCK_BYTES; i++)
		put_text(&out, text_of("a "));
	REQUIRE_EQUAL(scan_content(arena, scan, buffer_text(&out))->rows, 2 * BLOCK_BYTES);
}

TEST(sharing_every_layout)
{
	for (const Sample *sample = samples; sample < samples + sample_count; sample++)
	{
		Scan scan = {default_schema(arena, sample->format), temporary_folder(arena)};
		Outcome *one = scan_content(arena, scan, sample_text(arena, sample, 1));
		int records = 2 * BLOCK_BYTES / (int) strlen(sample->record);
		Outcome *alone;

		describe_case("%s", sample->record);
		write_file(scan.path, SAMPLE_NAME, sample_text(arena, sample, records));
		alone = compare_with_one_reader(arena, scan, 1);
		REQUIRE_THAT(alone->problems == 0 && one->rows > 0, "%s", problems_of(alone));
		REQUIRE_EQUAL(alone->rows, records * one->rows);
		arena_reset(arena);
	}
}

TEST(sharing_archives)
{
	static const Packing outer[] = {TAR, ZIP, ZIP_STORED, ZIP64};

	for (int seed = 0; seed < 40; seed++, arena_reset(arena))
	{
		Scan scan = {default_schema(arena, "isd"), temporary_folder(arena)};
		bool is_damaged = seed % 2 == 1;
		Packed members[10];
		int64_t records = 0;
		Outcome *alone;
		Text archive;

		describe_case("seed %d", seed);
		seed_random(seed);

		/* Only a file of several blocks gets help. */
		members[0] = (Packed){".hidden", noise(arena, BLOCK_BYTES)};
		for (int i = 1; i < COUNT_OF(members); i++)
		{
			int count = (int) random_below(40);
			Text content = pack(arena, random_below(PACKING_COUNT),
								sample_text(arena, first_sample("isd"), count));

			if (is_damaged && one_in(4))
				content.length = random_below(content.length);
			members[i] = (Packed){printed(arena, "%d/data", i), content};
			records += count;
		}
		archive = archive_of(arena, PICK(outer), members, COUNT_OF(members));
		if (is_damaged && one_in(2))
			archive.length -= random_below(archive.length - BLOCK_BYTES);
		write_file(scan.path, "archive", archive);
		alone = compare_with_one_reader(arena, scan, 3);
		if (!is_damaged)
			REQUIRE_THAT(alone->rows == records && alone->problems == 0, "%s", problems_of(alone));
	}
}
