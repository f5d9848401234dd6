/*
 * numeral.c
 *		Exact sums of numerals, whatever their size.
 */
#include "engine/numeral.h"

/* So many digits are added at once, whether the numeral has them or not. */
#define DIGITS_AT_ONCE 8

/* A place holds less than this many digits' worth. */
#define CARRY_PLACES 5

void
numeral_write(NumeralHead head, const int16_t *digits, int count, ByteBuffer *out)
{
	buffer_append(out, &head, sizeof(head));
	buffer_append(out, digits, count * sizeof(int16_t));
	buffer_append(out, "\1", 1);
}

/* Makes room for so many places from this weight down. */
static __attribute__((noinline)) void
widen(NumeralSum *sum, StateMemory *memory, int weight, int count)
{
	bool is_empty = sum->places == NULL;
	int first = is_empty ? weight + 1 : GREATER(weight, sum->weight);
	int64_t end =
		is_empty ? weight - count - 1 : LESSER(weight - count, sum->weight - sum->place_count);
	int64_t *places = arena_zalloc(memory->arena, (first - end) * sizeof(int64_t));

	if (!is_empty)
		memcpy(places + (first - sum->weight), sum->places, sum->place_count * sizeof(int64_t));
	memory->bytes += 2 * (first - end) * sizeof(int64_t);
	sum->places = places;
	sum->weight = first;
	sum->place_count = first - end;
}

static ALWAYS_INLINE int64_t *
places_for(NumeralSum *sum, StateMemory *memory, int weight, int count)
{
	if (RARELY(weight > sum->weight || sum->weight - weight + count > sum->place_count))
		widen(sum, memory, weight, count);
	return sum->places + (sum->weight - weight);
}

static ALWAYS_INLINE void
add_numerals(NumeralSum *sum, const Arguments *arguments, int row, int64_t weight)
{
	Text numeral = arguments->first.texts[row];
	int count = numeral_digit_count(numeral);
	const char *next;
	NumeralHead head;
	int64_t *restrict places;
	int16_t sign;

	if (numeral.bytes == NULL)
		return;
	memcpy(&head, numeral.bytes, sizeof(head));
	if (RARELY(head.sign < NUMERAL_POSITIVE))
	{
		sum->others[head.sign] += weight;
		return;
	}
	sum->count += weight;
	if (RARELY(head.scale > sum->scale))
		sum->scale = head.scale;
	sign = head.sign == NUMERAL_NEGATIVE ? -1 : 1;
	next = numeral.bytes + sizeof(head);
	places = places_for(sum, arguments->memory, head.weight,
						(GREATER(count, 1) + DIGITS_AT_ONCE - 1) & -DIGITS_AT_ONCE);
	do
	{
		typedef int16_t Digits __attribute__((vector_size(DIGITS_AT_ONCE * sizeof(int16_t))));
		typedef int32_t Halves __attribute__((vector_size(DIGITS_AT_ONCE * sizeof(int32_t))));
		Digits digits;
		Halves wide;

		memcpy(&digits, next, sizeof(digits));
		digits = (digits & ((Digits){0, 1, 2, 3, 4, 5, 6, 7} < (int16_t) count)) * sign;
		wide = __builtin_convertvector(digits, Halves);
		for (int i = 0; i < DIGITS_AT_ONCE; i++)
			places[i] += wide[i] * weight;
		places += DIGITS_AT_ONCE;
		next += sizeof(digits);
		count -= DIGITS_AT_ONCE;
	} while (RARELY(count > 0));
}

DEFINE_STATE_LOOPS(numerals, NumeralSum)

/* Returns what is carried out of the first digit: 0, or -1 if the sum has the other sign. */
static int64_t
carry_through(const NumeralSum *sum, int sign, int16_t *digits)
{
	int64_t carry = 0;

	for (int64_t at = sum->place_count; at-- > -CARRY_PLACES;)
	{
		int64_t place = carry + (at >= 0 ? sign * sum->places[at] : 0);

		carry = floor_divide(place, NUMERAL_BASE);
		digits[at + CARRY_PLACES] = (int16_t) (place - carry * NUMERAL_BASE);
	}
	return carry;
}

void
numeral_total(const NumeralSum *sum, ByteBuffer *out)
{
	int end = (int) sum->place_count + CARRY_PLACES;
	int16_t *digits = arena_alloc(out->arena, end * sizeof(int16_t));
	bool is_negative = carry_through(sum, 1, digits) < 0;
	int first = 0;

	if (is_negative)
		carry_through(sum, -1, digits);
	while (end > 0 && digits[end - 1] == 0)
		end--;
	while (first < end && digits[first] == 0)
		first++;
	numeral_write((NumeralHead){is_negative ? NUMERAL_NEGATIVE : NUMERAL_POSITIVE, 0,
								(int16_t) sum->scale,
								(int16_t) (end > 0 ? sum->weight + CARRY_PLACES - first : 0)},
				  digits + first, end - first, out);
}

static void
write_sum(void *state, StateMemory *memory, ByteBuffer *out)
{
	const NumeralSum *sum = state;

	buffer_put_number(out, sum->count);
	for (int sign = NUMERAL_NAN; sign < NUMERAL_POSITIVE; sign++)
		buffer_put_number(out, sum->others[sign]);
	buffer_put_number(out, sum->scale);
	buffer_put_number(out, sum->weight);
	buffer_put_number(out, sum->place_count);
	for (int at = 0; at < sum->place_count; at++)
		buffer_put_number(out, sum->places[at]);
}

static void
merge_sum(void *state, StateMemory *memory, Text *input)
{
	NumeralSum *sum = state;
	int64_t *places;
	int scale;
	int weight;
	int count;

	sum->count += take_number(input);
	for (int sign = NUMERAL_NAN; sign < NUMERAL_POSITIVE; sign++)
		sum->others[sign] += take_number(input);
	scale = (int) take_number(input);
	sum->scale = GREATER(sum->scale, scale);
	weight = (int) take_number(input);
	count = (int) take_number(input);
	places = count > 0 ? places_for(sum, memory, weight, count) : NULL;
	for (int at = 0; at < count; at++)
		places[at] += take_number(input);
}

const AggregateOps numeral_sum_ops = {sizeof(NumeralSum), NULL, STATE_LOOPS(numerals), write_sum,
									  merge_sum};
