/*
 * scan.h
 *		Reading every column of some files, and summing up what came out.
 */
#ifndef NCDC_TEST_SCAN_H
#define NCDC_TEST_SCAN_H

#include "index/prune.h"
#include "format/formats.h"
#include "support.h"

#define MAX_READERS 4

typedef struct Scan
{
	const Schema *schema;
	const char *path;
	int readers; /* that share the work, and take turns at random; 0 means 1 */
	bool stops;	 /* at the first problem */
	const Filter *filter;
	const IndexerSetup *indexer;
	Entry entry; /* of the first file */

	/* Gets each batch instead of the digest. */
	void (*look)(Batch *batch, void *context);
	void *context;
} Scan;

/* The digests do not depend on order.  That of the rows leaves out the column "file". */
typedef struct Outcome
{
	int64_t rows;
	uint64_t row_digest;
	int64_t problems;
	uint64_t problem_digest;
	unsigned kinds; /* a bit for each kind of problem */
	ByteBuffer log; /* the first few problems */
	Counters counters;
} Outcome;

extern int format_named(const char *name); /* -1 if there is none */
extern Schema *default_schema(Arena *arena, const char *format);
extern int column_id(const Schema *schema, const char *name);

extern Outcome *run_scan(Arena *arena, Scan scan);

/* Of a file named SAMPLE_NAME with this content; the scan's path is ignored. */
extern Outcome *scan_content(Arena *arena, Scan scan, Text content);

extern const char *problems_of(const Outcome *outcome);
extern bool has_same_rows(const Outcome *a, const Outcome *b);
extern void require_same_outcome(const Outcome *a, const Outcome *b);

#endif
