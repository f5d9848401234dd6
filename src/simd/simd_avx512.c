/*
 * simd_avx512.c
 *		Framing and finding cells with AVX-512, chosen at run time.  The parsers are AVX2's.
 *
 * It asks for VBMI2, which also rules out the early processors that AVX-512 slows down.
 */
#include "simd/simd.h"

#ifdef __x86_64__

#include <immintrin.h>

#define TARGET __attribute__((target("avx512bw,avx512vl,avx512vbmi2,bmi,bmi2,lzcnt,pclmul,popcnt")))

typedef __m512i Lanes;

static inline TARGET Lanes
load_lanes(const char *bytes)
{
	return _mm512_loadu_si512(bytes);
}

static inline TARGET uint64_t
match_lanes(Lanes a, Lanes b)
{
	return _mm512_cmpeq_epi8_mask(a, b);
}

static inline TARGET uint64_t
match_byte(Lanes lanes, char byte)
{
	return match_lanes(lanes, _mm512_set1_epi8(byte));
}

static inline TARGET uint64_t
match_set(Lanes lanes, const char *set)
{
	Lanes table = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *) set));

	return match_lanes(_mm512_shuffle_epi8(table, lanes), lanes);
}

static inline TARGET bool
may_break_line(Lanes lanes)
{
	return _mm512_cmple_epu8_mask(lanes, _mm512_set1_epi8('\r')) != 0;
}

#include "simd/simd_bits.h"

/* Writes sixteen offsets at a time. */
static inline TARGET uint32_t *
write_many_offsets(uint32_t *out, uint32_t base, uint64_t bits)
{
	const Lanes all = _mm512_setr_epi64(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110,
										0x1f1e1d1c1b1a1918, 0x2726252423222120, 0x2f2e2d2c2b2a2928,
										0x3736353433323130, 0x3f3e3d3c3b3a3938);
	Lanes places = _mm512_mask_compress_epi8(all, bits, all);
	uint32_t *end = out + __builtin_popcountll(bits);

	for (;; places = _mm512_alignr_epi32(places, places, 4))
	{
		_mm512_storeu_si512(out,
							_mm512_add_epi32(_mm512_set1_epi32((int) base),
											 _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places))));
		if (!RARELY((out += 16) < end))
			return end;
	}
}

#include "simd/simd_loops.h"

const SimdOps *
avx512_ops(void)
{
	static SimdOps ops = {.bytes_listed_for_one = 256, SHARED_OPS};
	const SimdOps *parsers = avx2_ops();

	if (parsers == NULL || !__builtin_cpu_supports("avx512bw") ||
		!__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512vbmi2"))
		return NULL;
	ops.parse_decimals = parsers->parse_decimals;
	ops.parse_floats = parsers->parse_floats;
	ops.parse_days = parsers->parse_days;
	ops.parse_clocks = parsers->parse_clocks;
	ops.trim_texts = parsers->trim_texts;
	return &ops;
}

#else

const SimdOps *
avx512_ops(void)
{
	return NULL;
}

#endif
