/*
 * page.c
 *		Reading one page of a bucket's listing, as ListObjectsV2 writes it.
 *
 * expat's callbacks may leave by longjmp, since the parser is then only freed.
 */
#include "remote/page.h"

#ifdef HAVE_REMOTE

#include <ctype.h>
#include <expat.h>

#include "utils/builtins.h"

#define ROOT "/ListBucketResult"
#define MAX_SIZE_DIGITS 15

typedef struct PageReader
{
	XML_Parser parser;
	ListingPage *page;
	StringInfoData path; /* of the current element */
	StringInfoData text;
	PageObject object;
	const char *is_truncated;
	bool is_encoded;
	bool is_broken;
} PageReader;

static void
start_element(void *argument, const char *name, const char **attributes)
{
	PageReader *reader = argument;

	appendStringInfo(&reader->path, "/%s", name);
	resetStringInfo(&reader->text);
	if (strcmp(reader->path.data, ROOT "/Contents") == 0)
		reader->object = (PageObject){.size = -1};
}

static void
add_text(void *reader, const char *bytes, int length)
{
	appendBinaryStringInfo(&((PageReader *) reader)->text, bytes, length);
}

static void
end_element(void *argument, const char *name)
{
	PageReader *reader = argument;
	ListingPage *page = reader->page;
	PageObject *object = &reader->object;
	Text path = text_of(reader->path.data);
	char *text = pstrdup(reader->text.data);

	if (text_is(path, ROOT "/Contents/Key"))
		object->key = text;
	else if (text_is(path, ROOT "/Contents/ETag"))
		object->etag = text;
	else if (text_is(path, ROOT "/Contents/LastModified"))
		object->last_modified = text;
	else if (text_is(path, ROOT "/Contents/Size") && is_digit(text[0]) &&
			 text_all_digits(text_of(text)) && strlen(text) <= MAX_SIZE_DIGITS)
		object->size = pg_strtoint64(text);
	else if (text_is(path, ROOT "/Contents"))
	{
		reader->is_broken |= object->key == NULL || object->size < 0;
		page->objects =
			lappend(page->objects, memcpy(palloc(sizeof(PageObject)), object, sizeof(PageObject)));
	}
	else if (text_is(path, ROOT "/CommonPrefixes/Prefix"))
		page->folders = lappend(page->folders, text);
	else if (text_is(path, ROOT "/NextContinuationToken") && text[0] != '\0')
		page->next_token = text;
	else if (text_is(path, ROOT "/IsTruncated"))
		reader->is_truncated = text;
	else if (text_is(path, ROOT "/EncodingType"))
		reader->is_encoded = strcmp(text, "url") == 0;
	reader->path.len -= (int) strlen(name) + 1;
	reader->path.data[reader->path.len] = '\0';
}

/* A listing has no entities of its own, and a web page begins with this. */
static void
refuse_doctype(void *reader, const char *name, const char *system, const char *public, int subset)
{
	(void) XML_StopParser(((PageReader *) reader)->parser, XML_FALSE);
}

static void
free_parser(void *parser)
{
	XML_ParserFree(parser);
}

/* In place.  False for a broken escape, or a zero byte. */
static bool
decode_key(char *key)
{
	for (const char *next = key; *next != '\0'; next++, key++)
	{
		if (*next != '%')
			*key = (char) (*next == '+' ? ' ' : *next);
		else if (isxdigit((unsigned char) next[1]) && isxdigit((unsigned char) next[2]))
		{
			hex_decode(next + 1, 2, key);
			next += 2;
		}
		else
			return false;
		if (*key == '\0')
			return false;
	}
	*key = '\0';
	return true;
}

static bool
decode_keys(ListingPage *page)
{
	ListCell *cell;

	foreach(cell, page->objects)
		if (!decode_key(((PageObject *) lfirst(cell))->key))
			return false;
	foreach(cell, page->folders)
		if (!decode_key(lfirst(cell)))
			return false;
	return true;
}

const char *
listing_page_read(Text xml, ListingPage *page)
{
	PageReader reader = {XML_ParserCreate(NULL), page};

	if (reader.parser == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	arena_on_reset(current_arena(), free_parser, reader.parser);
	*page = (ListingPage){0};
	initStringInfo(&reader.path);
	initStringInfo(&reader.text);
	XML_SetUserData(reader.parser, &reader);
	XML_SetElementHandler(reader.parser, start_element, end_element);
	XML_SetCharacterDataHandler(reader.parser, add_text);
	XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);
	if (XML_Parse(reader.parser, xml.bytes, (int) xml.length, XML_TRUE) != XML_STATUS_OK ||
		reader.is_truncated == NULL || reader.is_broken)
		return "the answer is a web page or broken XML, not a whole listing";
	if (strcmp(reader.is_truncated, "false") == 0)
		page->next_token = NULL;
	else if (page->next_token == NULL)
		return "the listing is cut short, and has no token for its next page";
	return reader.is_encoded && !decode_keys(page) ? "the listing has a key that is not valid" :
													 NULL;
}

#else

const char *
listing_page_read(Text xml, ListingPage *page)
{
	return "ncdc_fdw was built without expat";
}

#endif
