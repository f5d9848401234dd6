/*
 * page.h
 *		Reading one page of a bucket's listing, as ListObjectsV2 writes it.
 */
#ifndef NCDC_PAGE_H
#define NCDC_PAGE_H

#include "pg/host.h"

#include "nodes/pg_list.h"

typedef struct PageObject
{
	char *key;
	char *etag; /* these two may be NULL */
	char *last_modified;
	int64 size;
} PageObject;

/* Its keys and folders are decoded. */
typedef struct ListingPage
{
	List *objects;
	List *folders;	  /* whole prefixes, which end in "/" */
	char *next_token; /* NULL on the last page */
} ListingPage;

/* Returns NULL, or why the text is no whole page. */
extern const char *listing_page_read(Text xml, ListingPage *page);

#endif
