/*
 * store.c
 *		Where a remote path's requests go, with whose keys, and how they are signed.
 *
 * libcurl can sign too, but its versions disagree on keys and queries that need encoding.
 */
#include "remote/store.h"

#include <time.h>

#include "common/cryptohash.h"
#include "common/hmac.h"
#include "foreign/foreign.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "pg/datasets.h"
#include "pg/options.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

static bool
has_mapping(Oid user, Oid server)
{
	return SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(user),
								 ObjectIdGetDatum(server));
}

static void
take_keys(Store *store, Oid server, Oid user)
{
	const UserMapping *mapping;

	if (!has_mapping(user, server) && !has_mapping(InvalidOid, server))
		return;
	mapping = GetUserMapping(user, server);
	store->key_id = option_value(mapping->options, "access_key_id");
	store->secret = option_value(mapping->options, "secret_access_key");
	store->token = option_value(mapping->options, "session_token");
	if (store->key_id != NULL && store->secret != NULL)
		store->mapping = mapping->umid;
}

Store *
store_describe(const char *path, Oid server, Oid user, Oid owner)
{
	Store *store = palloc0(sizeof(Store));
	List *options = OidIsValid(server) ? GetForeignServer(server)->options : NIL;
	const Dataset *dataset;

	store->path = path;
	store->is_trusted = superuser_arg(owner);
	if (!path_is_bucket(path))
		return store;
	store->bucket = url_bucket(path);
	store->endpoint = option_value(options, "endpoint");
	store->region = option_value(options, "region");
	if (store->region == NULL)
		store->region = DEFAULT_REGION;

	/* A public bucket needs no keys, and one outside AWS must not be shown those for AWS. */
	dataset = store->endpoint == NULL ? dataset_in_bucket(store->bucket) : NULL;
	if (dataset != NULL)
	{
		store->endpoint = dataset->endpoint;
		store->region = dataset_region(dataset);
	}
	else if (OidIsValid(server))
		take_keys(store, server, user);
	return store;
}

char *
percent_encode(const char *text, bool is_path)
{
	StringInfoData out;

	initStringInfo(&out);
	for (; *text != '\0'; text++)
		if (is_letter(*text) || is_digit(*text) || strchr(is_path ? "-._~/" : "-._~", *text))
			appendStringInfoChar(&out, *text);
		else
			appendStringInfo(&out, "%%%02X", (unsigned char) *text);
	return out.data;
}

char *
store_address(const Store *store, const char *key, const char *query)
{
	return psprintf("%s%s%s%s", bucket_address(store->bucket, store->endpoint, store->region),
					percent_encode(key, true), query != NULL ? "?" : "",
					query != NULL ? query : "");
}

void
sha256(const char *text, uint8 digest[DIGEST_BYTES])
{
	pg_cryptohash_ctx *hash = pg_cryptohash_create(PG_SHA256);

	if (pg_cryptohash_init(hash) < 0 ||
		pg_cryptohash_update(hash, (const uint8 *) text, strlen(text)) < 0 ||
		pg_cryptohash_final(hash, digest, DIGEST_BYTES) < 0)
		elog(ERROR, "could not compute SHA-256: %s", pg_cryptohash_error(hash));
	pg_cryptohash_free(hash);
}

/* The digest may be the key. */
static void
hmac(const void *key, size_t key_bytes, const char *text, uint8 digest[DIGEST_BYTES])
{
	pg_hmac_ctx *hash = pg_hmac_create(PG_SHA256);

	if (pg_hmac_init(hash, key, key_bytes) < 0 ||
		pg_hmac_update(hash, (const uint8 *) text, strlen(text)) < 0 ||
		pg_hmac_final(hash, digest, DIGEST_BYTES) < 0)
		elog(ERROR, "could not compute HMAC: %s", pg_hmac_error(hash));
	pg_hmac_free(hash);
}

static char *
in_hex(const uint8 digest[DIGEST_BYTES])
{
	char *hex = palloc0(2 * DIGEST_BYTES + 1);

	hex_encode((const char *) digest, DIGEST_BYTES, hex);
	return hex;
}

static char *
sha256_in_hex(const char *text)
{
	uint8 digest[DIGEST_BYTES];

	sha256(text, digest);
	return in_hex(digest);
}

static char *
signature_of(const Store *store, const char *day, const char *text)
{
	const char *chain[] = {store->region, "s3", "aws4_request", text};
	const char *secret = psprintf("AWS4%s", store->secret);
	uint8 key[DIGEST_BYTES];

	hmac(secret, strlen(secret), day, key);
	for (int i = 0; i < lengthof(chain); i++)
		hmac(key, sizeof(key), chain[i], key);
	return in_hex(key);
}

List *
store_sign(const Store *store, const char *host, const char *path, const char *query)
{
	const char *no_body = sha256_in_hex("");
	time_t now = time(NULL);
	char instant[sizeof("20240101T000000Z")];
	StringInfoData request;
	StringInfoData names;
	const char *scope;
	const char *day;
	List *headers;
	ListCell *cell;

	NCDC_ASSERT(OidIsValid(store->mapping));
	(void) strftime(instant, sizeof(instant), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
	day = pnstrdup(instant, strlen("20240101"));
	scope = psprintf("%s/%s/s3/aws4_request", day, store->region);
	headers = list_make3(psprintf("host:%s", host), psprintf("x-amz-content-sha256:%s", no_body),
						 psprintf("x-amz-date:%s", instant));
	if (store->token != NULL)
		headers = lappend(headers, psprintf("x-amz-security-token:%s", store->token));

	initStringInfo(&request);
	initStringInfo(&names);
	appendStringInfo(&request, "GET\n%s\n%s\n", path, query != NULL ? query : "");
	foreach(cell, headers)
	{
		const char *header = lfirst(cell);

		appendStringInfo(&request, "%s\n", header);
		appendStringInfo(&names, "%s%.*s", names.len > 0 ? ";" : "", (int) strcspn(header, ":"),
						 header);
	}
	appendStringInfo(&request, "\n%s\n%s", names.data, no_body);
	return lappend(headers, psprintf("Authorization: " ALGORITHM
									 " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
									 store->key_id, scope, names.data,
									 signature_of(store, day,
												  psprintf(ALGORITHM "\n%s\n%s\n%s", instant, scope,
														   sha256_in_hex(request.data)))));
}
