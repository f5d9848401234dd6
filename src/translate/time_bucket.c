/*
 * time_bucket.c
 *		How coarsely the engine may group by a time, given the keys that use it.
 */
#include "translate/time_bucket.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "translate/operand.h"

typedef struct Search
{
	const Var *column;
	bool found;
	Grain grain;
} Search;

/* The grains are chosen so that the finer of any two is their common divisor. */
static int
common_divisor(int64 a, int64 b)
{
	return b == 0 ? (int) a : common_divisor(b, a % b);
}

static int
unit_seconds(Node *node)
{
	static const struct
	{
		const char *unit;
		int seconds;
	} units[] = {{"minute", 60},		   {"hour", GRAIN_HOUR},   {"day", GRAIN_DAY},
				 {"dow", GRAIN_DAY},	   {"isodow", GRAIN_DAY},  {"doy", GRAIN_DAY},
				 {"week", GRAIN_DAY},	   {"isoyear", GRAIN_DAY}, {"month", GRAIN_MONTH},
				 {"quarter", GRAIN_MONTH}, {"year", GRAIN_YEAR},   {"decade", GRAIN_YEAR},
				 {"century", GRAIN_YEAR}};

	for (int i = 0; i < lengthof(units); i++)
		if (is_unit(node, units[i].unit))
			return units[i].seconds;
	return GRAIN_EXACT;
}

static bool
is_call(Node *node, Oid function)
{
	return IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == function;
}

static bool
is_extraction(Node *node)
{
	return is_call(node, F_EXTRACT_TEXT_DATE) || is_call(node, F_EXTRACT_TEXT_TIMESTAMP) ||
		   is_call(node, F_EXTRACT_TEXT_TIMESTAMPTZ) || is_call(node, F_DATE_PART_TEXT_TIMESTAMP) ||
		   is_call(node, F_DATE_PART_TEXT_TIMESTAMPTZ);
}

static Node *
argument(Node *call, int place)
{
	return list_nth(((FuncExpr *) call)->args, place);
}

/* Whether a calendar function's argument is the column, seen in some zone. */
static bool
reads_column(Node *node, const Var *column, Grain *grain)
{
	grain->zone = exprType(node) == TIMESTAMPTZOID ? "" : NULL;
	if (is_call(node, F_TIMEZONE_TEXT_TIMESTAMPTZ))
		return find_zone_name(argument(node, 0), &grain->zone) && equal(argument(node, 1), column);
	if (is_call(node, F_TIMESTAMP_TIMESTAMPTZ))
		grain->zone = "";
	else if (!is_call(node, F_TIMESTAMP_DATE) && !is_call(node, F_TIMESTAMPTZ_DATE))
		return equal(node, column);
	return equal(argument(node, 0), column);
}

/* Grafana's floor(extract(epoch FROM t) / n). */
static int
epoch_bucket_seconds(Node *node, const Var *column)
{
	OpExpr *division;
	Const *width;
	double seconds;

	if (!is_call(node, F_FLOOR_NUMERIC) && !is_call(node, F_FLOOR_FLOAT8))
		return GRAIN_EXACT;
	division = (OpExpr *) argument(node, 0);
	if (!IsA(division, OpExpr) ||
		(get_opcode(division->opno) != F_NUMERIC_DIV && get_opcode(division->opno) != F_FLOAT8DIV))
		return GRAIN_EXACT;
	node = linitial(division->args);
	width = lsecond(division->args);
	if (!is_extraction(node) || !equal(argument(node, 1), column) || !IsA(width, Const) ||
		width->constisnull || !is_unit(argument(node, 0), "epoch"))
		return GRAIN_EXACT;

	seconds =
		DatumGetFloat8(width->consttype == FLOAT8OID ?
						   width->constvalue :
						   DirectFunctionCall1(numeric_float8_no_overflow, width->constvalue));
	if (!(seconds >= 1 && seconds <= PG_INT32_MAX) || seconds != floor(seconds))
		return GRAIN_EXACT;
	return common_divisor((int64) seconds, GRAIN_DAY);
}

static Grain
grain_of_call(Node *node, const Var *column)
{
	Grain grain = {GRAIN_EXACT};

	if (is_call(node, F_DATE_TIMESTAMP) || is_call(node, F_DATE_TIMESTAMPTZ))
		grain.seconds = reads_column(argument(node, 0), column, &grain) ? GRAIN_DAY : GRAIN_EXACT;
	else if (is_extraction(node) || is_call(node, F_DATE_TRUNC_TEXT_TIMESTAMP) ||
			 is_call(node, F_DATE_TRUNC_TEXT_TIMESTAMPTZ))
	{
		if (reads_column(argument(node, 1), column, &grain))
			grain.seconds = unit_seconds(argument(node, 0));
	}
	else if (is_call(node, F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT))
	{
		if (equal(argument(node, 1), column) && find_zone_name(argument(node, 2), &grain.zone))
			grain.seconds = unit_seconds(argument(node, 0));
	}
	else
		grain.seconds = epoch_bucket_seconds(node, column);
	return grain;
}

static bool
note_uses(Node *node, void *context)
{
	Search *search = context;
	Grain *known = &search->grain;
	Grain grain;

	if (node == NULL)
		return false;
	grain = grain_of_call(node, search->column);
	if (grain.seconds == GRAIN_EXACT)
		return equal(node, search->column) || expression_tree_walker(node, note_uses, context);

	if (search->found && ((known->zone == NULL) != (grain.zone == NULL) ||
						  (known->zone != NULL && strcmp(known->zone, grain.zone) != 0)))
		return true;
	*known = (Grain){common_divisor(grain.seconds, known->seconds), grain.zone};
	search->found = true;
	return false;
}

Grain
find_grain(List *keys, const Var *column)
{
	Search search = {column};

	return note_uses((Node *) keys, &search) ? (Grain){GRAIN_EXACT} : search.grain;
}
