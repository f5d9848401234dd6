/*
 * replay.h
 *		Keeping a node's tuples, so that a nested loop does not reread files for each outer row.
 *
 * The planner adds no Materialize where it expects one outer row, and may be wrong.
 */
#ifndef NCDC_REPLAY_H
#define NCDC_REPLAY_H

#include "pg/compat.h"

#include "executor/tuptable.h"

typedef struct Replay Replay;

/* What outgrows work_mem goes to a temporary file, which replay_end closes. */
extern Replay *replay_create(TupleDesc descriptor);
extern void replay_rewind(Replay *replay);

/* False once all that was kept has been returned; later tuples are to be kept in turn. */
extern bool replay_next(Replay *replay, TupleTableSlot *slot);
extern void replay_keep(Replay *replay, TupleTableSlot *slot);
extern void replay_end(Replay *replay);

#endif
