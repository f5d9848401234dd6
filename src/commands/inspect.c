/*
 * inspect.c
 *		What each file under a path is, before any table exists; ncdc.inspect.
 */
#include "commands/inspect.h"

#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "scan/report.h"

#define SAMPLED_FILES 500

typedef struct Census
{
	Observer observer;
	Sink sink;
	Reader *reader;
	CensusDepth depth;
	Finding pending; /* a text that was recognised, and then turned out damaged */
	void (*note)(void *context, const Finding *finding);
	void *context;
	MemoryContext scratch;
} Census;

static void
note_finding(Census *census, Finding finding, const Problem *problem)
{
	const Walker *walker = census->reader->walker;
	MemoryContext caller = MemoryContextSwitchTo(census->scratch);
	bool is_file = walker->depth == 0;

	finding.file = printable(text_of(walker->path));
	finding.bytes = is_file ? census->reader->file->stamp.size : walker->member.size;
	if (problem != NULL)
	{
		finding.reason = describe_problem(problem);
		finding.hint = problem->hint;
	}
	census->note(census->context, &finding);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(census->scratch);
	census->pending = (Finding){0};
}

static void
note_passed(Observer *observer, Reader *reader, Passed reason)
{
	static const char *const reasons[] = {
		[PASSED_HIDDEN] = "hidden, unfinished or left by another program",
		[PASSED_EMPTY] = "empty",
		[PASSED_DUPLICATE] = "its content is read under another name",
		[PASSED_COMPANION] = "a read-me file, document or list that comes with the data",
		[PASSED_OTHER_FORMAT] = NULL,
	};
	Census *census = (Census *) observer;
	Finding finding = {.status = reason == PASSED_DUPLICATE ? "duplicate" : "companion",
					   .reason = reasons[reason]};

	if (reason == PASSED_OTHER_FORMAT)
	{
		finding = (Finding){.format = reader->records->found.format,
							.layout = reader->records->found.layout,
							.status = "data"};
		if (census->depth == CENSUS_WHOLE && reader->walker->window.file == NULL)
			stream_drain(reader->walker->window.stream, PG_INT64_MAX);
	}
	if (reader->walker->fault.kind == PROBLEM_NONE)
		note_finding(census, finding, NULL);
	else
		census->pending = finding;
}

static void
note_problem(Sink *sink, const Problem *problem)
{
	Census *census = (Census *) ((char *) sink - offsetof(Census, sink));
	Finding finding = census->pending;

	finding.status = problem->kind == PROBLEM_UNRECOGNISED ||
							 problem->kind == PROBLEM_UNSUPPORTED ||
							 problem->kind == PROBLEM_NOT_REGULAR || problem->kind == PROBLEM_LINK ?
						 "unrecognised" :
						 "damaged";
	note_finding(census, finding, problem);
}

void
take_census(const char *path, bool follow_links, CensusDepth depth,
			void (*note)(void *context, const Finding *finding), void *context)
{
	Arena *arena = arena_create(current_arena());
	MemoryContext caller = MemoryContextSwitchTo((MemoryContext) arena);
	Census census = {{.passed = note_passed}, {note_problem},
					 .depth = depth,		  .note = note,
					 .context = context,	  .scratch = (MemoryContext) arena_create(arena)};

	/* To a table without a format, every data file is of another format. */
	Schema schema = {.known_formats = formats};
	WorkBuilder work;
	int stride;

	require_file_privilege();
	work = work_builder(arena, list_path(path, follow_links,
										 depth == CENSUS_WHOLE ? EXACT_STAMPS : GUESSED_STAMPS));
	stride = depth == CENSUS_SAMPLE ? work.listing->count / SAMPLED_FILES | 1 : 1;
	for (int file = 0; file < work.listing->count; file += stride)
		work_add(&work, file);
	census.reader =
		reader_create(arena, &(ReaderSetup){&schema, work.listing, .observer = &census.observer,
											.sink = &census.sink});
	reader_start(census.reader, work_finish(&work, true));
	reader_next(census.reader);
	MemoryContextSwitchTo(caller);
	arena_delete(arena);
}

static void
add_row(void *context, const Finding *finding)
{
	ReturnSetInfo *result = context;
	const char *texts[] = {finding->file,
						   NULL,
						   finding->format != NULL ? finding->format->name : NULL,
						   finding->layout != NULL ? finding->layout->name : NULL,
						   finding->status,
						   finding->reason};
	Datum values[lengthof(texts)];
	bool nulls[lengthof(texts)];

	for (int i = 0; i < lengthof(texts); i++)
		values[i] = (nulls[i] = texts[i] == NULL) ? (Datum) 0 : CStringGetTextDatum(texts[i]);
	values[1] = Int64GetDatum(finding->bytes);
	nulls[1] = finding->bytes < 0;
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

SQL_FUNCTION(ncdc_inspect);

Datum
ncdc_inspect(PG_FUNCTION_ARGS)
{
	Options options;

	require_file_privilege();
	parse_options(list_make1(makeDefElem(
					  "path", (Node *) makeString(text_to_cstring(PG_GETARG_TEXT_PP(0))), -1)),
				  &options);
	InitMaterializedSRF(fcinfo, 0);
	take_census(options.path, false, CENSUS_WHOLE, add_row, fcinfo->resultinfo);
	PG_RETURN_VOID();
}
