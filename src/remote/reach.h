/*
 * reach.h
 *		The one check of where a table's requests may go.
 */
#ifndef NCDC_REACH_H
#define NCDC_REACH_H

#include "remote/store.h"

/* An address as libcurl reads it, so that what is checked is what is requested. */
typedef struct Address
{
	const char *url;
	const char *origin; /* scheme, host and port, in lower case; all that a message may show */
	const char *host;	/* with the port, if the address has one */
	const char *path;
	const char *query; /* may be NULL */
} Address;

/*
 * Parses the address of a request, or raises an error if the store's owner may not reach it.
 * For a redirect, "from" is the address that sent it, else NULL.  The name is for messages.
 */
extern Address *reach_address(const Store *store, const char *name, const char *url,
							  const Address *from);

#endif
