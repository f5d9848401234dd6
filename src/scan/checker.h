/*
 * checker.h
 *		One process's part of ncdc.check: decoding every column, and describing each problem.
 */
#ifndef NCDC_CHECKER_H
#define NCDC_CHECKER_H

#include "scan/workers.h"

/* A problem in words.  The texts are valid in the database's encoding. */
typedef struct CheckRow
{
	Text file;
	int64 line; /* 0 for none */
	Text field; /* NULL_TEXT for none */
	Text problem;
} CheckRow;

/* Sets the reader up to send each problem to the receiver, as a part. */
extern void add_checker(FileSourceSetup *setup, const bool *columns, Receiver emit, void *context);

/* The row's texts point into the part. */
extern CheckRow check_row_read(Text part);

#endif
