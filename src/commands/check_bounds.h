/*
 * check_bounds.h
 *		The part of ncdc.check that finds a partition's rows outside its bounds.
 */
#ifndef NCDC_CHECK_BOUNDS_H
#define NCDC_CHECK_BOUNDS_H

#include "scan/checker.h"

/*
 * Reads the scan's files once more if its table is a partition.  Of a file that a sibling reads
 * too, only the first such row is reported.  A row lasts until the call returns.
 */
extern void check_bounds(FileScan *scan, void (*report)(void *context, CheckRow found),
						 void *context);

#endif
