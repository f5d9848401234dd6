/*
 * mirror.h
 *		The step before a remote path's listing: bringing its local copies up to date.
 *
 * A table has a mirror for each user mapping that it is read with, and one for unsigned
 * requests, so that no role reads what another's keys fetched.
 */
#ifndef NCDC_MIRROR_H
#define NCDC_MIRROR_H

#include "pg/table.h"
#include "remote/choice.h"

typedef struct MirrorRequest
{
	Store *store;
	Oid table; /* InvalidOid for a mirror that lasts until the transaction ends */
	int64 max_age_us;
	ObjectChoice choice;
	Progress *progress; /* may be NULL; it is left at zeros */
} MirrorRequest;

/*
 * Lists the chosen objects under their URLs, each with a current copy, and with duplicates
 * marked.  Raises an error if the store fails, or the path matches nothing.
 */
extern Listing *mirror_update(const MirrorRequest *request);

/* Gives the transaction's mirror, if there is one, to a table that it has just made. */
extern void mirror_give_to(Oid table);

/* For the planner, of any path.  Uses no network, so before the first listing it is a guess. */
extern Volume table_volume(const Table *table);

#endif
