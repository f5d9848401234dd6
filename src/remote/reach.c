/*
 * reach.c
 *		The one check of where a table's requests may go.
 */
#include "remote/reach.h"

#ifdef HAVE_REMOTE

#include <curl/curl.h>

#include "utils/formatting.h"

#include "pg/settings.h"

/* NULL if the address lacks it. */
static char *
part_of(CURLU *parsed, CURLUPart which, unsigned flags)
{
	char *part = NULL;
	char *copy = curl_url_get(parsed, which, &part, flags) == CURLUE_OK ? pstrdup(part) : NULL;

	curl_free(part);
	return copy;
}

static void
free_parsed(void *parsed)
{
	curl_url_cleanup(parsed);
}

/* NULL unless it is a web address without a user.  The parser goes with the memory context. */
static Address *
parse_address(const char *url)
{
	CURLU *parsed = curl_url();
	Address *address = palloc(sizeof(Address));
	const char *scheme;
	const char *host;
	const char *port;

	arena_on_reset(current_arena(), free_parsed, parsed);

	/* A key may hold "/../". */
	if (curl_url_set(parsed, CURLUPART_URL, url, CURLU_PATH_AS_IS) != CURLUE_OK ||
		part_of(parsed, CURLUPART_USER, 0) != NULL)
		return NULL;
	scheme = part_of(parsed, CURLUPART_SCHEME, 0);
	host = part_of(parsed, CURLUPART_HOST, 0);
	port = part_of(parsed, CURLUPART_PORT, 0);
	if (host == NULL || !path_is_web(psprintf("%s://", scheme)))
		return NULL;
	*address = (Address){part_of(parsed, CURLUPART_URL, 0),
						 psprintf("%s://%s:%s", scheme, asc_tolower(host, strlen(host)),
								  part_of(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT)),
						 port != NULL ? psprintf("%s:%s", host, port) : host,
						 part_of(parsed, CURLUPART_PATH, 0), part_of(parsed, CURLUPART_QUERY, 0)};
	return address;
}

/* Servers differ in what they take for a step up, so any spelling of "/.." counts. */
static bool
may_climb(const char *path)
{
	static const char *const slashes[] = {"/", "\\", "%2f", "%5c"};
	static const char *const dots[] = {"..", ".%2e", "%2e.", "%2e%2e", "%252e"};

	for (int slash = 0; slash < lengthof(slashes); slash++)
		for (int i = 0; i < lengthof(dots); i++)
			if (strcasestr(path, psprintf("%s%s", slashes[slash], dots[i])) != NULL)
				return true;
	return false;
}

static bool
is_allowed(const Address *address)
{
	ListCell *cell;

	foreach(cell, split_prefixes(allowed_urls))
	{
		const Address *prefix = parse_address(lfirst(cell));

		if (prefix != NULL && strcmp(prefix->origin, address->origin) == 0 &&
			text_begins(text_of(address->path), prefix->path) &&
			(strcmp(prefix->path, "/") == 0 || !may_climb(address->path)))
			return true;
	}
	return false;
}

static bool
is_encrypted(const Address *address)
{
	return text_begins(text_of(address->origin), "https:");
}

Address *
reach_address(const Store *store, const char *name, const char *url, const Address *from)
{
	Address *address = parse_address(url);
	const char *origin;

	if (address == NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_UNABLE_TO_ESTABLISH_CONNECTION),
				errmsg("could not fetch \"%s\": %s no valid http or https address", name,
					   from != NULL ? "it redirects to" : "it is"),
				errhint("An address has no user name, and writes a space as %%20."));
	origin = printable(text_of(address->origin));
	if (from != NULL && is_encrypted(from) && !is_encrypted(address))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("could not fetch \"%s\": it redirects from https to %s", name, origin));
	if ((store->is_trusted && (from == NULL || strcmp(from->origin, address->origin) == 0)) ||
		is_allowed(address))
		return address;
	ereport(
		ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		errmsg("permission denied to fetch \"%s\": ncdc_fdw.allowed_urls does not cover %s at %s",
			   name, from != NULL ? "its redirect to an address" : "its address", origin),
		errhint("A superuser can add a prefix of the address to ncdc_fdw.allowed_urls."));
}

#endif
