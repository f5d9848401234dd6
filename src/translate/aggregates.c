/*
 * aggregates.c
 *		The aggregates that the engine computes, and their states as PostgreSQL combines them.
 *
 * The serialized states of sum and avg are private to PostgreSQL's numeric.c.
 * The regression tests compare their results on each major version.
 */
#include "translate/aggregates.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "libpq/pqformat.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/varlena.h"

#define NUMERIC_NEGATIVE 0x4000

static bool
find_kind(Oid function, AggregateKind *kind)
{
	static const struct
	{
		const char *name;
		AggregateKind kind;
	} known[] = {{"count", AGGREGATE_COUNT}, {"min", AGGREGATE_MIN},	{"max", AGGREGATE_MAX},
				 {"sum", AGGREGATE_SUM},	 {"avg", AGGREGATE_AVG},	{"bool_and", AGGREGATE_MIN},
				 {"every", AGGREGATE_MIN},	 {"bool_or", AGGREGATE_MAX}};
	const char *name = function < FirstGenbkiObjectId ? get_func_name(function) : "";

	for (int i = 0; i < lengthof(known); i++)
		if (strcmp(name, known[i].name) == 0)
		{
			*kind = known[i].kind;
			return true;
		}
	return false;
}

/* A widening cast, which BI tools put around integers, is as if the column had that type. */
static const Attribute *
argument_attribute(const Scope *scope, Node *argument)
{
	FuncExpr *cast = (FuncExpr *) argument;
	const Attribute *attribute;
	Attribute *widened;

	if (!IsA(argument, FuncExpr) ||
		(cast->funcid != F_NUMERIC_INT2 && cast->funcid != F_NUMERIC_INT4 &&
		 cast->funcid != F_NUMERIC_INT8 && cast->funcid != F_INT8_INT2 &&
		 cast->funcid != F_INT8_INT4 && cast->funcid != F_INT4_INT2))
		return scope_attribute(scope, argument);
	if ((attribute = scope_attribute(scope, linitial(cast->args))) == NULL)
		return NULL;
	widened = palloc(sizeof(Attribute));
	*widened = (Attribute){attribute->column, cast->funcresulttype, -1, true};
	return widened;
}

bool
find_partial(const Scope *scope, const Aggref *aggregate, Partial *partial)
{
	Node *argument;
	ValueType type;

	*partial = (Partial){.key = -1, .measure = -1, .decimals_measure = -1};
	if (aggregate->aggdistinct != NIL || aggregate->aggorder != NIL ||
		aggregate->agglevelsup != 0 || !find_kind(aggregate->aggfnoid, &partial->kind))
		return false;
	if (aggregate->aggstar)
		return true;

	argument = (Node *) linitial_node(TargetEntry, aggregate->args)->expr;
	if (IsA(argument, Const))
		return partial->kind == AGGREGATE_COUNT && !((Const *) argument)->constisnull;
	partial->attribute = argument_attribute(scope, argument);
	if (partial->attribute == NULL || partial->kind == AGGREGATE_COUNT)
		return partial->attribute != NULL;

	/* A relabelled argument may mean another type's aggregate, such as that of oid or bpchar. */
	type = partial->attribute->column->type;
	if (linitial_oid(aggregate->aggargtypes) !=
		(partial->attribute->type == VARCHAROID ? TEXTOID : partial->attribute->type))
		return false;
	if (partial->kind == AGGREGATE_SUM || partial->kind == AGGREGATE_AVG)
		return type == TYPE_INTEGER || type == TYPE_DECIMAL;
	return type < TYPE_CIVIL_DAY || sorts_by_bytes(aggregate->inputcollid);
}

bool
partial_is_key(const Partial *partial)
{
	return partial->kind != AGGREGATE_COUNT && column_is_text(partial->attribute->column);
}

static bool
is_small_integer(const Partial *partial)
{
	return partial->attribute->type == INT2OID || partial->attribute->type == INT4OID;
}

bool
state_is_result(const Partial *partial)
{
	return partial->kind == AGGREGATE_SUM ? is_small_integer(partial) :
											partial->kind != AGGREGATE_AVG;
}

static bool
add_measure(Grouping *grouping, Input input, int *place)
{
	*place = add_input(grouping->measures, &grouping->measure_count, MAX_MEASURES, input);
	return *place >= 0;
}

bool
partial_add_inputs(Partial *partial, int64 filter, Grouping *grouping)
{
	const Column *column = partial->attribute != NULL ? partial->attribute->column : NULL;
	Input input = {column != NULL ? column->id : NO_COLUMN, AS_IS, 0, filter};

	if (column == NULL && filter == NO_FILTER)
		return true;
	if (column == NULL || (partial->kind == AGGREGATE_COUNT && column_is_text(column)))
		input.transform = PRESENCE;
	else if (partial_is_key(partial))
	{
		partial->key = add_input(grouping->keys, &grouping->key_count, MAX_KEYS, input);
		return partial->key >= 0;
	}
	if (!add_measure(grouping, input, &partial->measure))
		return false;

	/* A sum shows as many decimals as the input that shows most. */
	input.transform = DECIMALS_SHOWN;
	return column == NULL || partial->kind != AGGREGATE_SUM || !column->trims_zeros ||
		   add_measure(grouping, input, &partial->decimals_measure);
}

void
partial_share_scale(Partial *partial, const Grouping *grouping)
{
	Input input;

	if (partial->kind != AGGREGATE_AVG)
		return;
	input = grouping->measures[partial->measure];
	input.transform = DECIMALS_SHOWN;
	partial->decimals_measure = find_input(grouping->measures, grouping->measure_count, input);
}

int64
exact_sum(const Stats *stats)
{
	int64 bound;

	if (stats->count > 0 && pg_mul_s64_overflow(stats->count, Max(-stats->min, stats->max), &bound))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("a group has too many large values to sum in the parser"),
				errhint("SET ncdc_fdw.pushdown = off has no such limit."));
	return stats->sum;
}

static int
shown_decimals(const Partial *partial, const PartialGroup *group)
{
	const Attribute *attribute = partial->attribute;

	if (attribute->type == NUMERICOID && attribute->typmod >= 0)
		return typmod_scale(attribute->typmod);
	if (partial->decimals_measure >= 0)
		return (int) group->stats[partial->decimals_measure].max;
	return attribute->column->scale;
}

static Datum
serialized_sum(const Partial *partial, const PartialGroup *group)
{
	const Stats *stats = &group->stats[partial->measure];
	Digits sum = decimal_digits(exact_sum(stats), partial->attribute->column->scale);
	int scale = shown_decimals(partial, group);
	StringInfoData state;

	pq_begintypsend(&state);
	pq_sendint64(&state, stats->count);
	pq_sendint32(&state, sum.count);
	pq_sendint32(&state, sum.weight);
	pq_sendint32(&state, sum.negative ? NUMERIC_NEGATIVE : 0);
	pq_sendint32(&state, scale);
	for (int i = 0; i < sum.count; i++)
		pq_sendint16(&state, sum.digits[i]);
	if (partial->attribute->type == NUMERICOID)
	{
		/* The largest scale and its count, then the counts of NaN and both infinities. */
		pq_sendint32(&state, scale);
		pq_sendint64(&state, stats->count);
		for (int i = 0; i < 3; i++)
			pq_sendint64(&state, 0);
	}
	return PointerGetDatum(pq_endtypsend(&state));
}

int64
partial_value(const Partial *partial, const PartialGroup *group)
{
	const Stats *stats = &group->stats[Max(partial->measure, 0)];

	if (partial->kind == AGGREGATE_COUNT)
		return partial->measure >= 0 ? stats->count : group->rows;
	if (stats->count == 0)
		return NULL_VALUE;
	return partial->kind == AGGREGATE_MIN ? stats->min :
		   partial->kind == AGGREGATE_MAX ? stats->max :
											exact_sum(stats);
}

Datum
partial_state(Partial *partial, const PartialGroup *group, bool *is_null)
{
	const Stats *stats = &group->stats[Max(partial->measure, 0)];

	*is_null = false;
	if (partial->key >= 0)
		return convert_text(&partial->converter, &group->keys[partial->key].text, is_null);
	if (partial->kind == AGGREGATE_COUNT)
		return Int64GetDatum(partial_value(partial, group));
	if (partial->kind == AGGREGATE_MIN || partial->kind == AGGREGATE_MAX)
		return convert_value(&partial->converter, partial_value(partial, group), is_null);

	if (partial->kind == AGGREGATE_AVG && is_small_integer(partial))
		return PointerGetDatum(
			construct_array((Datum[]){Int64GetDatum(stats->count), Int64GetDatum(exact_sum(stats))},
							2, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
	if ((*is_null = stats->count == 0))
		return (Datum) 0;
	return is_small_integer(partial) ? Int64GetDatum(exact_sum(stats)) :
									   serialized_sum(partial, group);
}
