/*
 * urls.c
 *		The form of remote paths, and of the addresses of buckets.
 */
#include "pg/urls.h"

#include "input/names.h"

#define HOST_LABEL "abcdefghijklmnopqrstuvwxyz0123456789-"
#define BUCKET_NAME HOST_LABEL "ABCDEFGHIJKLMNOPQRSTUVWXYZ._"
#define MAX_REGION_BYTES 40

#define NO_SECRETS "Anyone can read it in the catalog, so keys belong in a user mapping."

static bool
consists_of(const char *text, const char *characters)
{
	return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

bool
has_control_byte(const char *text)
{
	for (; *text != '\0'; text++)
		if ((unsigned char) *text < ' ' || *text == '\x7f')
			return true;
	return false;
}

bool
is_region_name(const char *name)
{
	return consists_of(name, HOST_LABEL) && strlen(name) <= MAX_REGION_BYTES;
}

static const char *
after_scheme(const char *url)
{
	return strstr(url, "://") + strlen("://");
}

char *
url_bucket(const char *url)
{
	return pnstrdup(after_scheme(url), strcspn(after_scheme(url), "/"));
}

const char *
url_key(const char *url)
{
	const char *end = strchrnul(after_scheme(url), '/');

	return end + (*end == '/');
}

/* Judged by the names of its parameters. */
static bool
query_has_secret(const char *url)
{
	static const char *const names[] = {"*sig*",  "*key*",	 "*token*", "*secret*",	 "*pass*",
										"*pwd*",  "*auth*",	 "*cred*",	"*session*", "*jwt*",
										"*hmac*", "x-amz-*", "code",	NULL};

	for (const char *next = strchr(url, '?'); next != NULL; next = strpbrk(next + 1, "?&;{,"))
		if (name_matches_any(pnstrdup(next + 1, strcspn(next + 1, "=?&;{,")), names))
			return true;
	return false;
}

static const char *
web_address_fault(const char *url)
{
	const char *host = url_bucket(url);

	if (has_control_byte(url))
		return "It has a control character.";
	if (strchr(host, '@') != NULL)
		return "It has a user name or password. " NO_SECRETS;
	if (strchr(url, '#') != NULL)
		return "It has a fragment. Write # in a name as %23.";
	if (query_has_secret(url))
		return "Its query seems to hold a key or a signature. " NO_SECRETS;
	return consists_of(host, BUCKET_NAME ":[]") ? NULL : "Its host is not a name or an address.";
}

const char *
url_prefix_fault(const char *prefix)
{
	if (!path_is_web(prefix))
		return "It does not begin with https:// or http://.";
	return strchr(prefix, '?') != NULL ? "It has a query." : web_address_fault(prefix);
}

const char *
url_path_fault(const char *path)
{
	const char *bucket = url_bucket(path);

	if (path_is_web(path) && strcspn(url_key(path), "*[") < strcspn(url_key(path), "?"))
		return "A web address cannot be listed, so it takes braces but no wildcards.";
	if (path_is_web(path) && (url_key(path)[0] == '\0' || path[strlen(path) - 1] == '/'))
		return "A web address cannot be listed, so it must name files, not a folder.";
	if (path_is_web(path))
		return web_address_fault(path);
	if (has_control_byte(path))
		return "It has a control character.";
	if (strchr(bucket, '@') != NULL || strcasestr(path, "Signature=") != NULL ||
		strcasestr(path, "?X-Amz-") != NULL)
		return "It has a key or a signature. " NO_SECRETS;
	if (!consists_of(bucket, BUCKET_NAME) || !(is_letter(bucket[0]) || is_digit(bucket[0])))
		return "A bucket's name has only letters, digits, dots, hyphens and underscores.";
	return NULL;
}

char *
bucket_address(const char *bucket, const char *endpoint, const char *region)
{
	if (endpoint != NULL)
		return psprintf("%s%s%s/", endpoint, endpoint[strlen(endpoint) - 1] == '/' ? "" : "/",
						bucket);

	/* AWS's certificate covers only a name that is one label of the host's. */
	if (consists_of(bucket, HOST_LABEL))
		return psprintf("https://%s.s3.%s.amazonaws.com/", bucket, region);
	return psprintf("https://s3.%s.amazonaws.com/%s/", region, bucket);
}
