/*
 * refresh.c
 *		Bringing a summary and its index up to date, in steps.
 */
#include "summary/refresh.h"

#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/spill.h"
#include "scan/workers.h"

/* A step reads for some tenths of a second, and has enough files to keep its workers busy. */
#define EFFORT_OF_STEP 1e9
#define FILES_FOR_EACH_WORKER 4

#define MILLISECOND_NS 1000000

typedef struct StaleFile
{
	int file;
	bool has_entry;
} StaleFile;

static int64
now_ns(void)
{
	return (GetCurrentTimestamp() - UNIX_EPOCH_US) * 1000;
}

static int64
files_in(Entry entry)
{
	int64 files = 0;

	for (int i = 0; i < entry.count; i++)
		files += entry.parts[i].counts[FILES_READ];
	return files;
}

static void
forget_entry(Refresh *refresh, const IndexCursor *index, Entry entry)
{
	refresh->counts.files_removed += files_in(entry);
	index_remove(refresh->source, index->entry_path.bytes);
}

static bool
had_files(const Refresh *refresh, const Schedule *schedule)
{
	return refresh->counts.files_removed > 0 ||
		   run_sql(psprintf("SELECT FROM ONLY %s LIMIT 1", qualified_name(schedule->summary)),
				   NULL) > 0;
}

/* An empty or unreadable folder is more often a failed mount than a wish to have no rows. */
static void
report_lost_files(const Refresh *refresh)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE),
			errmsg("path \"%s\" has no files to read, where the last refresh found some",
				   refresh->scan->table->reading.options.path),
			errdetail("The summary keeps its last result."),
			errhint("If the files are gone for good, call ncdc.unsummarize."));
}

/* Compares the listing with the index. */
static void
find_stale_files(Refresh *refresh, const Definition *definition)
{
	FileScan *scan = refresh->scan;
	Pruner *pruner = scan_pruner(scan);
	const Listing *listing = scan->listing;
	IndexCursor *index = open_index_for(refresh->source, definition);
	Entry entry;

	refresh->stale.arena = (Arena *) refresh->context;
	for (int file = 0; file < listing->count; file++)
	{
		if (is_passed_over(&listing->files[file]))
			continue;
		while (index_next_entry(index, listing_path(listing, &listing->files[file]), &entry))
			forget_entry(refresh, index, entry);
		entry = index_entry(index, listing_path(listing, &listing->files[file]));
		if (entry_is_current(pruner, file, entry, definition->signature))
		{
			refresh->counts.files_unchanged += files_in(entry);
			continue;
		}
		buffer_append(&refresh->stale, &(StaleFile){file, entry.count > 0}, sizeof(StaleFile));
		if (scan->activity != NULL)
		{
			scan->activity->progress.files_total++;
			scan->activity->progress.bytes_total += listing->files[file].stamp.size;
		}
	}
	while (index_next_entry(index, NULL, &entry))
		forget_entry(refresh, index, entry);
	close_index(index);
}

static bool
has_stale_files(const Refresh *refresh)
{
	return refresh->next_stale < refresh->stale.length / sizeof(StaleFile);
}

/* Takes the step's files, and finds when the youngest one's stamp becomes proof. */
static Work *
take_stale_files(Refresh *refresh, int64 *settled_ns)
{
	const Listing *listing = refresh->scan->listing;
	WorkBuilder work = work_builder(current_arena(), listing);
	int least = FILES_FOR_EACH_WORKER * (workers_for(EFFORT_OF_STEP) + 1);
	int64 now = now_ns();

	for (int count = 0; has_stale_files(refresh) &&
						(count < least || reading_effort(work.volume) < EFFORT_OF_STEP);
		 count++)
	{
		StaleFile stale = ((StaleFile *) refresh->stale.bytes)[refresh->next_stale++];
		const ListedFile *file = &listing->files[stale.file];

		work_add(&work, stale.file);
		if (stale.has_entry)
			index_remove(refresh->source, listing_path(listing, file));

		/* A time in the future comes from another machine's clock, and is not waited for. */
		if (file->stamp.changed_ns <= now)
			*settled_ns = Max(*settled_ns, file->stamp.changed_ns + settling_time_ns(&file->stamp));
	}
	return work_finish(&work, true);
}

static void
spill_entry_part(void *spill, int file, bool is_part, Text body)
{
	spill_put(spill, 2 * (int64) file + is_part, body);
}

static void
store_entries(const Refresh *refresh, const Work *work, Spill *spill)
{
	const Listing *listing = refresh->scan->listing;
	IndexWriter *writer = open_index_writer(refresh->source);
	int first = work->tasks[0].file;
	int *numbered = palloc0(sizeof(int) * (work->tasks[work->count - 1].file - first + 1) * 2);

	for (size_t i = 0; i < spill_count(spill); i++)
	{
		int64 label = spill_label(spill, i);
		Text body = spill_get(spill, i);

		CHECK_FOR_INTERRUPTS();
		index_add(writer, listing_path(listing, &listing->files[label / 2]),
				  (label % 2 == 1 ? 0 : FIRST_SEGMENT) + numbered[label - 2 * (int64) first]++,
				  body);
	}
	close_index_writer(writer);
}

static void
read_stale_files(Refresh *refresh, const Definition *definition)
{
	ScanJob job = {definition->grouping, JOB_INDEX, .signature = definition->signature};
	int64 settled_ns = 0;
	Work *work = take_stale_files(refresh, &settled_ns);
	Spill *spill = spill_create();

	/* Read any sooner, a file would have to be read again by every query. */
	while ((job.started_ns = now_ns()) < settled_ns)
		wait_briefly((settled_ns - job.started_ns) / MILLISECOND_NS + 1);
	workers_read(refresh->scan, &job, work, NULL, spill_entry_part, spill);
	store_entries(refresh, work, spill);
	spill_end(spill);
}

static void
finish(Refresh *refresh, const Schedule *schedule, const Definition *definition)
{
	FileScan *scan = refresh->scan;
	bool had_some = had_files(refresh, schedule);
	Published published = publish_summary(scan, schedule, definition);

	if (scan->listing->count > 0 && published.counts[DATA_TEXTS] + published.counts[BAD_FILES] == 0)
		report_no_data(&scan->counters, &scan->table->reading);
	if (had_some && published.counts[DATA_TEXTS] == 0)
		report_lost_files(refresh);
	refresh->counts.files_read = scan->counters.counts[FILES_READ];
	refresh->counts.rows_read = scan->counters.counts[ROWS_READ];
	record_success(refresh->source, &refresh->counts, &published, definition->signature);
	tie_to_source(schedule->summary, refresh->source);
	scan_finish(scan);
}

static bool
lock_relation(const Refresh *refresh, Oid id, LOCKMODE mode)
{
	if (!refresh->waits)
		return ConditionalLockRelationOid(id, mode);
	LockRelationOid(id, mode);
	return true;
}

/* The order is that of DROP, which comes to LOCK_EDIT last. */
static bool
take_locks(const Refresh *refresh, Schedule *schedule)
{
	Oid summary;

	if (!lock_relation(refresh, refresh->source, AccessShareLock) ||
		!load_current_schedule(refresh->source, schedule))
		return false;
	summary = schedule->summary;
	return lock_relation(refresh, summary, RowExclusiveLock) &&
		   lock_summary(refresh->source, LOCK_EDIT, refresh->waits) &&
		   load_current_schedule(refresh->source, schedule) && schedule->summary == summary;
}

void
require_testable_bounds(const Table *table)
{
	if (unpushable_bounds(table) != NIL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("partition \"%s\" has bounds that a refresh cannot test",
					   get_rel_name(table->id)),
				errhint("Partition by ranges or lists of columns."));
}

static void
start_scan(Refresh *refresh)
{
	MemoryContext caller = MemoryContextSwitchTo(refresh->context);
	FileScan *scan = refresh->scan = scan_create(refresh->source);

	require_testable_bounds(scan->table);
	scan_start_pass(scan, NULL, NIL);
	scan_show_progress(scan, NULL, true);
	MemoryContextSwitchTo(caller);
}

static Outcome
step_as_owner(Refresh *refresh, const Schedule *schedule)
{
	Definition definition;
	const char *obstacle = define_summary(describe_table(refresh->source), schedule, &definition);

	if (obstacle != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", obstacle),
				errhint("Call ncdc.summarize again, or ncdc.unsummarize."));
	if (refresh->scan == NULL)
	{
		refresh->signature = definition.signature;
		require_plain_summary(schedule->summary);
		require_same_kind(schedule->summary, &definition);
		start_scan(refresh);
		find_stale_files(refresh, &definition);
		if (refresh->scan->listing->count == 0 && had_files(refresh, schedule))
			report_lost_files(refresh);
	}
	else if (definition.signature != refresh->signature)
		return REFRESH_GIVEN_UP;

	if (has_stale_files(refresh))
		read_stale_files(refresh, &definition);
	if (has_stale_files(refresh))
		return REFRESH_CONTINUES;
	CommandCounterIncrement();
	UpdateActiveSnapshotCommandId();
	finish(refresh, schedule, &definition);
	return REFRESH_DONE;
}

/* The first step only says that the refresh has begun, so that a crash leaves a trace. */
Outcome
refresh_step(Refresh *refresh)
{
	Outcome outcome = REFRESH_CONTINUES;
	Schedule schedule;

	if (!take_locks(refresh, &schedule))
		return REFRESH_GIVEN_UP;
	refresh->is_periodic = schedule.is_periodic;
	CommandCounterIncrement();
	PushCopiedSnapshot(GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();
	SPI_connect();
	if (refresh->steps++ == 0)
		record_start(refresh->source);
	else
	{
		Identity identity = become_role(relation_owner(refresh->source));

		if (!refresh->waits)
			start_giving_way(&schedule);
		outcome = step_as_owner(refresh, &schedule);
		stop_giving_way();
		restore_identity(identity);
	}
	SPI_finish();
	PopActiveSnapshot();
	return outcome;
}
