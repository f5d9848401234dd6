/*
 * text_pairs.c
 *		Telling whether two texts are equal: by their codes if both have a dictionary.
 */
#include "engine/key_table.h"

struct TextPairs
{
	const Step *step;
	KeyTable *texts;
	uint64_t serials[2];
	uint32_t *numbers[2]; /* by code: one for each text of either dictionary, and 0 for NULL */
};

TextPairs *
text_pairs_create(const Step *step)
{
	TextPairs *pairs = arena_alloc(step->evaluator->arena, sizeof(TextPairs));

	*pairs = (TextPairs){step, key_table_create(step->evaluator, step->arguments, 1, NULL, 0)};
	return pairs;
}

static void
number_texts(TextPairs *pairs, const Coding *const *codings)
{
	key_table_restart_numbers(pairs->texts);
	for (int side = 0; side < 2; side++)
	{
		const Coding *coding = codings[side];
		uint32_t *numbers = arena_resize(pairs->step->evaluator->arena, pairs->numbers[side],
										 coding->count * sizeof(uint32_t));

		pairs->serials[side] = coding->serial;
		pairs->numbers[side] = numbers;
		for (uint32_t code = 0; code < coding->count; code++)
			key_table_find_keys(pairs->texts, &(Scalar){.text = coding->texts[code]}, 1,
								&numbers[code]);
		key_table_number(pairs->texts, numbers, (int) coding->count);
	}
}

static VECTORIZED void
compare_codes(const TextPairs *pairs, const Vector *const *sides, int count, int64_t *restrict out)
{
	uint32_t numbers[2][BATCH_ROWS];

	for (int side = 0; side < 2; side++)
	{
		const uint32_t *known = pairs->numbers[side];

		WITH_CODES(sides[side],
				   for (int row = 0; row < count; row++) numbers[side][row] = known[CODE(row)]);
	}
	for (int row = 0; row < count; row++)
		out[row] = ((numbers[0][row] == 0) | (numbers[1][row] == 0)) ?
					   NULL_VALUE :
					   numbers[0][row] != numbers[1][row];
}

static void
compare_texts(const Text *left, const Text *right, int count, int64_t *restrict out)
{
	for (int row = 0; row < count; row++)
		out[row] = left[row].bytes == NULL || right[row].bytes == NULL ?
					   NULL_VALUE :
					   !padded_text_equal(left[row], right[row]);
}

void
text_pairs_compare(TextPairs *pairs, const uint8_t *mask, int64_t *out)
{
	Step *const *arguments = pairs->step->arguments;
	const Vector *sides[] = {step_dictionary(arguments[0]), step_dictionary(arguments[1])};
	int count = pairs->step->evaluator->batch->count;
	const Text *left;

	if (sides[0] == NULL || sides[1] == NULL)
	{
		left = step_evaluate(arguments[0], mask).texts;
		compare_texts(left, step_evaluate(arguments[1], mask).texts, count, out);
		return;
	}
	if (pairs->serials[0] != sides[0]->coding->serial ||
		pairs->serials[1] != sides[1]->coding->serial)
		number_texts(pairs, (const Coding *[]){sides[0]->coding, sides[1]->coding});
	compare_codes(pairs, sides, count, out);
}
