/*
 * test_fast_parsers.c
 *		The vector parsers must take the usual spellings, and agree with the C library on them.
 */
#include <stdlib.h>
#include <time.h>

#include "support/samples.h"
#include "simd/simd.h"

#define UNIX_SECONDS_OF_2000 946684800

/* The cell, four times. */
static int64_t
parse(bool (*parser)(const char *, const Span *, int, int64_t *), ByteBuffer *text)
{
	Span cell = {TEXT_PADDING, text->length};
	int64_t values[VECTOR_LANES];

	parser(text->bytes, (Span[]){cell, cell, cell, cell}, VECTOR_LANES, values);
	for (int lane = 1; lane < VECTOR_LANES; lane++)
		REQUIRE_EQUAL(values[lane], values[0]);
	text->length = TEXT_PADDING;
	return values[0];
}

TEST(fast_parsers_take_clocks_of_any_year)
{
	ByteBuffer text = {arena};

	put_run(&text, '1', TEXT_PADDING);
	for (int i = 0; avx2_ops() != NULL && i < 20000; i++)
	{
		struct tm time = {.tm_year = (int) random_below(9999) - 1899,
						  .tm_mday = 1 + (int) random_below(365),
						  .tm_sec = (int) random_below(86400)};
		int64_t expected = (timegm(&time) - UNIX_SECONDS_OF_2000) * SECOND_US;

		put(&text, "%04d-%02d-%02d %02d:%02d:%02d", time.tm_year + 1900, time.tm_mon + 1,
			time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec);
		for (int64_t digits = i % 7, unit = SECOND_US / 10; digits > 0; digits--, unit /= 10)
		{
			int digit = (int) random_below(10);

			put(&text, "%s%d", unit == SECOND_US / 10 ? "." : "", digit);
			expected += digit * unit;
		}
		REQUIRE_EQUAL(parse(avx2_ops()->parse_clocks, &text),
					  time.tm_mon == 1 && time.tm_mday == 29 ? NOT_PARSED : expected);
	}
}

TEST(fast_parsers_take_coordinates)
{
	static const char *const patterns[] = {"4#.##", "-7#.######", "-1##.#############", "#.#",
										   "8#.##############"};
	ByteBuffer text = {arena};

	put_run(&text, '.', TEXT_PADDING);
	for (int i = 0; avx2_ops() != NULL && i < 20000; i++)
	{
		double expected;

		put_pattern(&text, PICK(patterns));
		text.bytes[text.length] = '\0';
		expected = strtod(text.bytes + TEXT_PADDING, NULL);
		REQUIRE_EQUAL(parse(avx2_ops()->parse_floats, &text), float_to_value(expected));
	}
}
