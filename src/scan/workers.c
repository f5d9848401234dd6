/*
 * workers.c
 *		Reading files to the end with parallel workers of our own.
 *
 * Workers run no user code: parameters are evaluated before they start, and key
 * expressions after they end.
 */
#include "scan/workers.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "storage/proc.h"
#include "storage/shm_mq.h"
#include "utils/snapmgr.h"

#include "scan/checker.h"

#define QUEUE_BYTES ((Size) 256 * 1024)
#define LEAST_GROUP_MEMORY ((Size) 24 * 1024 * 1024)

enum
{
	KEY_BRIEF = 1,
	KEY_FILTERS,
	KEY_LISTING,
	KEY_WORK,
	KEY_QUEUES
};

typedef struct Brief
{
	Recipe recipe;
	Assignment assignment;
	bool has_groups;
	int64 filter;
	int64 bounds;
	int activity; /* its slot, or -1 */
} Brief;

typedef enum MessageKind
{
	MESSAGE_SEGMENT,
	MESSAGE_PIECE,
	MESSAGE_TALLY /* a worker's last */
} MessageKind;

typedef struct MessageHead
{
	MessageKind kind;
	int label;
} MessageHead;

typedef struct Team
{
	FileScan *scan;
	Groups *groups; /* of an aggregate */
	Receiver receive;
	void *context;
	ParallelContext *parallel;
	shm_mq_handle **queues; /* each is NULL once its worker is done */
	int unfinished;
	ByteBuffer message;
} Team;

PGDLLEXPORT void ncdc_team_worker(dsm_segment *segment, shm_toc *toc);

/* A worker takes some milliseconds to start, and must have as much to do. */
int
workers_for(double effort)
{
	double share = 2.0 * min_parallel_table_scan_size * BLCKSZ;

	return (int) Min(max_parallel_workers_per_gather, effort / Max(share, 1));
}

static size_t
group_memory(void)
{
	return Max((Size) work_mem * 1024, LEAST_GROUP_MEMORY);
}

static Groups *
create_groups(const Schema *schema, const char *filters, const Assignment *assignment,
			  SegmentSink sink, void *context)
{
	InputContext inputs = {schema, filters};

	for (int i = 0; i < assignment->grouping.key_count; i++)
		if (assignment->grouping.keys[i].transform == LOCAL_SLICE)
			inputs.slice_zone =
				time_zone_of(assignment->slice_zone[0] != '\0' ? pg_tzset(assignment->slice_zone) :
																 session_timezone);
	return groups_create(current_arena(), &assignment->grouping, inputs, group_memory(), sink,
						 context);
}

Groups *
team_create_groups(FileScan *scan, const Assignment *assignment, SegmentSink sink, void *context)
{
	return create_groups(scan->table->schema, scan->filters.bytes, assignment, sink, context);
}

static Reader *
create_reader(ReaderSetup setup, const Assignment *assignment, Receiver emit, void *context)
{
	if (assignment->job == JOB_SURVEY)
		setup.observer = survey_create(current_arena(), setup.schema,
									   &(SurveySetup){assignment->signature, assignment->started_ns,
													  &assignment->grouping, group_memory(), NULL,
													  emit, context});
	else if (assignment->job == JOB_CHECK)
		add_checker(&setup, assignment->checked_columns, emit, context);
	return reader_create(current_arena(), &setup);
}

static void
send_message(shm_mq_handle *queue, MessageHead head, Text body)
{
	shm_mq_iovec parts[] = {{(const char *) &head, sizeof(head)}, {body.bytes, body.length}};

	if (shm_mq_sendv(queue, parts, lengthof(parts), false, head.kind != MESSAGE_PIECE) !=
		SHM_MQ_SUCCESS)
		ereport(ERROR, errcode(ERRCODE_ADMIN_SHUTDOWN), errmsg("the leader has stopped reading"));
}

static void
send_segment(void *queue, int partition, Text segment)
{
	send_message(queue, (MessageHead){MESSAGE_SEGMENT, partition}, segment);
}

static void
send_result(void *queue, int label, bool is_piece, Text body)
{
	send_message(queue, (MessageHead){is_piece ? MESSAGE_PIECE : MESSAGE_SEGMENT, label}, body);
}

void
ncdc_team_worker(dsm_segment *segment, shm_toc *toc)
{
	const Brief *brief = shm_toc_lookup(toc, KEY_BRIEF, false);
	const char *filters = shm_toc_lookup(toc, KEY_FILTERS, false);
	shm_mq *own = (shm_mq *) ((char *) shm_toc_lookup(toc, KEY_QUEUES, false) +
							  ParallelWorkerNumber * QUEUE_BYTES);
	ReaderSetup setup = {.schema = recipe_schema(&brief->recipe),
						 .listing = shm_toc_lookup(toc, KEY_LISTING, false),
						 .bounds = filter_at(filters, brief->bounds),
						 .filter = filter_at(filters, brief->filter),
						 .progress = progress_in_slot(brief->activity),
						 .sink = error_sink(brief->recipe.may_quote_data),
						 .ignores_problems = brief->recipe.options.ignores_problems};
	Groups *groups = NULL;
	shm_mq_handle *queue;
	Reader *reader;
	Batch *batch;

	shm_mq_set_sender(own, MyProc);
	queue = shm_mq_attach(own, segment, NULL);
	if (brief->has_groups)
	{
		groups = create_groups(setup.schema, filters, &brief->assignment, send_segment, queue);
		groups_partition(groups, 1);
	}

	reader = create_reader(setup, &brief->assignment, send_result, queue);
	reader_start(reader, shm_toc_lookup(toc, KEY_WORK, false));
	while ((batch = reader_next(reader)) != NULL)
		if (groups != NULL)
			groups_add_batch(groups, batch);
	require_data(reader, &brief->recipe);
	if (groups != NULL)
		groups_flush(groups, NULL);
	send_message(queue, (MessageHead){MESSAGE_TALLY},
				 (Text){(char *) &reader->tally, sizeof(Tally)});
}

static void *
share(ParallelContext *parallel, uint64 key, const void *content, Size size)
{
	void *copy = shm_toc_allocate(parallel->toc, size);

	shm_toc_insert(parallel->toc, key, copy);
	return content != NULL ? memcpy(copy, content, size) : copy;
}

/* Returns the shared copy of the work. */
static Work *
launch(Team *team, const Assignment *assignment, Work *work, int wanted)
{
	FileScan *scan = team->scan;
	ParallelContext *parallel = CreateParallelContext("ncdc_fdw", "ncdc_team_worker", wanted);
	Size sizes[] = {sizeof(Brief), scan->filters.length, scan->listing->size, work->size,
					wanted * QUEUE_BYTES};
	char *queues;

	for (int i = 0; i < lengthof(sizes); i++)
		shm_toc_estimate_chunk(&parallel->estimator, sizes[i]);
	shm_toc_estimate_keys(&parallel->estimator, lengthof(sizes));
	InitializeParallelDSM(parallel);

	*(Brief *) share(parallel, KEY_BRIEF, NULL, sizeof(Brief)) =
		(Brief){scan->table->recipe, *assignment,  team->groups != NULL,
				scan->filter,		 scan->bounds, activity_slot(scan->activity)};
	share(parallel, KEY_FILTERS, scan->filters.bytes, scan->filters.length);
	share(parallel, KEY_LISTING, scan->listing, scan->listing->size);
	work = share(parallel, KEY_WORK, work, work->size);
	put_large_files_first(work, scan->listing);
	queues = share(parallel, KEY_QUEUES, NULL, wanted * QUEUE_BYTES);

	team->parallel = parallel;
	team->queues = palloc(wanted * sizeof(shm_mq_handle *));
	for (int i = 0; i < parallel->nworkers; i++)
	{
		shm_mq *queue = shm_mq_create(queues + i * QUEUE_BYTES, QUEUE_BYTES);

		shm_mq_set_receiver(queue, MyProc);
		team->queues[i] = shm_mq_attach(queue, parallel->seg, NULL);
	}
	LaunchParallelWorkers(parallel);
	team->unfinished = parallel->nworkers_launched;
	for (int i = 0; i < parallel->nworkers_launched; i++)
		shm_mq_set_handle(team->queues[i], parallel->worker[i].bgwhandle);
	return work;
}

/* Takes one message from a worker, if it has sent one. */
static bool
receive_from(Team *team, int worker)
{
	MessageHead head;
	Size size;
	void *message;
	shm_mq_result result = shm_mq_receive(team->queues[worker], &size, &message, true);

	if (result == SHM_MQ_WOULD_BLOCK)
		return false;
	if (result == SHM_MQ_DETACHED)
	{
		/* Its own error is on the way, and the others must not wait for room to send. */
		for (int i = 0; i < team->parallel->nworkers_launched; i++)
			while (i != worker && team->queues[i] != NULL &&
				   shm_mq_receive(team->queues[i], &size, &message, false) == SHM_MQ_SUCCESS)
				continue;
		WaitForParallelWorkersToFinish(team->parallel);
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("a parallel worker ended before its work was done"));
	}

	memcpy(&head, message, sizeof(head));
	team->message.length = 0;
	buffer_append(&team->message, (char *) message + sizeof(head), size - sizeof(head));
	if (head.kind == MESSAGE_TALLY)
	{
		tally_add(&team->scan->tally, (const Tally *) team->message.bytes);
		team->queues[worker] = NULL;
		team->unfinished--;
	}
	else
		team->receive(team->context, head.label, head.kind == MESSAGE_PIECE,
					  buffer_text(&team->message));
	return true;
}

static void
receive_all(Team *team)
{
	for (int i = 0; team->unfinished > 0 && i < team->parallel->nworkers_launched; i++)
		while (team->queues[i] != NULL && receive_from(team, i))
			CHECK_FOR_INTERRUPTS();
}

static void
take_part(Team *team, const Assignment *assignment, Work *work)
{
	FileScan *scan = team->scan;
	Arena *arena = arena_create(current_arena());
	MemoryContext caller = MemoryContextSwitchTo((MemoryContext) arena);
	Reader *reader =
		create_reader(scan_reader_setup(scan), assignment, team->receive, team->context);
	Batch *batch;

	MemoryContextSwitchTo(caller);

	reader_start(reader, work);
	while ((batch = reader_next(reader)) != NULL)
	{
		if (team->groups != NULL)
			groups_add_batch(team->groups, batch);
		receive_all(team);
	}
	require_data(reader, &scan->table->recipe);
	tally_add(&scan->tally, &reader->tally);
	arena_delete(arena);
}

int
team_read(FileScan *scan, const Assignment *assignment, Work *work, Groups *groups,
		  Receiver receive, void *context)
{
	Team *team = &(Team){scan, groups, receive, context, .message.arena = current_arena()};
	int wanted = workers_for(reading_effort(work->volume));
	int launched;

	if (work->count == 0 && work->found_data)
		return 0;
	if (wanted == 0 || scan->learner != NULL || IsParallelWorker() || !IsUnderPostmaster ||
		!ActiveSnapshotSet())
	{
		take_part(team, assignment, work);
		return 0;
	}

	EnterParallelMode();
	work = launch(team, assignment, work, wanted);
	launched = team->unfinished;
	if (parallel_leader_participation || launched == 0)
		take_part(team, assignment, work);
	for (receive_all(team); team->unfinished > 0; receive_all(team))
		wait_briefly(WATCHDOG_MS);
	WaitForParallelWorkersToFinish(team->parallel);
	DestroyParallelContext(team->parallel);
	ExitParallelMode();
	return launched;
}
