/*
 * simd_loops.h
 *		The loops that are written once over 64-bit masks, and compiled for each instruction set.
 *
 * The including file defines TARGET, Lanes, load_lanes, match_byte, match_set, match_lanes,
 * may_break_line, prefix_xor, lowest_bit, select_bit and write_many_offsets.
 *
 * A store whose address is not known yet can hold up the loads after it, so loops
 * with such stores load ahead.
 */
#define INLINE static ALWAYS_INLINE TARGET

INLINE uint64_t
bits_below(size_t end, size_t base)
{
	return end <= base ? 0 : end - base >= 64 ? UINT64_MAX : (UINT64_C(1) << (end - base)) - 1;
}

/* For bits that are mostly few.  Like write_many_offsets, it may write past the last. */
INLINE uint32_t *
write_offsets(uint32_t *out, uint32_t base, uint64_t bits)
{
	int count = __builtin_popcountll(bits);
	uint32_t first = base + lowest_bit(bits);

	if (count > 2)
		return write_many_offsets(out, base, bits);
	/* This keeps the compiler from joining the two in a vector, which is slower. */
	__asm__("" : "+r"(first));
	out[0] = first;
	out[1] = base + lowest_bit(bits & (bits - 1));
	return out + count;
}

/* clang-format off */
#include "simd/simd_frame.h"
#include "simd/simd_cells.h"
#include "simd/simd_odd.h"
/* clang-format on */

/* The functions of SimdOps that these files define. */
#define SHARED_OPS                                                                                 \
	.frame = frame_text, .count_cells = count_cells, .find_odd = find_odd,                         \
	.list_separators = list_separators, .find_cells = find_cells, .find_labels = find_labels,      \
	.count_lines = count_lines
