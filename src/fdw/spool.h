/*
 * spool.h
 *		Byte strings kept in order, on disk once they outgrow work_mem.
 */
#ifndef NCDC_SPOOL_H
#define NCDC_SPOOL_H

#include "fdw/host.h"

typedef struct Spool Spool;

extern Spool *spool_create(void);
extern void spool_put(Spool *spool, int64 label, Text bytes);

/* The bytes are padded, and hold until the next call. */
extern bool spool_next(Spool *spool, int64 *label, Text *bytes);
extern void spool_end(Spool *spool);

#endif
