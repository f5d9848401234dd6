/*
 * simd_bits.h
 *		What simd_loops.h needs done to 64-bit masks, with the instructions of x86-64.
 */

static inline TARGET uint64_t
prefix_xor(uint64_t bits)
{
	return _mm_cvtsi128_si64(
		_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t) bits), _mm_set1_epi8(-1), 0));
}

static inline TARGET uint32_t
lowest_bit(uint64_t bits)
{
	return _tzcnt_u64(bits);
}

static inline TARGET uint64_t
select_bit(uint64_t bits, int skipped)
{
	return _pdep_u64(UINT64_C(1) << skipped, bits);
}
