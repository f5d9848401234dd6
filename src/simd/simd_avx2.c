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
match_lanes(Lanes a, Lanes b)
{
	return to_bits(_mm256_cmpeq_epi8(a.low, b.low), _mm256_cmpeq_epi8(a.high, b.high));
}

#include "simd/simd_bits.h"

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

/* The first and the second word of four cells. */
INLINE Lanes
load_word_pairs(const char *text, const Span *cells)
{
	__m256i even = _mm256_loadu2_m128i((const __m128i *) (text + cells[2].start),
									   (const __m128i *) (text + cells[0].start));
	__m256i odd = _mm256_loadu2_m128i((const __m128i *) (text + cells[3].start),
									  (const __m128i *) (text + cells[1].start));

	return (Lanes){_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd)};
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

/*
 * The last sixteen digits before two ends, without the point, in groups of four.  Each
 * half of "decimals" and "counts" has its number's in every byte.
 */
INLINE __m256i
digit_groups(const char *first_end, const char *second_end, __m256i decimals, __m256i counts,
			 __m256i *faults)
{
	const __m256i from_end = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
	__m256i last = _mm256_loadu2_m128i((const __m128i *) (second_end - 16),
									   (const __m128i *) (first_end - 16));
	__m256i before = _mm256_loadu2_m128i((const __m128i *) (second_end - 17),
										 (const __m128i *) (first_end - 17));
	__m256i digits = _mm256_blendv_epi8(before, last, _mm256_cmpgt_epi8(decimals, from_end));

	digits = _mm256_sub_epi8(digits, BYTES('0')) & _mm256_cmpgt_epi8(counts, from_end);
	*faults = _mm256_subs_epu8(digits, BYTES(9));
	return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10)),
							 _mm256_set1_epi32(1 << 16 | 100));
}

/* What follows the last point among a cell's last sixteen bytes; 32 if there is none. */
INLINE int64_t
count_decimals(const char *end)
{
	__m128i points =
		_mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *) (end - 16)), _mm_set1_epi8('.'));

	return _lzcnt_u32((uint32_t) _mm_movemask_epi8(points) << 16);
}

/* For numbers below 2 to the 52nd. */
INLINE __m256d
to_doubles(__m256i words)
{
	const __m256d bias = _mm256_set1_pd(0x1p52);

	return _mm256_castsi256_pd(words | _mm256_castpd_si256(bias)) - bias;
}

/* Takes a minus, digits and one point, where one division of doubles is exact. */
static TARGET bool
parse_floats(const char *text, const Span *cells, int count, int64_t *values)
{
	static const double powers[33] = {1e0, 1e1, 1e2,  1e3,	1e4,  1e5,	1e6,  1e7,
									  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
	__m256i any_fault = ZERO;

	for (int i = 0; i < count; i += VECTOR_LANES)
	{
		const Span *cell = cells + i;
		const char *ends[] = {text + cell[0].end, text + cell[1].end, text + cell[2].end,
							  text + cell[3].end};
		int64_t places[] = {count_decimals(ends[0]), count_decimals(ends[1]),
							count_decimals(ends[2]), count_decimals(ends[3])};
		__m256i decimals = _mm256_setr_epi64x(places[0], places[1], places[2], places[3]);
		__m256i spans = _mm256_loadu_si256((const __m256i *) cell);
		__m256i minus =
			_mm256_cmpeq_epi64(load_word_pairs(text, cell).low & WORDS(0xff), WORDS('-'));
		__m256i counts =
			_mm256_srli_epi64(spans, 32) - (spans & WORDS(UINT32_MAX)) - WORDS(1) + minus;
		__m256i even_faults, odd_faults, halves, faults, quotient;
		__m256i even = digit_groups(ends[0], ends[2], _mm256_shuffle_epi8(decimals, ZERO),
									_mm256_shuffle_epi8(counts, ZERO), &even_faults);
		__m256i odd = digit_groups(ends[1], ends[3], _mm256_shuffle_epi8(decimals, BYTES(8)),
								   _mm256_shuffle_epi8(counts, BYTES(8)), &odd_faults);
		__m256d whole;

		halves =
			_mm256_madd_epi16(_mm256_packus_epi32(even, odd), _mm256_set1_epi32(1 << 16 | 10000));
		faults =
			_mm256_unpacklo_epi64(even_faults, odd_faults) |
			_mm256_unpackhi_epi64(even_faults, odd_faults) | _mm256_cmpgt_epi64(counts, WORDS(16)) |
			~_mm256_cmpgt_epi64(counts, decimals) |
			_mm256_cmpgt_epi64(halves & WORDS(UINT32_MAX), WORDS(EXACT_IN_DOUBLE / 100000000 - 1));
		whole = to_doubles(halves & WORDS(UINT32_MAX)) * _mm256_set1_pd(1e8) +
				to_doubles(_mm256_srli_epi64(halves, 32));
		quotient =
			_mm256_castpd_si256(whole / _mm256_setr_pd(powers[places[0]], powers[places[1]],
													   powers[places[2]], powers[places[3]]));
		any_fault |= store_parsed(values + i, (quotient ^ minus) - minus, faults);
	}
	return !_mm256_testz_si256(any_fault, any_fault);
}

/* From YYYYMMDD.  Adds to the faults 29 February, and any day that its month lacks. */
INLINE __m256i
to_civil_days(__m256i word, __m256i *faults)
{
	const __m256i month_lengths = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0, 0, 0));
	__m256i pairs = digit_pairs(word);
	__m256i joined = join_pairs(pairs, 100, 32);
	__m256i year = joined & WORDS(UINT32_MAX);
	__m256i month = _mm256_srli_epi64(pairs, 32) & WORDS(0xff);
	__m256i day = _mm256_srli_epi64(pairs, 48);
	__m256i length = _mm256_shuffle_epi8(month_lengths, _mm256_min_epu8(month, BYTES(15)));

	*faults |= ~bytes_between(word, '0', '9') | _mm256_cmpeq_epi64(year, ZERO) |
			   _mm256_cmpeq_epi64(day, ZERO) | _mm256_cmpgt_epi64(day, length);
	return _mm256_slli_epi64(year, CIVIL_YEAR_SHIFT) | _mm256_srli_epi64(joined, 32);
}

static TARGET bool
parse_days(int64_t *values, int count)
{
	__m256i any_fault = ZERO;

	for (int i = 0; i < count; i += VECTOR_LANES)
	{
		__m256i faults = ZERO;
		__m256i days = to_civil_days(_mm256_loadu_si256((const __m256i *) (values + i)), &faults);

		any_fault |= store_parsed(values + i, days, faults);
	}
	return !_mm256_testz_si256(any_fault, any_fault);
}

#define TIMES(words, factor) _mm256_mul_epu32(words, WORDS(factor))

/* As civil_to_days does it, but from March of the year 0, and with products for quotients. */
INLINE __m256i
count_days(__m256i civil)
{
	__m256i month = _mm256_srli_epi64(civil, CIVIL_MONTH_SHIFT) & WORDS(CIVIL_MONTH_MASK);
	__m256i early = _mm256_cmpgt_epi64(WORDS(3), month);
	__m256i year = _mm256_srli_epi64(civil, CIVIL_YEAR_SHIFT) + early;
	__m256i century = _mm256_srli_epi64(TIMES(year, 5243), 19);

	month += (early & WORDS(12)) - WORDS(3);
	return _mm256_srli_epi64(TIMES(year, 1461), 2) - century + _mm256_srli_epi64(century, 2) +
		   _mm256_srli_epi64(TIMES(month, 979) + WORDS(15), 5) + (civil & WORDS(31)) - WORDS(1);
}

/* The same choice of bytes from each word; 0x80 gives a zero. */
#define PICK(word, places)                                                                         \
	_mm256_shuffle_epi8(word, WORDS((int64_t) (places)) +                                          \
								  _mm256_setr_epi64x(0, EACH_BYTE(8), 0, EACH_BYTE(8)))

/* Each byte's distance from a pattern's, by xor, must not pass that byte of the limits. */
INLINE __m256i
misfits(__m256i word, const char *pattern, uint64_t limits)
{
	return _mm256_subs_epu8(word ^ WORDS((int64_t) load_word(pattern)), WORDS((int64_t) limits));
}

static TARGET bool
parse_iso_clocks(const char *text, const Span *cells, int count, int64_t *values)
{
	__m256i any_fault = ZERO;

	for (int i = 0; i < count; i += VECTOR_LANES)
	{
		__m256i spans = _mm256_loadu_si256((const __m256i *) (cells + i));
		__m256i extra = _mm256_srli_epi64(spans, 32) - (spans & WORDS(UINT32_MAX)) - WORDS(19);
		Lanes date = load_word_pairs(text, cells + i);		/* "YYYY-MM-", "DD HH:MM" */
		Lanes time = load_word_pairs(text + 11, cells + i); /* "HH:MM:SS", ".ffffff" */
		__m256i between = date.high & WORDS(0xff0000);
		__m256i fraction =
			_mm256_blendv_epi8(time.high, WORDS((int64_t) load_word(".0000000")),
							   _mm256_sllv_epi64(WORDS(-1), _mm256_slli_epi64(extra, 3)));
		__m256i faults = (extra & WORDS(~7)) | misfits(date.low, "0000-00-", 0x0009090009090909) |
						 misfits(time.low, "00:00:00", 0x0905000905000902) |
						 misfits(fraction, ".0000000", 0x0009090909090900) |
						 ~(_mm256_cmpeq_epi64(between, WORDS(' ' << 16)) |
						   _mm256_cmpeq_epi64(between, WORDS('T' << 16)));
		__m256i days = count_days(to_civil_days(
			PICK(date.low, 0x8080060503020100) | _mm256_slli_epi64(date.high, 48), &faults));
		__m256i seconds = join_pairs(digit_pairs(PICK(time.low, 0x0706808004030100)), 60, 0);
		__m256i micros = join_pairs(digit_pairs(PICK(fraction, 0x0605040302018080)), 0, 100);

		seconds = TIMES(seconds, 60) + _mm256_srli_epi64(seconds, 32);
		faults |= _mm256_cmpgt_epi64(seconds, WORDS(DAY_US / SECOND_US - 1));
		micros = TIMES(micros, 10000) + _mm256_srli_epi64(micros, 32) + TIMES(seconds, SECOND_US) +
				 _mm256_slli_epi64(TIMES(days, DAY_US >> DAY_US_ZERO_BITS), DAY_US_ZERO_BITS);
		any_fault |=
			store_parsed(values + i, micros - WORDS(DAYS_FROM_MARCH_OF_YEAR_0 * DAY_US), faults);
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
	static const SimdOps ops = {.bytes_listed_for_one = 64,
								SHARED_OPS,
								.parse_decimals = parse_decimals,
								.parse_floats = parse_floats,
								.parse_days = parse_days,
								.parse_clocks = parse_iso_clocks,
								.trim_texts = trim_texts};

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
