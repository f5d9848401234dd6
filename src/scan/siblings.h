/*
 * siblings.h
 *		Which of a partition's files the other partitions of its table read too.
 */
#ifndef NCDC_SIBLINGS_H
#define NCDC_SIBLINGS_H

#include "pg/table.h"

#include "input/listing.h"

/* Sets sibling_reads in the table's listing.  It compares paths, and opens nothing. */
extern void mark_files_of_siblings(const Table *table, Listing *listing);

#endif
