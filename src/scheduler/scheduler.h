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

/* mailbox.c */
extern void preload_launcher(void);
extern bool launcher_is_preloaded(void);
extern void call_worker_at_commit(void);
extern void post_wakeup(Wakeup wakeup);
extern BackgroundWorker describe_worker(const char *type, const char *function);

/* The launcher's side of it.  There is one launcher at most. */
extern bool register_launcher(void);
extern bool unregister_launcher(bool only_if_idle); /* which refuses while there is mail */
extern int take_mail(Wakeup *wakeups, bool *overran);

PGDLLEXPORT void ncdc_launcher_main(Datum unused);
PGDLLEXPORT void ncdc_worker_main(Datum database);

#endif
