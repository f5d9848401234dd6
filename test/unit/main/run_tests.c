/*
 * run_tests.c
 *		Runs each test whose name starts with an argument, and prints "pass" or "FAIL" for it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/support.h"

#define MAX_TESTS 256

/* Ends a test that hangs.  A busy machine does not use it up. */
#define CPU_SECONDS 600

typedef struct Test
{
	const char *name;
	void (*run)(Arena *);
} Test;

static Test tests[MAX_TESTS];
static int test_count;

void
add_test(const char *name, void (*run)(Arena *))
{
	REQUIRE(test_count < MAX_TESTS);
	tests[test_count++] = (Test){name, run};
}

static int
lowest_free_descriptor(void)
{
	int descriptor = dup(STDERR_FILENO);

	close(descriptor);
	return descriptor;
}

static bool
passes(const Test *test)
{
	pid_t child = fork();
	int status;

	if (child == 0)
	{
		Arena *arena = arena_create(NULL);
		int descriptor = lowest_free_descriptor();

		setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
		test->run(arena);
		arena_delete(arena);
		REQUIRE_EQUAL(lowest_free_descriptor(), descriptor);
		exit(EXIT_SUCCESS);
	}
	return waitpid(child, &status, 0) == child && status == 0;
}

int
main(int argc, char **argv)
{
	(void) setvbuf(stdout, NULL, _IOLBF, 0);
	for (const Test *test = tests; test < tests + test_count; test++)
	{
		bool wanted = argc == 1;

		for (int i = 1; i < argc; i++)
			wanted |= text_begins(text_of(test->name), argv[i]);
		if (wanted)
			printf("%s %s\n", passes(test) ? "pass" : "FAIL", test->name);
	}
	return EXIT_SUCCESS;
}
