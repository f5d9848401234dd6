/*
 * spill.h
 *		Labelled byte strings kept in order, on disk once they outgrow work_mem.
 */
#ifndef NCDC_SPILL_H
#define NCDC_SPILL_H

#include "pg/host.h"

typedef struct Spill Spill;

/* Belongs to the current memory context and resource owner. */
extern Spill *spill_create(void);

/* Copies the bytes, to a temporary file once work_mem is full.  Indexes count from 0. */
extern void spill_put(Spill *spill, int64 label, Text bytes);
extern size_t spill_count(const Spill *spill);
extern int64 spill_label(const Spill *spill, size_t index);

/* The bytes are padded, and hold until the next call of this function. */
extern Text spill_get(Spill *spill, size_t index);
extern void spill_end(Spill *spill);

#endif
