/*
 * response.h
 *		What a server has answered to one request.
 */
#ifndef NCDC_RESPONSE_H
#define NCDC_RESPONSE_H

#include "pg/urls.h"

#include "port/pg_crc32c.h"

#define HEADER_BYTES 96

/* A header that is missing or too long is empty. */
typedef struct Response
{
	long status;
	char etag[HEADER_BYTES];
	char last_modified[HEADER_BYTES];
	char region[HEADER_BYTES];
	char content_encoding[HEADER_BYTES];
	char transfer_encoding[HEADER_BYTES];
	bool is_framed; /* its length was stated, so a cut would have shown */
	int64 size;
	Text body;			/* only the start of one that went to a file */
	pg_crc32c checksum; /* of what went to a file, not finalised */
	int file;			/* its descriptor, or -1 */
} Response;

/* Keeps a header line's value if it is one of the above.  It raises no error, so libcurl may call
 * it. */
extern void response_take_header(Response *response, Text line);

/* The word in an element of an S3 error, such as "NoSuchKey", or "".  The body must be terminated.
 */
extern char *error_word(const Response *response, const char *tag);

/* For a message: the status and that word, and nothing else of the body. */
extern char *describe_status(const Response *response);

#endif
