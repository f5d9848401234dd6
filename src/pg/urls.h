/*
 * urls.h
 *		The form of remote paths, and of the addresses of buckets.  Nothing here uses the network.
 */
#ifndef NCDC_URLS_H
#define NCDC_URLS_H

#include "pg/host.h"

#define BUCKET_SCHEME "s3://"
#define DEFAULT_REGION "us-east-1"

static inline bool
path_is_bucket(const char *path)
{
	return text_begins(text_of(path), BUCKET_SCHEME);
}

static inline bool
path_is_web(const char *path)
{
	return text_begins(text_of(path), "https://") || text_begins(text_of(path), "http://");
}

static inline bool
path_is_url(const char *path)
{
	return path_is_bucket(path) || path_is_web(path);
}

/* These return NULL, or a sentence that says what is wrong and quotes nothing of the text. */
extern const char *url_path_fault(const char *path);
extern const char *url_prefix_fault(const char *prefix); /* an endpoint, or one of allowed_urls */

/* Checks of what goes into a request: such a byte could end a header, and a region joins a host. */
extern bool has_control_byte(const char *text);
extern bool is_region_name(const char *name);

/* The parts of an s3:// URL.  The key may be empty. */
extern char *url_bucket(const char *url);
extern const char *url_key(const char *url);

/* Where a bucket's keys are requested, up to a final "/".  Without an endpoint, that is at AWS. */
extern char *bucket_address(const char *bucket, const char *endpoint, const char *region);

#endif
