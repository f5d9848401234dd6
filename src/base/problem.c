/*
 * problem.c
 *		Describing something wrong with the input.
 */
#include "base/problem.h"

#include <stdarg.h>
#include <stdio.h>

void
problem_set(Problem *problem, ProblemKind kind, const char *hint, const char *cause, ...)
{
	va_list arguments;

	if (problem->kind != PROBLEM_NONE)
		return;
	*problem = (Problem){.kind = kind, .hint = hint};
	va_start(arguments, cause);
	(void) vsnprintf(problem->cause, sizeof(problem->cause), cause, arguments);
	va_end(arguments);
}

void
problem_set_system(Problem *problem, int error_number)
{
	if (problem->kind != PROBLEM_NONE)
		return;
	problem_set(problem, PROBLEM_SYSTEM,
				"The operating-system user that runs the server must be able to read it.",
				"could not be read: %s", strerror(error_number));
	problem->error_number = error_number;
}

/* A change explains any damage that was seen, so it replaces it. */
void
problem_set_changed(Problem *problem)
{
	problem->kind = PROBLEM_NONE;
	problem_set(problem, PROBLEM_CHANGED,
				"Run the query again. To replace a file safely, write it under a name that ends "
				"in \".part\" and rename it.",
				"changed or removed while it was being read");
}
