/*
 * profile.h
 *		What a table's index saves a query, as the last refresh found it.
 *
 * It only steers estimates and choices between routes, so it may be out of date.
 */
#ifndef NCDC_PROFILE_H
#define NCDC_PROFILE_H

#include "pg/table.h"

#include "index/prune.h"

#define PROFILED_COLUMNS 3

typedef struct Profile
{
	double shares[PROFILED_COLUMNS]; /* of the files, left to read for one station, year or date */
	double group_bytes;				 /* of all stored groups */
	double rows;
	double reading_effort; /* of all files */
} Profile;

typedef struct Profiler Profiler;

/* Takes each file's entry, which must have a part, and each further segment of its groups. */
extern Profiler *profiler_create(const Schema *schema);
extern void profiler_add(Profiler *profiler, const char *path, Entry entry);
extern void profiler_add_segment(Profiler *profiler, Text segment);
extern Profile profiler_finish(Profiler *profiler);

/* These return false if the table has no index, or one made under other options. */
extern bool load_profile(const Table *table, Profile *profile);
extern bool load_profile_of(Oid source, uint64 signature, Profile *profile);

/* 1 for a column that is not profiled. */
extern double profile_share(const Profile *profile, int column);

#endif
