/*
 * aggregates.h
 *		The aggregates that the engine computes, and their states as PostgreSQL combines them.
 */
#ifndef NCDC_AGGREGATES_H
#define NCDC_AGGREGATES_H

#include "translate/conditions.h"

#include "engine/grouping.h"

typedef enum AggregateKind
{
	AGGREGATE_COUNT,
	AGGREGATE_MIN,
	AGGREGATE_MAX,
	AGGREGATE_SUM,
	AGGREGATE_AVG
} AggregateKind;

typedef struct Partial
{
	AggregateKind kind;
	const Attribute *attribute; /* NULL for count(*) */
	Converter converter;

	/* Where the group has it; -1 where it does not. */
	int key;
	int measure;
	int decimals_measure;
} Partial;

/* False unless the engine's result would be exactly PostgreSQL's. */
extern bool find_partial(const Scope *scope, const Aggref *aggregate, Partial *partial);

/* The extremes of text are left to PostgreSQL, which gets each value as a key. */
extern bool partial_is_key(const Partial *partial);

/* Whether PostgreSQL has no final function to apply. */
extern bool state_is_result(const Partial *partial);

/* Adds what the aggregate needs to the grouping; false if that has no room. */
extern bool partial_add_inputs(Partial *partial, int64 filter, Grouping *grouping);

/* For when all inputs are added: PostgreSQL may take a sum from the state of an average. */
extern void partial_share_scale(Partial *partial, const Grouping *grouping);

/* Raises an error if the sum could have wrapped. */
extern int64 exact_sum(const Stats *stats);

/* The result as the engine has it, for any but an average or a key. */
extern int64 partial_value(const Partial *partial, const PartialGroup *group);

extern Datum partial_state(Partial *partial, const PartialGroup *group, bool *is_null);

#endif
