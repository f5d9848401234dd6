/*
 * checker.h
 *		One process's part of ncdc.check: decoding every column, and describing each problem.
 */
#ifndef NCDC_CHECKER_H
#define NCDC_CHECKER_H

#include "scan/workers.h"

/* A problem in words.  The texts are valid in the database's encoding. */
typedef struct Complaint
{
	Text file;
	int64 line; /* 0 for none */
	Text field; /* NULL_TEXT for none */
	Text problem;
} Complaint;

/* Sets the reader up to send each complaint to the receiver, as a piece. */
extern void add_checker(ReaderSetup *setup, const bool *columns, Receiver emit, void *context);
extern Complaint complaint_read(Text piece);

#endif
