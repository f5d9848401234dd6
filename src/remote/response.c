/*
 * response.c
 *		What a server has answered to one request.
 */
#include "remote/response.h"

static void
keep_header(Text line, const char *name, char value[HEADER_BYTES])
{
	size_t length = strlen(name);

	if (line.length <= length || pg_strncasecmp(line.bytes, name, length) != 0)
		return;
	line = text_from(line, length);
	while (line.length > 0 && is_line_break(line.bytes[line.length - 1]))
		line.length--;
	line = text_trim(line);
	if (line.length >= HEADER_BYTES)
		return;
	memcpy(value, line.bytes, line.length);
	value[line.length] = '\0';
	if (has_control_byte(value))
		value[0] = '\0';
}

void
response_take_header(Response *response, Text line)
{
	keep_header(line, "etag:", response->etag);
	keep_header(line, "last-modified:", response->last_modified);
	keep_header(line, "x-amz-bucket-region:", response->region);
	keep_header(line, "content-encoding:", response->content_encoding);
	keep_header(line, "transfer-encoding:", response->transfer_encoding);
}

char *
error_word(const Response *response, const char *tag)
{
	const char *start = strstr(response->body.bytes, tag);
	size_t length = 0;

	if (start == NULL)
		return "";
	start += strlen(tag);
	while (is_letter(start[length]) || is_digit(start[length]) || start[length] == '-')
		length++;
	return start[length] == '<' && length < NAMEDATALEN ? pnstrdup(start, length) : "";
}

char *
describe_status(const Response *response)
{
	const char *code = error_word(response, "<Code>");

	return psprintf("the server answered %ld%s%s", response->status, code[0] != '\0' ? " " : "",
					code);
}
