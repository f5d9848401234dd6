/*
 * lifecycle.h
 *		Keeping summaries in step with what happens to their sources.
 */
#ifndef NCDC_LIFECYCLE_H
#define NCDC_LIFECYCLE_H

#include "fdw/compat.h"

/* Inside SPI_connect. */
extern void give_to_owner(Oid summary, Oid source);

#endif
