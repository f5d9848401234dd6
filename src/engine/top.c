/*
 * top.c
 *		Dropping rows that cannot be among the first few of an ORDER BY.
 */
#include "engine/top.h"

static void
add_rank(Top *top, int64_t rank)
{
	int at = top->count++;

	for (; at > 0 && top->ranks[(at - 1) / 2] > rank; at = (at - 1) / 2)
		top->ranks[at] = top->ranks[(at - 1) / 2];
	top->ranks[at] = rank;
}

static void
replace_worst(Top *top, int64_t rank)
{
	int at = 0;

	for (int child; (child = 2 * at + 1) < top->count; at = child)
	{
		child += child + 1 < top->count && top->ranks[child + 1] < top->ranks[child];
		if (top->ranks[child] >= rank)
			break;
		top->ranks[at] = top->ranks[child];
	}
	top->ranks[at] = rank;
}

/* A row goes only if as many rows as the limit, each at least as good, have been kept. */
void
top_apply(Top *top, Batch *batch)
{
	const int64_t *values = batch_values(batch, top->column);
	int64_t null_rank = top->nulls_first ? INT64_MAX : INT64_MIN;
	int64_t flip = top->descending ? 0 : -1;
	uint8_t kept[BATCH_ROWS];

	for (int row = 0; row < batch->count; row++)
	{
		int64_t rank = values[row] == NULL_VALUE ? null_rank : values[row] ^ flip;

		kept[row] = 1;
		if (top->count < top->limit)
			add_rank(top, rank);
		else if (rank > top->ranks[0])
			replace_worst(top, rank);
		else
			kept[row] = top->keeps_ties && rank == top->ranks[0];
	}
	batch_keep(batch, kept);
}
