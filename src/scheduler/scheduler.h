/*
 * scheduler.h
 *		The launcher, which has no database, and the short-lived workers that it starts.
 *
 * What is due stands in each database's own tables.  The launcher only remembers
 * when each database next needs a worker, and asks all of them when it starts.
 */
#ifndef NCDC_SCHEDULER_H
#define NCDC_SCHEDULER_H

#include "pg/shared.h"

#include "postmaster/bgworker.h"

/* From _PG_init, while shared_preload_libraries is being loaded. */
extern void preload_launcher(void);
extern bool launcher_is_preloaded(void);

/* Has a worker look at this database if the transaction commits. */
extern void call_worker_at_commit(void);

/* The same for a new schedule, with a warning if a restart would stop it. */
extern void start_schedule_at_commit(void);

/* Tells the launcher at once, and starts one if none is preloaded or running. */
extern void post_wakeup(Wakeup wakeup);

/* One that may connect to a database, and is not restarted. */
extern BackgroundWorker describe_worker(const char *type, const char *function);

/* The launcher's side.  There is one at most: registering returns false for a second. */
extern bool register_launcher(void);
extern bool unregister_launcher(bool only_if_idle); /* which refuses while there is mail */

/* Moves up to MAX_WAKEUPS out of the mailbox, and says whether any were lost. */
extern int take_mail(Wakeup *wakeups, bool *overran);

PGDLLEXPORT void ncdc_launcher_main(Datum unused);
PGDLLEXPORT void ncdc_worker_main(Datum database);

#endif
