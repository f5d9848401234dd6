/*
 * simd_avx2.c
 *		The innermost loops for x86-64 processors with AVX2, chosen at run time.
 *
 * The parsers here take only the common spellings, four at a time.  What they
 * accept, the careful parsers read as the same value.
 */
#include "simd/simd.h"

#ifdef __x86_64__

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi,bmi2,lzcnt,pclmul,popcnt")))
#define MAX_FAST_SCALE 7

#define BYTES(value) _mm256_set1_epi8(value)
#define WORDS(value) _mm256_set1_epi64x(value)
#define ZERO _mm256_setzero_si256()

typedef struct Lanes
{
	__m256i low;
	__m256i high;
} Lanes;

static inline TARGET Lanes
load_lanes(const char *bytes)
{
	return (Lanes){_mm256_loadu_si256((const __m256i *) bytes),
				   _mm256_loadu_si256((const __m256i *) (bytes + 32))};
}

static inline TARGET uint64_t
to_bits(__m256i low, __m256i high)
{
	return (uint32_t) _mm256_movemask_epi8(low) | (uint64_t) _mm256_movemask_epi8(high) << 32;
}

static inline TARGET __m256i
bytes_equal(__m256i bytes, char byte)
{
	return _mm256_cmpeq_epi8(bytes, BYTES(byte));
}

static inline TARGET __m256i
bytes_between(__m256i bytes, char first, char last)
{
	__m256i above = _mm256_sub_epi8(bytes, BYTES(first));

	return _mm256_cmpeq_epi8(_mm256_min_epu8(above, BYTES((char) (last - first))), above);
}

static inline TARGET uint64_t
match_byte(Lanes lanes, char byte)
{
	return to_bits(bytes_equal(lanes.low, byte), bytes_equal(lanes.high, byte));
}

static inline TARGET uint64_t
match_set(Lanes lanes, const char *set)
{
	__m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *) set));

	return to_bits(_mm256_cmpeq_epi8(_mm256_shuffle_epi8(table, lanes.low), lanes.low),
				   _mm256_cmpeq_epi8(_mm256_shuffle_epi8(table, lanes.high), lanes.high));
}

/* Other control characters count too, which takes fewer instructions. */
static inline TARGET bool
may_break_line(Lanes lanes)
{
	__m256i least = _mm256_min_epu8(lanes.low, lanes.high);

	return _mm256_movemask_epi8(_mm256_cmpgt_epi8(BYTES('\r' + 1), least)) != 0;
}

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

/* The places of a byte's bits, filled in by avx2_ops. */
static uint8_t bit_places[256][8];

/* Writes eight offsets for each byte, since a loop of varying length costs more. */
static inline TARGET uint32_t *
write_many_offsets(uint32_t *out, uint32_t base, uint64_t bits)
{
	__m256i bases = _mm256_set1_epi32((int) base);

#pragma GCC unroll 8
	for (int i = 0; i < 8; i++, bits >>= 8)
	{
		__m256i places =
			_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *) bit_places[bits & 0xff]));

		_mm256_storeu_si256((__m256i *) out, _mm256_add_epi32(bases, places));
		bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
		out += __builtin_popcount(bits & 0xff);
	}
	return out;
}

#include "simd/simd_loops.h"

/* Neighbouring digits joined into numbers below 100. */
INLINE __m256i
digit_pairs(__m256i characters)
{
	return _mm256_maddubs_epi16(characters & BYTES(0x0f), _mm256_set1_epi16(1 << 8 | 10));
}

INLINE __m256i
join_pairs(__m256i pairs, int first_weight, int third_weight)
{
	return _mm256_madd_epi16(
		pairs, WORDS(first_weight | 1 << 16 | (int64_t) third_weight << 32 | INT64_C(1) << 48));
}

INLINE __m256i
store_parsed(int64_t *values, __m256i parsed, __m256i faults)
{
	__m256i valid = _mm256_cmpeq_epi64(faults, ZERO);

	_mm256_storeu_si256((__m256i *) values, _mm256_blendv_epi8(WORDS(NOT_PARSED), parsed, valid));
	return faults;
}

/* Closes the gap that the first point leaves.  Returns the faults, and the decimals that lack. */
INLINE __m256i
remove_point(__m256i *word, int scale, __m256i *missing_zeros)
{
	__m256i point = bytes_equal(*word, '.');
	__m256i no_point = _mm256_cmpeq_epi64(point, ZERO);
	__m256i moved =
		~no_point & ((point ^ (point - WORDS(1))) | _mm256_slli_epi64(point & -point, 7));
	__m256i decimals = _mm256_cmpgt_epi8(moved | no_point, BYTES(-1));

	*word = _mm256_blendv_epi8(*word, _mm256_slli_epi64(*word, 8) | WORDS(' '), moved);
	*missing_zeros = WORDS(scale) - _mm256_sad_epu8(decimals & BYTES(1), ZERO);
	return _mm256_cmpgt_epi64(ZERO, *missing_zeros) | (decimals & ~bytes_between(*word, '0', '9'));
}

/* Takes blanks, a sign, digits and perhaps one point, in at most eight bytes. */
INLINE bool
parse_numbers(const char *text, const Span *cells, int count, int scale, bool has_points,
			  int64_t *values)
{
	const __m256i powers = _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000);
	const __m256i scale_fault = scale > MAX_FAST_SCALE ? WORDS(1) : ZERO;
	__m256i any_fault = ZERO;

	for (int i = 0; i < count; i += VECTOR_LANES)
	{
		const Span *cell = cells + i;
		__m256i spans = _mm256_loadu_si256((const __m256i *) cell);
		__m256i spare = WORDS(8) + (spans & WORDS(UINT32_MAX)) - _mm256_srli_epi64(spans, 32);
		__m256i word = _mm256_setr_epi64x((int64_t) load_word(text + cell[0].end - 8),
										  (int64_t) load_word(text + cell[1].end - 8),
										  (int64_t) load_word(text + cell[2].end - 8),
										  (int64_t) load_word(text + cell[3].end - 8));
		__m256i faults = ZERO;
		__m256i missing_zeros, digits, minus, signs, number;

		/* Right-aligned in blanks; a cell that is too long turns wholly blank, and fails. */
		word = _mm256_blendv_epi8(BYTES(' '), word,
								  _mm256_sllv_epi64(WORDS(-1), _mm256_slli_epi64(spare, 3)));
		if (has_points)
			faults = remove_point(&word, scale, &missing_zeros) | scale_fault;
		digits = bytes_between(word, '0', '9');
		minus = bytes_equal(word, '-');
		signs = (minus | bytes_equal(word, '+')) & _mm256_srli_epi64(digits, 8);

		/* All but the digits must be blanks or the sign, and come first. */
		faults |= ~(digits | signs | bytes_equal(word, ' ')) | (~digits & (~digits + WORDS(1))) |
				  _mm256_cmpeq_epi64(digits, ZERO);

		number = join_pairs(digit_pairs(word & digits), 100, 100);
		number = _mm256_mul_epu32(number, WORDS(10000)) + _mm256_srli_epi64(number, 32);
		if (has_points)
			number = _mm256_mul_epu32(number, _mm256_permutevar8x32_epi32(powers, missing_zeros));
		minus = ~_mm256_cmpeq_epi64(minus, ZERO);
		any_fault |= store_parsed(values + i, (number ^ minus) - minus, faults);
	}
	return !_mm256_testz_si256(any_fault, any_fault);
}

static TARGET bool
parse_decimals(const char *text, const Span *cells, int count, int scale, int64_t *values)
{
	return scale == 0 ? parse_numbers(text, cells, count, 0, false, values) :
						parse_numbers(text, cells, count, scale, true, values);
}

/* Takes a minus, digits and one point, where one division of doubles is exact. */
INLINE int64_t
parse_fraction(const char *start, const char *end)
{
	static const double powers[] = {1e0, 1e1,  1e2,	 1e3,  1e4,	 1e5,  1e6,	 1e7, 1e8,
									1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
	const __m128i from_end = _mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
	__m128i last = _mm_loadu_si128((const __m128i *) (end - 16));
	uint32_t decimals =
		_lzcnt_u32((uint32_t) _mm_movemask_epi8(_mm_cmpeq_epi8(last, _mm_set1_epi8('.'))) << 16);
	uint64_t negative = *start == '-';
	uint64_t count = end - start - 1 - negative;
	__m128i digits = _mm_blendv_epi8(_mm_loadu_si128((const __m128i *) (end - 17)), last,
									 _mm_cmpgt_epi8(_mm_set1_epi8((char) decimals), from_end));
	__m128i groups;
	uint64_t halves;
	uint64_t whole;

	digits = _mm_sub_epi8(digits, _mm_set1_epi8('0')) &
			 _mm_cmpgt_epi8(_mm_set1_epi8((char) count), from_end);
	groups = _mm_madd_epi16(_mm_maddubs_epi16(digits, _mm_set1_epi16(1 << 8 | 10)),
							_mm_set1_epi32(1 << 16 | 100));
	halves = _mm_cvtsi128_si64(
		_mm_madd_epi16(_mm_packus_epi32(groups, groups), _mm_set1_epi32(1 << 16 | 10000)));
	whole = (halves & UINT32_MAX) * 100000000 + (halves >> 32);
	if (RARELY(count > 16 || decimals >= count || whole > EXACT_IN_DOUBLE ||
			   _mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(0x80 - 10))) != 0))
		return NOT_PARSED;
	return (int64_t) ((float_to_value((double) (int64_t) whole / powers[decimals]) ^ -negative) +
					  negative);
}

static TARGET bool
parse_floats(const char *text, const Span *cells, int count, int64_t *values)
{
	bool any_left = false;

	for (int i = 0; i < count; i++)
	{
		values[i] = parse_fraction(text + cells[i].start, text + cells[i].end);
		any_left |= values[i] == NOT_PARSED;
	}
	return any_left;
}

/* Leaves 29 February, and any day that its month lacks. */
static TARGET bool
parse_days(int64_t *values, int count)
{
	const __m256i month_lengths = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0, 0, 0));
	__m256i any_fault = ZERO;

	for (int i = 0; i < count; i += VECTOR_LANES)
	{
		__m256i word = _mm256_loadu_si256((const __m256i *) (values + i));
		__m256i pairs = digit_pairs(word);
		__m256i joined = join_pairs(pairs, 100, 32);
		__m256i year = joined & WORDS(UINT32_MAX);
		__m256i month = _mm256_srli_epi64(pairs, 32) & WORDS(0xff);
		__m256i day = _mm256_srli_epi64(pairs, 48);
		__m256i length = _mm256_shuffle_epi8(month_lengths, _mm256_min_epu8(month, BYTES(15)));
		__m256i faults = ~bytes_between(word, '0', '9') | _mm256_cmpeq_epi64(year, ZERO) |
						 _mm256_cmpeq_epi64(day, ZERO) | _mm256_cmpgt_epi64(day, length);

		any_fault |= store_parsed(
			values + i, _mm256_slli_epi64(year, 9) | _mm256_srli_epi64(joined, 32), faults);
	}
	return !_mm256_testz_si256(any_fault, any_fault);
}

/* A quote, a control character or a byte that is not ASCII. */
INLINE __m256i
needs_care(__m256i bytes)
{
	return _mm256_cmpgt_epi8(BYTES(' '), bytes) | bytes_equal(bytes, '"');
}

static TARGET bool
trim_texts(const char *text, const Span *cells, int count, Text *texts)
{
	bool any_left = false;

	for (int i = 0; i < count; i++)
	{
		const char *cell = text + cells[i].start;
		uint32_t length = cells[i].end - cells[i].start;
		Lanes lanes = load_lanes(cell);
		uint64_t odd = to_bits(needs_care(lanes.low), needs_care(lanes.high));
		uint64_t filled = _bzhi_u64(~match_byte(lanes, ' '), length);
		uint64_t first = _tzcnt_u64(filled);

		if (RARELY(length > 64 || _bzhi_u64(odd, length) != 0))
		{
			texts[i].length = LEFT_TEXT;
			any_left = true;
			continue;
		}
		/* Masks, as a branch would mispredict on columns that are often empty. */
		texts[i].bytes = (const char *) ((uintptr_t) (cell + first) & -(uintptr_t) (filled != 0));
		texts[i].length = (64 - _lzcnt_u64(filled) - first) & -(size_t) (filled != 0);
	}
	return any_left;
}

const SimdOps *
avx2_ops(void)
{
	static const SimdOps ops = {frame_text, count_cells,	find_odd,	  list_separators,
								find_cells, parse_decimals, parse_floats, parse_days,
								trim_texts, count_lines};

	for (int byte = bit_places[2][0] == 0 ? 0 : 256; byte < 256; byte++)
		for (int i = 0, rest = byte; rest != 0; i++, rest &= rest - 1)
			bit_places[byte][i] = __builtin_ctz(rest);

	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
				   __builtin_cpu_supports("pclmul") ?
			   &ops :
			   NULL;
}

#else

const SimdOps *
avx2_ops(void)
{
	return NULL;
}

#endif
