/*
 * profile.h
 *		How much of a table's files the index leaves to read for one station, year or date.
 */
#ifndef NCDC_PROFILE_H
#define NCDC_PROFILE_H

#include "pg/table.h"

#include "index/prune.h"

#define PROFILED_COLUMNS 3

typedef struct Profile
{
	double shares[PROFILED_COLUMNS];
} Profile;

typedef struct Profiler Profiler;

extern Profiler *profiler_create(const Schema *schema);
extern void profiler_add(Profiler *profiler, Entry entry);
extern Profile profiler_finish(Profiler *profiler);

/* False if the table has no index, or one made under other options. */
extern bool load_profile(const Table *table, Profile *profile);
extern double profile_share(const Profile *profile, int column);

#endif
