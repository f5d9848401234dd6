/*
 * datasets.h
 *		The catalogue of public data sets.
 */
#ifndef NCDC_DATASETS_H
#define NCDC_DATASETS_H

#include "pg/urls.h"

/*
 * The keys that can be narrowed are globs within the bucket, with places for the chosen years,
 * <YYYY> and <YY>, and for the chosen stations, <ID> (11 characters) and <USAF-WBAN>.
 */
typedef struct Dataset
{
	const char *name;
	const char *format;
	const char *path; /* of all of it */
	const char *description;
	const char *licence;
	bool is_updated;
	const char *keys;		  /* NULL if it cannot be narrowed */
	const char *station_keys; /* if stations have other files than years do */
	const char *timezone;
	const char *endpoint; /* NULL at AWS */
	const char *region;	  /* NULL for DEFAULT_REGION */
} Dataset;

/* The last has no name. */
extern const Dataset datasets[];

/* Any data set in that bucket, or NULL. */
extern const Dataset *dataset_in_bucket(const char *bucket);

static inline const char *
dataset_region(const Dataset *dataset)
{
	return dataset->region != NULL ? dataset->region : DEFAULT_REGION;
}

/* The addresses of their buckets, separated by commas. */
extern char *dataset_addresses(void);

#endif
