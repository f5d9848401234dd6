/*
 * recognise.h
 *		Telling from a text's first lines what it is.
 */
#ifndef NCDC_RECOGNISE_H
#define NCDC_RECOGNISE_H

#include "base/problem.h"
#include "text/line.h"

typedef enum Verdict
{
	TEXT_DATA,
	TEXT_BLANK,
	TEXT_COMPANION,
	TEXT_UNRECOGNISED
} Verdict;

typedef struct Recognition
{
	Verdict verdict;
	const Format *format;
	const Layout *layout;
	Line line; /* that matched */
	bool has_header;
	size_t data_offset;
} Recognition;

typedef struct Recogniser
{
	const Format *const *formats;
	const Format *expected; /* tried first; may be NULL */
	bool named;				/* the user named this very file */
	Frame *frame;			/* scratch space, as is the arena */
	Arena *arena;
} Recogniser;

/* An unrecognised text also gets a problem that says what it seems to be. */
extern Recognition recognise(const Recogniser *recogniser, const char *path, Text head,
							 bool is_whole, Problem *problem);

/* dated.c */
extern bool has_date_or_time(Text line);

#endif
