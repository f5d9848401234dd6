/*
 * shared.c
 *		The little that all sessions share, and the view of its progress counters.
 *
 * Without preloading it comes from the spare room that PostgreSQL leaves in
 * shared memory for such cases.
 */
#include "pg/shared.h"

#include "funcapi.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

static shmem_request_hook_type next_request_hook;

static void
request_memory(void)
{
	if (next_request_hook != NULL)
		next_request_hook();
	RequestAddinShmemSpace(sizeof(SharedState));
}

void
request_shared_state(void)
{
	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_memory;
}

SharedState *
shared_state(void)
{
	static SharedState *state;
	bool found;

	if (state != NULL)
		return state;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);

	/* Another version may have left one of another size. */
	state = ShmemInitStruct("ncdc_fdw 2.0", sizeof(SharedState), &found);
	if (!found)
	{
		memset(state, 0, sizeof(SharedState));
		SpinLockInit(&state->mutex);
	}
	LWLockRelease(AddinShmemInitLock);
	return state;
}

static void
end_activity(void *activity)
{
	SpinLockAcquire(&shared_state()->mutex);
	if (((Activity *) activity)->pid == MyProcPid)
		((Activity *) activity)->pid = 0;
	SpinLockRelease(&shared_state()->mutex);
}

/* A process that is terminated does not free all its memory contexts. */
static void
end_all_activities(int code, Datum unused)
{
	for (int i = 0; i < MAX_ACTIVITIES; i++)
		end_activity(&shared_state()->activities[i]);
}

Activity *
start_activity(Arena *arena, Oid table, bool is_refresh)
{
	static bool ends_at_exit;
	SharedState *state = shared_state();
	Activity started = {MyProcPid, MyDatabaseId, table, is_refresh, GetCurrentTimestamp()};
	Activity *activity = NULL;

	if (!ends_at_exit)
		on_shmem_exit(end_all_activities, 0);
	ends_at_exit = true;

	SpinLockAcquire(&state->mutex);
	for (int i = 0; i < MAX_ACTIVITIES && activity == NULL; i++)
		if (state->activities[i].pid == 0)
			*(activity = &state->activities[i]) = started;
	SpinLockRelease(&state->mutex);
	if (activity != NULL)
		arena_on_reset(arena, end_activity, activity);
	return activity;
}

int
activity_slot(const Activity *activity)
{
	return activity != NULL ? (int) (activity - shared_state()->activities) : -1;
}

Progress *
progress_in_slot(int slot)
{
	return slot >= 0 ? &shared_state()->activities[slot].progress : NULL;
}

SQL_FUNCTION(ncdc_activities);

Datum
ncdc_activities(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	SharedState *state = shared_state();

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < MAX_ACTIVITIES; i++)
	{
		Activity activity;
		bool is_missing = false;

		SpinLockAcquire(&state->mutex);
		activity = state->activities[i];
		SpinLockRelease(&state->mutex);
		if (activity.pid == 0 || activity.database != MyDatabaseId ||
			pg_class_aclcheck_ext(activity.table, GetUserId(), ACL_SELECT, &is_missing) !=
				ACLCHECK_OK ||
			is_missing)
			continue;

		/* Bytes are counted as they are read, and a few are read twice. */
		tuplestore_putvalues(
			result->setResult, result->setDesc,
			(Datum[]){
				Int32GetDatum(activity.pid), ObjectIdGetDatum(activity.table),
				CStringGetTextDatum(activity.is_refresh		? "refresh" :
									activity.is_downloading ? "download" :
															  "scan"),
				TimestampTzGetDatum(activity.started_at),
				Int64GetDatum(Min(activity.progress.files_done, activity.progress.files_total)),
				Int64GetDatum(activity.progress.files_total),
				Int64GetDatum(Min(activity.progress.bytes_done, activity.progress.bytes_total)),
				Int64GetDatum(activity.progress.bytes_total)},
			(bool[8]){0});
	}
	PG_RETURN_VOID();
}
