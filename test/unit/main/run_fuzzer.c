/*
 * run_fuzzer.c
 *		Gives libFuzzer the target that FUZZ_TARGET names, and seeds in the folder FUZZ_SEEDS.
 */
#include <stdlib.h>

#include "../fuzz/targets.h"

#define SEED_COUNT 400

static const Target *target;

static void
write_seeds(const char *folder)
{
	Arena *arena = arena_create(NULL);

	for (int seed = 0; seed < SEED_COUNT; seed++)
	{
		ByteBuffer input = {arena};

		seed_random(seed);
		target->invent(&input);
		write_file(folder, printed(arena, "seed-%d", seed), buffer_text(&input));
	}
	arena_delete(arena);
}

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const Target *targets[] = {&files_target, &vectors_target, &values_target, &cache_target,
							   &expressions_target};
	const char *name = getenv("FUZZ_TARGET");
	const char *seeds = getenv("FUZZ_SEEDS");

	for (int i = 0; name != NULL && i < COUNT_OF(targets); i++)
		if (strcmp(targets[i]->name, name) == 0)
			target = targets[i];
	REQUIRE_THAT(target != NULL, "FUZZ_TARGET must be files, vectors, values or cache");
	if (seeds != NULL)
		write_seeds(seeds);
	return 0;
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	Arena *arena = arena_create(NULL);

	target->run(arena, (Text){(const char *) bytes, length});
	arena_delete(arena);
	return 0;
}
