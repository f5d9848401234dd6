/*
 * mailbox.c
 *		Reaching the launcher, and starting it if it is not preloaded.
 */
#include "scheduler/scheduler.h"

#include "access/xact.h"
#include "storage/proc.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "catalog/own_tables.h"

#define LAUNCHER_RESTART_SECONDS 1
#define NO_SLOT "no background worker can start, as all of max_worker_processes are in use"

static bool preloaded;
static bool wants_worker;
static bool lacks_launcher; /* this session tries again at each commit */

BackgroundWorker
describe_worker(const char *type, const char *function)
{
	BackgroundWorker worker = {.bgw_flags =
								   BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_RecoveryFinished,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = "ncdc_fdw"};

	strlcpy(worker.bgw_name, type, sizeof(worker.bgw_name));
	strlcpy(worker.bgw_type, type, sizeof(worker.bgw_type));
	strlcpy(worker.bgw_function_name, function, sizeof(worker.bgw_function_name));
	return worker;
}

static BackgroundWorker
describe_launcher(void)
{
	BackgroundWorker launcher = describe_worker("ncdc_fdw launcher", "ncdc_launcher_main");

	launcher.bgw_restart_time = LAUNCHER_RESTART_SECONDS;
	return launcher;
}

void
preload_launcher(void)
{
	BackgroundWorker launcher = describe_launcher();

	preloaded = true;

	/* Nothing may write to a cluster that pg_upgrade has started. */
	if (!IsBinaryUpgrade)
		RegisterBackgroundWorker(&launcher);
}

bool
launcher_is_preloaded(void)
{
	return preloaded;
}

/* A launcher that starts asks every database, so it needs no message. */
static bool
tell_launcher(Wakeup wakeup)
{
	SharedState *state = shared_state();
	Latch *launcher;

	SpinLockAcquire(&state->mutex);
	launcher = state->launcher;
	if (launcher != NULL && state->wakeup_count < MAX_WAKEUPS)
		state->wakeups[state->wakeup_count++] = wakeup;
	else if (launcher != NULL)
		state->mailbox_overran = true;
	SpinLockRelease(&state->mutex);
	if (launcher != NULL)
		SetLatch(launcher);
	return launcher != NULL;
}

void
post_wakeup(Wakeup wakeup)
{
	BackgroundWorker launcher = describe_launcher();

	lacks_launcher = false;
	if (tell_launcher(wakeup) || preloaded || IsBinaryUpgrade)
		return;
	lacks_launcher = !RegisterDynamicBackgroundWorker(&launcher, NULL);
	shared_state()->lacks_worker = lacks_launcher;
	shared_state()->launcher_was_asked = true;
}

int
take_mail(Wakeup *wakeups, bool *overran)
{
	SharedState *state = shared_state();
	int count;

	SpinLockAcquire(&state->mutex);
	count = state->wakeup_count;
	*overran = state->mailbox_overran;
	memcpy(wakeups, state->wakeups, count * sizeof(Wakeup));
	state->wakeup_count = 0;
	state->mailbox_overran = false;
	SpinLockRelease(&state->mutex);
	return count;
}

bool
register_launcher(void)
{
	SharedState *state = shared_state();
	bool is_free;

	SpinLockAcquire(&state->mutex);
	is_free = state->launcher == NULL;
	if (is_free)
		state->launcher = MyLatch;
	state->launcher_was_asked = true;
	SpinLockRelease(&state->mutex);
	return is_free;
}

bool
unregister_launcher(bool only_if_idle)
{
	SharedState *state = shared_state();
	bool leaves;

	SpinLockAcquire(&state->mutex);
	leaves = state->launcher == &MyProc->procLatch && (!only_if_idle || state->wakeup_count == 0);
	if (leaves)
		state->launcher = NULL;
	SpinLockRelease(&state->mutex);
	return leaves;
}

static void
at_transaction_end(XactEvent event, void *unused)
{
	if (event == XACT_EVENT_PRE_PREPARE && wants_worker)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot PREPARE a transaction that has scheduled a refresh"));
	if (event == XACT_EVENT_COMMIT && (wants_worker || lacks_launcher))
	{
		post_wakeup((Wakeup){MyDatabaseId, GetCurrentTimestamp()});
		if (wants_worker && lacks_launcher)
			ereport(WARNING, errmsg(NO_SLOT), errhint("Raise that setting, or call ncdc.refresh."));
	}
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT)
		wants_worker = false;
}

void
call_worker_at_commit(void)
{
	static bool registered;

	/* The callback must not fail, so it must find the shared memory attached. */
	shared_state();
	if (!registered)
		RegisterXactCallback(at_transaction_end, NULL);
	registered = wants_worker = true;
}

void
start_schedule_at_commit(void)
{
	call_worker_at_commit();
	if (!preloaded)
		ereport(WARNING, errmsg("the schedule will stop at the next restart of the server"),
				errhint("Add ncdc_fdw to shared_preload_libraries."));
}

SQL_FUNCTION(ncdc_scheduler_problem);

/* Why a refresh that is due has not started, or NULL. */
Datum
ncdc_scheduler_problem(PG_FUNCTION_ARGS)
{
	const SharedState *state = shared_state();

	if (catalog_state() == CATALOG_OUTDATED)
		PG_RETURN_TEXT_P(cstring_to_text(UPDATE_NEEDED));
	if (state->lacks_worker)
		PG_RETURN_TEXT_P(cstring_to_text(NO_SLOT));
	if (!preloaded && !wants_worker && !state->launcher_was_asked)
		PG_RETURN_TEXT_P(
			cstring_to_text("the schedule stopped at a restart: call ncdc.refresh, and add "
							"ncdc_fdw to shared_preload_libraries"));
	PG_RETURN_NULL();
}
