/*
 * launcher.c
 *		The process that starts a worker in each database when a refresh is due there.
 */
#include "scheduler/scheduler.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/disk.h"

/* With two parallel workers each, these fit the default max_worker_processes. */
#define MAX_RUNNING 2

#define LISTING_INTERVAL_MS 10000 /* to find databases copied from a template */
#define WATCH_INTERVAL_MS 100	  /* of running workers */
#define RETRY_MS 500
#define MAX_RETRY_DOUBLINGS 7

typedef struct Database
{
	Oid id;
	TimestampTz due;
	int failed_starts; /* workers in a row that ended without a word */
} Database;

typedef struct Running
{
	BackgroundWorkerHandle *handle; /* NULL if the place is free */
	Oid database;
	int number;
	bool finished;
} Running;

static List *databases;
static Running running[MAX_RUNNING];

static Database *
find_database(Oid id)
{
	ListCell *cell;

	foreach(cell, databases)
		if (((Database *) lfirst(cell))->id == id)
			return lfirst(cell);
	return NULL;
}

/* A database that is new to the launcher is due at once, to say what it needs. */
static void
list_databases(void)
{
	List *current = NIL;
	TableScanDesc scan;
	Relation catalog;
	HeapTuple row;

	StartTransactionCommand();
	catalog = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(catalog, 0, NULL);
	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database form = (Form_pg_database) GETSTRUCT(row);
		const Database *known = find_database(form->oid);
		MemoryContext caller;

		if (form->datistemplate || !form->datallowconn || form->datconnlimit < -1)
			continue;
		caller = MemoryContextSwitchTo(TopMemoryContext);
		current = lappend(current, palloc(sizeof(Database)));
		*(Database *) llast(current) = known != NULL ? *known : (Database){form->oid, DT_NOBEGIN};
		MemoryContextSwitchTo(caller);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	disk_sweep();
	CommitTransactionCommand();
	MemoryContextSwitchTo(TopMemoryContext);
	list_free_deep(databases);
	databases = current;
}

static void
take_wakeup(const Wakeup *wakeup)
{
	Database *database = find_database(wakeup->database);

	if (database == NULL)
		list_databases();
	else
		database->due = Min(database->due, wakeup->due);
	for (Running *worker = running; worker < running + MAX_RUNNING; worker++)
		worker->finished |=
			wakeup->finished_worker != 0 && worker->number == wakeup->finished_worker;
}

static void
read_mail(void)
{
	Wakeup wakeups[MAX_WAKEUPS];
	bool overran;
	int count = take_mail(wakeups, &overran);
	ListCell *cell;

	for (int i = 0; i < count; i++)
		take_wakeup(&wakeups[i]);
	foreach(cell, databases)
		if (overran)
			((Database *) lfirst(cell))->due = DT_NOBEGIN;
}

/* DROP, RENAME and use as a template lock the database, then wait for its sessions to end. */
static bool
is_wanted_empty(Oid database)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, database, 0);
	if (LockAcquire(&tag, RowExclusiveLock, true, true) == LOCKACQUIRE_NOT_AVAIL)
		return true;
	LockRelease(&tag, RowExclusiveLock, true);
	return false;
}

static void
retry_later(Database *database, int doublings)
{
	database->due =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), (int64) RETRY_MS << doublings);
}

/* Returns how many still run. */
static int
watch_workers(void)
{
	int count = 0;

	for (Running *worker = running; worker < running + MAX_RUNNING; worker++)
	{
		Database *database;
		pid_t pid;

		if (worker->handle == NULL)
			continue;
		if (GetBackgroundWorkerPid(worker->handle, &pid) != BGWH_STOPPED)
		{
			if (is_wanted_empty(worker->database))
				TerminateBackgroundWorker(worker->handle);
			count++;
			continue;
		}
		read_mail();
		pfree(worker->handle);
		worker->handle = NULL;
		if ((database = find_database(worker->database)) == NULL)
			continue;
		if (!worker->finished)
			retry_later(database, Min(database->failed_starts, MAX_RETRY_DOUBLINGS));
		database->failed_starts = worker->finished ? 0 : database->failed_starts + 1;
	}
	return count;
}

static void
start_worker(Database *database)
{
	static int started;
	BackgroundWorker description = describe_worker("ncdc_fdw refresh", "ncdc_worker_main");
	SharedState *state = shared_state();
	Running *worker = running;

	retry_later(database, 0);
	if (is_wanted_empty(database->id))
		return;
	while (worker->handle != NULL)
		worker++;
	*worker = (Running){.database = database->id, .number = started = started % PG_INT16_MAX + 1};
	description.bgw_main_arg = ObjectIdGetDatum(database->id);
	description.bgw_notify_pid = MyProcPid;
	memcpy(description.bgw_extra, &worker->number, sizeof(int));
	if (RegisterDynamicBackgroundWorker(&description, &worker->handle))
		database->due = DT_NOEND;
	else if (!state->lacks_worker)
		ereport(LOG, errmsg("ncdc_fdw is waiting for a free background worker"),
				errhint("Raise max_worker_processes."));
	state->lacks_worker = worker->handle == NULL;
}

static Database *
soonest_database(void)
{
	Database *soonest = NULL;
	ListCell *cell;

	foreach(cell, databases)
		if (((Database *) lfirst(cell))->due < (soonest != NULL ? soonest->due : DT_NOEND))
			soonest = lfirst(cell);
	return soonest;
}

static bool
is_due(const Database *database)
{
	return database != NULL && database->due <= GetCurrentTimestamp();
}

/* The next launcher could not watch this one's workers, so they end with it. */
static void
at_exit(int code, Datum unused)
{
	unregister_launcher(false);
	for (Running *worker = running; worker < running + MAX_RUNNING; worker++)
		if (worker->handle != NULL)
			TerminateBackgroundWorker(worker->handle);
}

void
ncdc_launcher_main(Datum unused)
{
	TimestampTz next_listing = DT_NOBEGIN;

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGINT, SIG_IGN);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	before_shmem_exit(at_exit, 0);
	if (!register_launcher())
		proc_exit(0);

	for (;;)
	{
		int count;
		Database *soonest;
		long wait_ms;

		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
		read_mail();
		count = watch_workers();

		/* A worker would log an error if its database were gone. */
		if (GetCurrentTimestamp() >= next_listing ||
			(count < MAX_RUNNING && is_due(soonest_database())))
		{
			list_databases();
			next_listing = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), LISTING_INTERVAL_MS);
		}
		for (; count < MAX_RUNNING && is_due(soonest_database()); count = watch_workers())
			start_worker(soonest_database());

		soonest = soonest_database();
		if (!launcher_is_preloaded() && count == 0 && soonest == NULL && unregister_launcher(true))
			proc_exit(0);
		wait_ms = count > 0 ? WATCH_INTERVAL_MS : LISTING_INTERVAL_MS;
		if (count < MAX_RUNNING && soonest != NULL)
			wait_ms = Min(wait_ms, TimestampDifferenceMilliseconds(GetCurrentTimestamp(),
																   Max(soonest->due, 0)));
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, wait_ms,
						 PG_WAIT_EXTENSION);
	}
}
