/*
 * loops.h
 *		The innermost loops over a batch's values, in the fastest form that the processor runs.
 */
#ifndef NCDC_LOOPS_H
#define NCDC_LOOPS_H

#include "base/value.h"

/* For a plain loop over 64-bit values, which the compiler can vectorize only with AVX2 or better.
 */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif

/* A list of offsets or rows may be written this far past its end. */
#define LIST_SLACK 8

extern bool use_vector_instructions;

/* Lists the rows whose byte is 1, and returns how many.  Reads up to a multiple of 8 bytes. */
extern int list_marked(const uint8_t *marks, int count, uint32_t *rows);

/* Of at most BATCH_ROWS values. */
extern void add_values(Stats *stats, const int64_t *values, int count);

/* Adds each value to the Stats that stand so many words after the base.  Reads one more offset. */
extern void scatter_values(int64_t *base, const uint32_t *offsets, const int64_t *values,
						   int count);

#endif
