/*
 * store.h
 *		Where a remote path's requests go, with whose keys, and how they are signed.
 */
#ifndef NCDC_STORE_H
#define NCDC_STORE_H

#include "pg/urls.h"

#include "nodes/pg_list.h"

#define DIGEST_BYTES 32

typedef struct Store
{
	const char *path;
	const char *bucket;	  /* NULL for a web address */
	const char *endpoint; /* NULL at AWS */
	const char *region;	  /* which an answer may correct */
	bool is_trusted;	  /* its owner is a superuser, whom allowed_urls does not bind */

	Oid mapping; /* InvalidOid if requests are unsigned */
	const char *key_id;
	const char *secret;
	const char *token; /* may be NULL */
} Store;

/* Looks up the server's options, if there is one, and the user's mapping.  Uses no network. */
extern Store *store_describe(const char *path, Oid server, Oid user, Oid owner);

/* The address of a bucket's key, with a query in canonical form or NULL. */
extern char *store_address(const Store *store, const char *key, const char *query);

/* The header lines that sign a GET now, by Signature Version 4.  The query may be NULL. */
extern List *store_sign(const Store *store, const char *host, const char *path, const char *query);

/* As a signature wants it.  A path keeps its slashes. */
extern char *percent_encode(const char *text, bool is_path);

/* Of the text without its terminator. */
extern void sha256(const char *text, uint8 digest[DIGEST_BYTES]);

#endif
