/*
 * replay.c
 *		Keeping a node's tuples, so that a nested loop does not reread files for each outer row.
 */
#include "exec/replay.h"

#include "utils/tuplestore.h"

struct Replay
{
	Tuplestorestate *tuples;
	TupleTableSlot *slot;
	MemoryContext context;
};

Replay *
replay_create(TupleDesc descriptor)
{
	Replay *replay = palloc(sizeof(Replay));

	*replay =
		(Replay){tuplestore_begin_heap(false, false, work_mem),
				 MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple), CurrentMemoryContext};
	return replay;
}

void
replay_rewind(Replay *replay)
{
	tuplestore_rescan(replay->tuples);
}

bool
replay_next(Replay *replay, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(replay->context);
	int count = slot->tts_tupleDescriptor->natts;
	bool found = !tuplestore_ateof(replay->tuples) &&
				 tuplestore_gettupleslot(replay->tuples, true, false, replay->slot);

	MemoryContextSwitchTo(caller);
	if (!found)
		return false;
	slot_getallattrs(replay->slot);
	memcpy(slot->tts_values, replay->slot->tts_values, count * sizeof(Datum));
	memcpy(slot->tts_isnull, replay->slot->tts_isnull, count * sizeof(bool));
	return true;
}

void
replay_keep(Replay *replay, TupleTableSlot *slot)
{
	tuplestore_putvalues(replay->tuples, slot->tts_tupleDescriptor, slot->tts_values,
						 slot->tts_isnull);
}

void
replay_end(Replay *replay)
{
	ExecDropSingleTupleTableSlot(replay->slot);
	tuplestore_end(replay->tuples);
	pfree(replay);
}
