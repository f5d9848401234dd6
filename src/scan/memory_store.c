/*
 * memory_store.c
 *		Files' extents in memory, for a scan that is repeated with other parameters.
 */
#include "scan/memory_store.h"

#include "catalog/table_store.h"

typedef struct Outlines
{
	Arena *arena;
	int count;
	Text *files; /* each one's pieces, without groups; NULL_TEXT if nothing is known */
	ByteBuffer scratch;
	Observer *learner;
} Outlines;

static void
keep(Outlines *outlines, int file, Entry entry)
{
	ByteBuffer *scratch = &outlines->scratch;

	scratch->length = 0;
	for (int i = 0; i < entry.count; i++)
	{
		Piece piece = entry.pieces[i];

		piece.members = piece.groups = NULL_TEXT;
		piece_write(&piece, scratch);
	}
	outlines->files[file] = (Text){
		memcpy(arena_alloc(outlines->arena, scratch->length), scratch->bytes, scratch->length),
		scratch->length};
}

static bool
is_unknown(void *context, int file)
{
	return ((Outlines *) context)->files[file].bytes == NULL;
}

/* What was read is one true state of the file, which is all that one query needs. */
static void
learn(void *context, int file, bool is_piece, Text body)
{
	Piece piece = piece_read(&body);

	keep(context, file, (Entry){&piece, 1});
}

static Outlines *
load_outlines(FileScan *scan, Triage *triage)
{
	Outlines *outlines = arena_zalloc((Arena *) scan->context, sizeof(Outlines));
	IndexCursor *index = open_index(scan->table, scan->listing);

	outlines->arena = outlines->scratch.arena = (Arena *) scan->context;
	outlines->count = scan->listing->count;
	outlines->files = arena_zalloc(outlines->arena, outlines->count * sizeof(Text));
	outlines->learner =
		survey_create(outlines->arena, scan->table->schema,
					  &(SurveySetup){.wants = is_unknown, .emit = learn, .context = outlines});
	if (index == NULL)
		return outlines;
	for (int file = 0; file < outlines->count; file++)
	{
		Entry entry = index_entry(index, file);

		if (entry_is_current(triage, file, entry, index->signature))
			keep(outlines, file, entry);
	}
	close_index(index);
	return outlines;
}

Work *
triage_by_outlines(FileScan *scan, Triage *triage)
{
	Outlines *outlines = scan->outlines != NULL ? scan->outlines : load_outlines(scan, triage);
	ByteBuffer *pieces = &outlines->scratch;

	/* A condition on the name leaves members unread, and nothing can be learnt of those. */
	bool can_learn = !filter_uses(triage->filter, COLUMN_FILE);

	scan->outlines = outlines;
	for (int file = 0; file < outlines->count; file++)
	{
		CHECK_FOR_INTERRUPTS();
		if (can_learn && is_unknown(outlines, file) &&
			scan->listing->files[file].status == FILE_READABLE)
			scan->learner = outlines->learner;
		pieces->length = 0;
		for (Text rest = outlines->files[file]; rest.length > 0;)
			*(Piece *) buffer_extend(pieces, sizeof(Piece)) = piece_read(&rest);
		triage_file(triage, file,
					(Entry){(Piece *) pieces->bytes, (int) (pieces->length / sizeof(Piece))});
	}
	return triage_finish(triage);
}
