/*
 * calls.c
 *		Functions that the host computes, once for each set of arguments that is met.
 */
#include "engine/key_table.h"

/* Beyond this the results are forgotten. */
#define CALL_MEMORY ((size_t) 8 * 1024 * 1024)

/* The state of a set of arguments. */
typedef struct Result
{
	int64_t is_known;
	Scalar scalar;
} Result;

struct Call
{
	const Step *step;
	HostCall *function;
	KeyTable *results;
	Arena *texts;
	size_t text_bytes;
};

Call *
call_create(Step *step)
{
	static const Result unknown = {.scalar.value = NULL_VALUE};
	Arena *arena = step->evaluator->arena;
	Call *call = arena_alloc(arena, sizeof(Call));

	*call = (Call){step, host_call_prepare(arena, vec_payload(step->expr).bytes),
				   key_table_create(step->evaluator, step->arguments, step->expr->argument_count,
									&unknown, sizeof(Result)),
				   arena_create(arena)};
	return call;
}

static __attribute__((noinline)) void
ask_host(Call *call, uint32_t offset, Result *result)
{
	Scalar arguments[MAX_CALL_ARGUMENTS];

	key_table_keys(call->results, offset, arguments);
	*result = (Result){true, host_call(call->function, arguments)};
	if (result->scalar.text.bytes == NULL)
		return;
	result->scalar.text.bytes = arena_text(call->texts, result->scalar.text);
	call->text_bytes += result->scalar.text.length + 2 * (size_t) TEXT_PADDING;
}

static ALWAYS_INLINE void
copy_results(Call *call, const Found *found, const uint8_t *mask, bool gives_texts, void *out)
{
	int64_t *states = key_table_states(call->results);

	for (int row = 0, count = call->step->evaluator->batch->count; row < count; row++)
	{
		Result *result = (Result *) (states + found->offsets[row]);

		if (RARELY(!result->is_known) && (mask == NULL || mask[row]))
			ask_host(call, found->offsets[row], result);
		if (gives_texts)
			((Text *) out)[row] = result->scalar.text;
		else
			((int64_t *) out)[row] = result->scalar.value;
	}
}

void
call_evaluate(Call *call, const uint8_t *mask, void *out)
{
	bool gives_texts = call->step->expr->kind == VEC_TEXTS;
	Found found;

	if (key_table_bytes(call->results) + call->text_bytes > CALL_MEMORY)
	{
		key_table_clear(call->results);
		arena_reset(call->texts);
		call->text_bytes = 0;
	}
	key_table_find(call->results, mask, &found);
	spread_runs(&found);
	if (gives_texts)
		copy_results(call, &found, mask, true, out);
	else
		copy_results(call, &found, mask, false, out);
}
