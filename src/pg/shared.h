/*
 * shared.h
 *		The little that all sessions share: progress counters and the launcher's mailbox.
 */
#ifndef NCDC_SHARED_H
#define NCDC_SHARED_H

#include "pg/host.h"

#include "datatype/timestamp.h"
#include "storage/latch.h"
#include "storage/spin.h"

#include "source/counters.h"

#define MAX_ACTIVITIES 128
#define MAX_WAKEUPS 64

/* A scan or a refresh.  One that finds no free slot runs unseen. */
typedef struct Activity
{
	int pid; /* 0 if the slot is free */
	Oid database;
	Oid table;
	bool is_refresh;
	TimestampTz started_at;
	Progress progress;
	bool is_downloading; /* the progress is then that of its mirror */
} Activity;

/* When a database next needs a worker. */
typedef struct Wakeup
{
	Oid database;
	TimestampTz due;
	int finished_worker; /* the number of a worker whose last word this is, or 0 */
} Wakeup;

typedef struct SharedState
{
	slock_t mutex;
	Activity activities[MAX_ACTIVITIES];
	int64 disk_bytes; /* of caches and mirrors, at most; changed atomically */

	Latch *launcher;		 /* NULL if none runs */
	bool launcher_was_asked; /* for, since the server started */
	bool lacks_worker;		 /* max_worker_processes has no room */
	bool mailbox_overran;	 /* so every database needs a look */
	int wakeup_count;
	Wakeup wakeups[MAX_WAKEUPS];
} SharedState;

/* Call it only while the library is being preloaded. */
extern void request_shared_state(void);

/* Made on first use, also without preloading.  Never NULL. */
extern SharedState *shared_state(void);

/* It lasts as long as the arena; NULL if no slot is free. */
extern Activity *start_activity(Arena *arena, Oid table, bool is_refresh);

/* How workers find their leader's activity; -1 and NULL stand for none. */
extern int activity_slot(const Activity *activity);
extern Progress *progress_in_slot(int slot);

#endif
