/*
 * table_store.c
 *		The table ncdc.file_index: an entry for each file that a refresh has read.
 *
 * It is accessed as a system catalog is, below SQL's privileges and triggers.
 */
#include "catalog/table_store.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

enum
{
	INDEX_SOURCE = 1,
	INDEX_PATH,
	INDEX_PART,
	INDEX_BODY
};

struct IndexWriter
{
	Oid source;
	Relation table;
	CatalogIndexState keys;
};

static void
start_scan(IndexCursor *index, Oid source, const char *path, LOCKMODE lock)
{
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], INDEX_SOURCE, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(source));
	if (path != NULL)
		ScanKeyInit(&keys[1], INDEX_PATH, BTEqualStrategyNumber, F_BYTEAEQ,
					varlena_of(text_of(path)));
	index->table = table_open(catalog_table("file_index"), lock);
	index->key = index_open(primary_key_of(index->table), lock);
	index->scan = systable_beginscan_ordered(index->table, index->key, GetActiveSnapshot(),
											 path != NULL ? 2 : 1, keys);
}

static void
end_scan(IndexCursor *index, LOCKMODE released)
{
	systable_endscan_ordered(index->scan);
	index_close(index->key, released);
	table_close(index->table, released);
}

static Datum
column_of(const IndexCursor *index, int column)
{
	bool is_null;

	return heap_getattr(index->row, column, RelationGetDescr(index->table), &is_null);
}

/* Appends a column's bytes to a buffer, which pads them. */
static Text
copy_bytes(const IndexCursor *index, int column, ByteBuffer *out)
{
	Datum stored = column_of(index, column);
	bytea *bytes = DatumGetByteaPP(stored);

	out->length = 0;
	buffer_append(out, VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
	if (PointerGetDatum(bytes) != stored)
		pfree(bytes);
	return buffer_text(out);
}

static void
advance(IndexCursor *index)
{
	CHECK_FOR_INTERRUPTS();
	if ((index->row = systable_getnext_ordered(index->scan, ForwardScanDirection)) == NULL)
		return;
	index->path = copy_bytes(index, INDEX_PATH, &index->path_room);
	index->part = DatumGetInt32(column_of(index, INDEX_PART));
}

static Entry
find_current(IndexStore *store, Pruner *pruner, int file)
{
	IndexCursor *index = (IndexCursor *) store;
	Entry entry = index_entry(index, listing_path(pruner->listing, &pruner->listing->files[file]));

	return entry_is_current(pruner, file, entry, index->signature) ? entry : (Entry){0};
}

static bool
next_segment(IndexStore *store, Text *segment)
{
	return index_next_segment((IndexCursor *) store, segment);
}

IndexCursor *
open_index_for(Oid source, const Definition *definition)
{
	IndexCursor *index = palloc0(sizeof(IndexCursor));

	index->signature = definition->signature;
	index->grouping = definition->grouping;
	index->rollups = definition->rollups;
	index->has_added_keys = definition->has_added_keys;
	index->store = (IndexStore){find_current, next_segment};
	index->entry_arena = arena_create(current_arena());
	index->parts.arena = index->segment.arena = index->path_room.arena = current_arena();
	start_scan(index, source, NULL, AccessShareLock);
	advance(index);
	return index;
}

IndexCursor *
open_index(const Table *table)
{
	Definition definition;

	if (!summaries_enabled || !load_definition(table, &definition))
		return NULL;
	return open_index_for(table->id, &definition);
}

void
close_index(IndexCursor *index)
{
	end_scan(index, AccessShareLock);
	arena_delete(index->entry_arena);
}

static Entry
read_entry(IndexCursor *index)
{
	arena_reset(index->entry_arena);
	index->entry_path = (Text){arena_text(index->entry_arena, index->path), index->path.length};
	index->parts.length = 0;
	for (; index->row != NULL && index->part < FIRST_SEGMENT &&
		   text_equal(index->path, index->entry_path);
		 advance(index))
	{
		Text body = copy_bytes(index, INDEX_BODY, &(ByteBuffer){.arena = index->entry_arena});

		*(EntryPart *) buffer_extend(&index->parts, sizeof(EntryPart)) = entry_part_read(&body);
	}
	return (Entry){(EntryPart *) index->parts.bytes,
				   (int) (index->parts.length / sizeof(EntryPart))};
}

bool
index_next_entry(IndexCursor *index, const char *before, Entry *entry)
{
	while (index->row != NULL && index->part >= FIRST_SEGMENT)
		advance(index);
	if (index->row == NULL || (before != NULL && text_compare(index->path, text_of(before)) >= 0))
		return false;
	*entry = read_entry(index);
	return true;
}

Entry
index_entry(IndexCursor *index, const char *path)
{
	Entry passed;

	while (index_next_entry(index, path, &passed))
		continue;
	return index->row != NULL && text_is(index->path, path) ? read_entry(index) : (Entry){0};
}

static bool
next_between(IndexCursor *index, int first, int last, Text *body)
{
	if (index->row == NULL || index->part < first || index->part > last ||
		!text_equal(index->path, index->entry_path))
		return false;
	*body = copy_bytes(index, INDEX_BODY, &index->segment);
	advance(index);
	return true;
}

bool
index_next_segment(IndexCursor *index, Text *segment)
{
	return next_between(index, FIRST_SEGMENT, FIRST_DAYS - 1, segment);
}

bool
index_next_days(IndexCursor *index, Text *records)
{
	return next_between(index, FIRST_DAYS, PG_INT32_MAX, records);
}

IndexWriter *
open_index_writer(Oid source)
{
	IndexWriter *writer = palloc(sizeof(IndexWriter));

	writer->source = source;
	writer->table = table_open(catalog_table("file_index"), RowExclusiveLock);
	writer->keys = CatalogOpenIndexes(writer->table);
	return writer;
}

void
index_add(IndexWriter *writer, const char *path, int part, Text body)
{
	Datum values[] = {ObjectIdGetDatum(writer->source), varlena_of(text_of(path)),
					  Int32GetDatum(part), varlena_of(body)};
	HeapTuple row = heap_form_tuple(RelationGetDescr(writer->table), values, (bool[INDEX_BODY]){0});

	CatalogTupleInsertWithInfo(writer->table, row, writer->keys);
	heap_freetuple(row);
	pfree(DatumGetPointer(values[INDEX_PATH - 1]));
	pfree(DatumGetPointer(values[INDEX_BODY - 1]));
}

void
close_index_writer(IndexWriter *writer)
{
	CatalogCloseIndexes(writer->keys);
	table_close(writer->table, NoLock);
	CommandCounterIncrement();
}

void
index_remove(Oid source, const char *path)
{
	IndexCursor index;
	HeapTuple row;

	start_scan(&index, source, path, RowExclusiveLock);
	while ((row = systable_getnext_ordered(index.scan, ForwardScanDirection)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		CatalogTupleDelete(index.table, &row->t_self);
	}
	end_scan(&index, NoLock);
}
