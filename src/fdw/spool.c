/*
 * spool.c
 *		Byte strings kept in order, on disk once they outgrow work_mem.
 */
#include "fdw/spool.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "utils/tuplestore.h"

struct Spool
{
	Tuplestorestate *store;
	TupleTableSlot *slot;
	ByteBuffer room;
};

Spool *
spool_create(void)
{
	Spool *spool = palloc(sizeof(Spool));
	TupleDesc descriptor = CreateTemplateTupleDesc(2);

	TupleDescInitBuiltinEntry(descriptor, 1, "label", INT8OID, -1, 0);
	TupleDescInitBuiltinEntry(descriptor, 2, "bytes", TEXTOID, -1, 0);
	*spool = (Spool){tuplestore_begin_heap(false, false, work_mem),
					 MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple),
					 {.arena = current_arena()}};
	return spool;
}

void
spool_put(Spool *spool, int64 label, Text bytes)
{
	spool->room.length = 0;
	buffer_extend(&spool->room, VARHDRSZ);
	buffer_append(&spool->room, bytes.bytes, bytes.length);
	SET_VARSIZE(spool->room.bytes, spool->room.length);
	tuplestore_putvalues(spool->store, spool->slot->tts_tupleDescriptor,
						 (Datum[]){Int64GetDatum(label), PointerGetDatum(spool->room.bytes)},
						 (bool[]){false, false});
}

bool
spool_next(Spool *spool, int64 *label, Text *bytes)
{
	MemoryContext caller = MemoryContextSwitchTo((MemoryContext) spool->room.arena);
	bool found = tuplestore_gettupleslot(spool->store, true, false, spool->slot);
	char *stored;

	MemoryContextSwitchTo(caller);
	if (!found)
		return false;
	slot_getallattrs(spool->slot);
	*label = DatumGetInt64(spool->slot->tts_values[0]);
	stored = DatumGetPointer(spool->slot->tts_values[1]);
	spool->room.length = 0;
	buffer_append(&spool->room, VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored));
	*bytes = buffer_text(&spool->room);
	return true;
}

void
spool_end(Spool *spool)
{
	ExecDropSingleTupleTableSlot(spool->slot);
	tuplestore_end(spool->store);
}
