/*
 * top.c
 *		Dropping rows or groups that cannot be among the first few of an ORDER BY.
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

bool
top_admits(Top *top, int64_t value)
{
	int64_t rank = value == NULL_VALUE ? (top->nulls_first ? INT64_MAX : INT64_MIN) :
				   top->descending	   ? value :
										 ~value;

	if (top->count < top->limit)
		add_rank(top, rank);
	else if (RARELY(rank > top->ranks[0]))
		replace_worst(top, rank);
	else
		return top->keeps_ties && rank == top->ranks[0];
	return true;
}

void
top_apply(Top *top, Batch *batch, int column)
{
	const int64_t *values = batch_values(batch, column);
	uint8_t kept[BATCH_ROWS];

	for (int row = 0, count = batch->count; row < count; row++)
		kept[row] = top_admits(top, values[row]);
	batch_keep(batch, kept);
}
