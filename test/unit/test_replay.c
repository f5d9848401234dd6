/*
 * test_replay.c
 *		The fuzz targets, on invented inputs and on those that once found a fault.
 */
#include <glob.h>

#include "fuzz/targets.h"

static void
replay(Arena *arena, const Target *target, int inventions)
{
	glob_t found = {0};

	glob(printed(arena, "faults/%s/*", target->name), 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
	{
		describe_case("%s", found.gl_pathv[i]);
		target->run(arena, read_file(arena, found.gl_pathv[i]));
	}
	globfree(&found);

	for (int seed = 0; seed < inventions; seed++)
	{
		ByteBuffer input = {arena};

		arena_reset(arena);
		describe_case("seed %d", seed);
		seed_random(seed);
		target->invent(&input);
		target->run(arena, buffer_text(&input));
	}
}

TEST(replay_files)
{
	replay(arena, &files_target, 400);
}

TEST(replay_vectors)
{
	replay(arena, &vectors_target, 10000);
}

TEST(replay_values)
{
	replay(arena, &values_target, 3000);
}

TEST(replay_cache)
{
	replay(arena, &cache_target, 400);
}

TEST(expressions_equal_one_row_at_a_time)
{
	replay(arena, &expressions_target, 1500);
}
