/*
 * spill.h
 *		Labelled byte strings kept in order, on disk once they outgrow work_mem.
 */
#ifndef NCDC_SPILL_H
#define NCDC_SPILL_H

#include "pg/host.h"

typedef struct Spool Spool;

extern Spool *spool_create(void);
extern void spool_put(Spool *spool, int64 label, Text bytes);
extern size_t spool_count(const Spool *spool);
extern int64 spool_label(const Spool *spool, size_t index);

/* The bytes are padded, and hold until the next call of this function. */
extern Text spool_get(Spool *spool, size_t index);
extern void spool_end(Spool *spool);

#endif
