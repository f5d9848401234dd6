/*
 * glob.h
 *		What a path with wildcards and braces stands for, judged by names alone.
 */
#ifndef NCDC_GLOB_H
#define NCDC_GLOB_H

#include "base/buffer.h"

typedef struct Patterns
{
	int count;
	char **items; /* none has braces that close */
} Patterns;

/* The globs that the braces stand for, in order.  False if they are more than MAX_PATTERNS. */
extern bool glob_expand(Arena *arena, const char *glob, Patterns *patterns);

/* The bytes that every match of a pattern begins with. */
static inline size_t
glob_literal_length(const char *pattern)
{
	return strcspn(pattern, "*?[\\");
}

/* Whether a pattern, which must not end in "/", matches the path or a folder above it. */
extern bool glob_covers(const char *pattern, const char *path);

#endif
