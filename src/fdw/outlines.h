/*
 * outlines.h
 *		Files' extents in memory, for a scan that is repeated with other parameters.
 *
 * They come from the index, or are learnt when a file is first read.  So a nested
 * loop does not reread files that cannot match, even if the index is out of date.
 */
#ifndef NCDC_OUTLINES_H
#define NCDC_OUTLINES_H

#include "fdw/scan.h"

typedef struct Outlines Outlines;

extern Outlines *outlines_load(FileScan *scan);
extern Work *outlines_triage(Outlines *outlines, Triage *triage);

/* NULL if the filter leaves parts of files unread. */
extern Observer *outlines_learner(Outlines *outlines, const Filter *filter);

#endif
