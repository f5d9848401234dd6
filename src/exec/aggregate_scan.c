/*
 * aggregate_scan.c
 *		Running a pushed aggregate, and returning its partial groups.
 */
#include "exec/executor.h"

#include "utils/memutils.h"

#include "translate/time_bucket.h"
#include "scan/merger.h"
#include "translate/aggregates.h"

/* A column that the keys use, and where a group has its value. */
typedef struct KeyColumn
{
	Converter converter;
	int key;
	bool is_year;  /* the key is the year, and any time in it will do */
	int month_key; /* which narrows that; -1 if there is none */
} KeyColumn;

typedef struct Aggregation
{
	ScanJob job;
	int column_count;
	KeyColumn *columns;
	int partial_count;
	Partial *partials;

	Merger *merger;
	PartialGroup group;
} Aggregation;

static int
add_key(Grouping *grouping, Input input)
{
	return add_input(grouping->keys, &grouping->key_count, MAX_KEYS, input);
}

/* A zone that moves across the date line skips a day, whose midnight is another day's. */
static bool
skips_a_day(const TimeZone *zone)
{
	for (int i = 1; i < zone->count; i++)
		if (zone->periods[i].offset - zone->periods[i - 1].offset > DAY_US / 2)
			return true;
	return false;
}

/* Whether the year and month that the keys see are those of the engine's columns. */
static bool
follows_calendar(const Column *column, pg_tz *zone)
{
	const TimeZone *periods = zone != NULL ? time_zone_of(zone) : NULL;

	if (!column->calendar || periods == NULL)
		return column->calendar;
	if (column->type == TYPE_DATE)
		return !skips_a_day(periods);
	return periods->count == 1 && periods->periods[0].offset == 0;
}

static void
choose_key(KeyColumn *key, int seconds, pg_tz *zone, bool ignores_problems, Grouping *grouping)
{
	const Attribute *attribute = key->converter.attribute;
	const Column *column = attribute->column;
	Input input = plain_input(column->id);

	key->month_key = -1;

	/* A report with an unreadable time of day has a year, but no instant. */
	key->is_year = attribute->is_exact && seconds >= GRAIN_MONTH &&
				   follows_calendar(column, zone) &&
				   !(ignores_problems && column->type == TYPE_TIMESTAMPTZ);
	if (key->is_year)
	{
		input.column = COLUMN_YEAR;
		if (seconds == GRAIN_MONTH)
			key->month_key = add_key(grouping, plain_input(COLUMN_MONTH));
	}
	else if (attribute->is_exact && seconds != GRAIN_EXACT && column->type != TYPE_DATE)
	{
		input.transform = zone != NULL ? LOCAL_SLICE : FLOORED;
		input.width = Min(seconds, GRAIN_DAY) * SECOND_US;
	}
	key->key = add_key(grouping, input);
}

static void
plan_keys(Execution *execution, Aggregation *aggregation)
{
	List *grains = list_nth(execution->plan->fdw_private, PRIVATE_GRAINS);
	const char *name = strVal(list_nth(execution->plan->fdw_private, PRIVATE_GRAIN_ZONE));
	pg_tz *zone = name[0] != '\0' ? pg_tzset(name) : session_timezone;
	ListCell *grain;
	ListCell *target;

	strlcpy(aggregation->job.slice_zone, name, sizeof(aggregation->job.slice_zone));
	aggregation->columns = palloc(list_length(grains) * sizeof(KeyColumn));
	forboth(grain, grains, target, execution->plan->fdw_scan_tlist)
	{
		KeyColumn *key = &aggregation->columns[aggregation->column_count++];
		Var *var = castNode(Var, lfirst_node(TargetEntry, target)->expr);

		converter_init(&key->converter, &execution->scan->table->attributes[var->varattno - 1],
					   execution->scope.context);
		choose_key(key, linitial_int(lfirst(grain)), lsecond_int(lfirst(grain)) ? zone : NULL,
				   execution->scan->table->reading.options.ignores_problems,
				   &aggregation->job.grouping);
	}
}

/* Equal FILTER clauses share a filter, so their aggregates can share a measure. */
static int64
compile_aggregate_filter(Execution *execution, Expr *condition, List **conditions, List **offsets)
{
	ListCell *known;
	ListCell *offset;

	if (condition == NULL)
		return NO_FILTER;
	forboth(known, *conditions, offset, *offsets)
		if (equal(lfirst(known), condition))
			return lfirst_int(offset);
	*conditions = lappend(*conditions, condition);
	*offsets =
		lappend_int(*offsets, (int) compile_conditions(&execution->scope, list_make1(condition),
													   &execution->scan->filters));
	return llast_int(*offsets);
}

static void
plan_partials(Execution *execution, Aggregation *aggregation)
{
	List *targets = execution->plan->fdw_scan_tlist;
	Grouping *grouping = &aggregation->job.grouping;
	List *conditions = NIL;
	List *offsets = NIL;
	ListCell *cell;

	aggregation->partials = palloc(list_length(targets) * sizeof(Partial));
	for_each_from(cell, targets, aggregation->column_count)
	{
		Aggref *aggregate = (Aggref *) lfirst_node(TargetEntry, cell)->expr;
		Partial *partial = &aggregation->partials[aggregation->partial_count];

		if (!IsA(aggregate, Aggref))
			break;
		aggregation->partial_count++;
		if (!find_partial(&execution->scope, aggregate, partial) ||
			!partial_add_inputs(
				partial,
				compile_aggregate_filter(execution, aggregate->aggfilter, &conditions, &offsets),
				grouping))
			elog(ERROR, "an aggregate that was pushed down cannot be computed");
		if (partial->attribute != NULL)
			converter_init(&partial->converter, partial->attribute, execution->scope.context);
	}
	for (int i = 0; i < aggregation->partial_count; i++)
		partial_share_scale(&aggregation->partials[i], grouping);
}

void
aggregate_scan_start(Execution *execution)
{
	FileScan *scan = execution->scan;
	Aggregation *aggregation;
	Work *work;

	aggregate_scan_end(execution);
	scan_start_pass(scan, &execution->scope, execution->plan->fdw_exprs);
	execution->aggregation = aggregation = palloc0(sizeof(Aggregation));
	plan_keys(execution, aggregation);
	plan_partials(execution, aggregation);
	aggregation->merger = merger_create(scan, &aggregation->job);
	if (is_view(execution))
	{
		view_scan_start(execution);
		for (Batch *batch; (batch = view_scan_next(execution)) != NULL;)
			groups_add_batch(aggregation->merger->groups, batch);
		view_scan_end(execution);
		return;
	}
	work = plan_work(execution, aggregation->merger->groups, &aggregation->job.grouping);
	execution->workers = workers_read(scan, &aggregation->job, work, aggregation->merger->groups,
									  merger_receive, aggregation->merger);
	scan_reach_end(scan);
	scan_end_progress(scan);
}

static Datum
key_datum(KeyColumn *key, const PartialGroup *group, bool *is_null)
{
	const Column *column = key->converter.attribute->column;
	int64 value = group->keys[key->key].value;

	if (column_is_text(column))
		return convert_text(&key->converter, &group->keys[key->key].text, is_null);
	if (key->is_year && value != NULL_VALUE)
		value = civil_to_days(CIVIL_DAY(
					value, key->month_key >= 0 ? group->keys[key->month_key].value : 6, 15)) *
				(column->type == TYPE_DATE ? 1 : DAY_US);
	return convert_value(&key->converter, value, is_null);
}

static bool
next_group(Execution *execution)
{
	Aggregation *aggregation = execution->aggregation;

	while (merger_next(aggregation->merger, &aggregation->group))
		if (execution->top.limit == 0 ||
			top_admits(&execution->top, partial_value(&aggregation->partials[execution->top_place],
													  &aggregation->group)))
			return true;
	return false;
}

bool
aggregate_scan_next(Execution *execution, TupleTableSlot *slot)
{
	Aggregation *aggregation = execution->aggregation;
	int place = 0;

	if (aggregation == NULL || !next_group(execution))
	{
		/* An Append keeps all its partitions' nodes, so one that is done gives its memory back. */
		aggregate_scan_end(execution);
		MemoryContextReset(execution->scan->pass_context);
		return false;
	}
	for (int i = 0; i < aggregation->column_count; i++, place++)
		slot->tts_values[place] =
			key_datum(&aggregation->columns[i], &aggregation->group, &slot->tts_isnull[place]);
	for (int i = 0; i < aggregation->partial_count; i++, place++)
		slot->tts_values[place] =
			partial_state(&aggregation->partials[i], &aggregation->group, &slot->tts_isnull[place]);
	return true;
}

void
aggregate_scan_end(Execution *execution)
{
	if (execution->aggregation != NULL && execution->aggregation->merger != NULL)
		spill_end(execution->aggregation->merger->spill);
	execution->aggregation = NULL;
}
