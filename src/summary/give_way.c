/*
 * give_way.c
 *		Ending a step of the worker's refresh when another session waits for its locks.
 */
#include "summary/refresh.h"

#include "utils/timestamp.h"

static Schedule watched;
static List *watched_tables; /* the extension's own */

static bool
waits_for_us(const LockInstanceData *lock)
{
	LOCKTAG editing = summary_lock_tag(watched.source, LOCK_EDIT);
	Oid relation = lock->locktag.locktag_field2;

	if (lock->locktag.locktag_type != LOCKTAG_RELATION)
		return lock->waitLockMode != NoLock &&
			   memcmp(&lock->locktag, &editing, sizeof(LOCKTAG)) == 0;
	return lock->locktag.locktag_field1 == MyDatabaseId &&
		   (((relation == watched.source || list_member_oid(watched_tables, relation)) &&
			 lock->waitLockMode == AccessExclusiveLock) ||
			(relation == watched.summary && lock->waitLockMode >= ShareLock));
}

/*
 * A step can be long, and readers would queue behind DDL that waits for it.
 * LockHasWaiters cannot be asked about weak locks on relations.
 */
static void
give_way_if_asked(void)
{
	static TimestampTz next_look;
	bool is_asked = false;
	LockData *all;

	if (GetCurrentTimestamp() < next_look)
		return;
	next_look = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), WATCHDOG_MS);
	all = GetLockStatusData();
	for (int i = 0; i < all->nelements; i++)
		is_asked |= waits_for_us(&all->locks[i]);
	pfree(all->locks);
	pfree(all);
	if (is_asked)
		ereport(ERROR, errcode(ERRCODE_GAVE_WAY),
				errmsg("the refresh gave way to a change of its table"));
}

void
start_giving_way(const Schedule *schedule)
{
	watched = *schedule;
	watched_tables = catalog_tables();
	reading_watchdog = give_way_if_asked;
}

void
stop_giving_way(void)
{
	reading_watchdog = NULL;
}
