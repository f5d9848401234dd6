/*
 * time_bucket.c
 *		How coarsely the engine may see a time, given the expressions that use it.
 */
#include "translate/time_bucket.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

typedef struct Search
{
	Node *column;
	bool found;
	Grain grain;
} Search;

int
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

bool
is_extraction(Node *node)
{
	return is_call_of(node, F_EXTRACT_TEXT_DATE) || is_call_of(node, F_EXTRACT_TEXT_TIMESTAMP) ||
		   is_call_of(node, F_EXTRACT_TEXT_TIMESTAMPTZ) ||
		   is_call_of(node, F_DATE_PART_TEXT_TIMESTAMP) ||
		   is_call_of(node, F_DATE_PART_TEXT_TIMESTAMPTZ) ||
		   is_call_of(node, F_EXTRACT_TEXT_TIME) || is_call_of(node, F_DATE_PART_TEXT_TIME) ||
		   is_call_of(node, F_EXTRACT_TEXT_INTERVAL);
}

static Node *
argument(Node *call, int place)
{
	return list_nth(((FuncExpr *) call)->args, place);
}

/* Whether a calendar function's argument is the column, seen in some zone. */
static bool
reads_column(Node *node, Node *column, Grain *grain)
{
	grain->zone = exprType(node) == TIMESTAMPTZOID ? "" : NULL;
	if (is_call_of(node, F_TIMEZONE_TEXT_TIMESTAMPTZ))
		return find_zone_name(argument(node, 0), &grain->zone) && equal(argument(node, 1), column);
	if (is_call_of(node, F_TIMESTAMP_TIMESTAMPTZ))
		grain->zone = "";
	else if (!is_call_of(node, F_TIMESTAMP_DATE) && !is_call_of(node, F_TIMESTAMPTZ_DATE))
		return equal(node, column);
	return equal(argument(node, 0), column);
}

/* Grafana's floor(extract(epoch FROM t) / n). */
static int
epoch_bucket_seconds(Node *node, Node *column)
{
	OpExpr *division;
	Const *width;
	double seconds;

	if (!is_call_of(node, F_FLOOR_NUMERIC) && !is_call_of(node, F_FLOOR_FLOAT8))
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
	return (int) common_divisor((int64) seconds, GRAIN_DAY);
}

/* Letters that are no pattern can only make the answer finer than it need be. */
static int
pattern_seconds(const char *pattern)
{
	static const struct
	{
		const char *letters;
		int seconds;
	} finest_first[] = {{"US", GRAIN_EXACT}, {"MS", GRAIN_EXACT}, {"FF", GRAIN_EXACT},
						{"SS", 1},			 {"MI", 60},		  {"HH", GRAIN_HOUR},
						{"AM", GRAIN_HOUR},	 {"PM", GRAIN_HOUR},  {".M", GRAIN_HOUR},
						{"TZ", GRAIN_HOUR},	 {"OF", GRAIN_HOUR},  {"D", GRAIN_DAY},
						{"W", GRAIN_DAY},	 {"J", GRAIN_DAY},	  {"I", GRAIN_DAY},
						{"M", GRAIN_MONTH},	 {"Q", GRAIN_MONTH}};

	for (int i = 0; i < lengthof(finest_first); i++)
		if (strcasestr(pattern, finest_first[i].letters) != NULL)
			return finest_first[i].seconds;
	return GRAIN_YEAR;
}

/* A day or a week if the pattern shows only the time of day and the weekday; else 0. */
static int
pattern_period(const char *pattern)
{
	static const char *const known[] = {"HH", "MI",	 "SS",	"AM", "PM", "am", "pm",
										"FM", "Day", "DAY", "Dy", "DY", "ID"};
	int period = GRAIN_DAY;

	while (*pattern != '\0')
	{
		int i = 0;

		while (i < lengthof(known) && !text_begins(text_of(pattern), known[i]))
			i++;
		if (i == lengthof(known) && is_letter(*pattern))
			return 0;
		if (i < lengthof(known) && strchr(known[i], 'D') != NULL)
			period = 7 * GRAIN_DAY;
		pattern += i < lengthof(known) ? strlen(known[i]) : 1;

		/* Two patterns in a row can make a third, such as IDDD. */
		if (i < lengthof(known) && *pattern == 'D' && strcmp(known[i], "FM") != 0)
			return 0;
	}
	return period;
}

static Grain
grain_of_call(Node *node, Node *column)
{
	Grain grain = {GRAIN_EXACT};

	if (is_call_of(node, F_DATE_TIMESTAMP) || is_call_of(node, F_DATE_TIMESTAMPTZ))
		grain.seconds = reads_column(argument(node, 0), column, &grain) ? GRAIN_DAY : GRAIN_EXACT;
	else if (is_extraction(node) || is_call_of(node, F_DATE_TRUNC_TEXT_TIMESTAMP) ||
			 is_call_of(node, F_DATE_TRUNC_TEXT_TIMESTAMPTZ))
	{
		if (reads_column(argument(node, 1), column, &grain))
			grain.seconds = unit_seconds(argument(node, 0));
	}
	else if (is_call_of(node, F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT))
	{
		if (equal(argument(node, 1), column) && find_zone_name(argument(node, 2), &grain.zone))
			grain.seconds = unit_seconds(argument(node, 0));
	}
	else if (is_call_of(node, F_TO_CHAR_TIMESTAMP_TEXT) ||
			 is_call_of(node, F_TO_CHAR_TIMESTAMPTZ_TEXT))
	{
		const char *pattern = constant_text(argument(node, 1));

		if (pattern != NULL && reads_column(argument(node, 0), column, &grain))
			grain = (Grain){pattern_seconds(pattern), pattern_period(pattern), grain.zone};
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

	/* The grains are chosen so that the finer of any two is their common divisor. */
	*known = (Grain){(int) common_divisor(grain.seconds, known->seconds),
					 search->found && grain.period != known->period ? 0 : grain.period, grain.zone};
	search->found = true;
	return false;
}

Grain
find_grain(Node *uses, Node *time)
{
	Search search = {time};
	Oid type = exprType(time);

	if (type != DATEOID && type != TIMESTAMPOID && type != TIMESTAMPTZOID)
		return (Grain){GRAIN_EXACT};
	return note_uses(uses, &search) ? (Grain){GRAIN_EXACT} : search.grain;
}

List *
grain_list(Grain grain)
{
	if (grain.seconds == GRAIN_EXACT)
		return NIL;
	return list_make3(makeInteger(grain.seconds), makeInteger(grain.period),
					  grain.zone != NULL ? makeString(pstrdup(grain.zone)) : NULL);
}

Grain
listed_grain(List *list)
{
	if (list == NIL)
		return (Grain){GRAIN_EXACT};
	return (Grain){intVal(linitial(list)), intVal(lsecond(list)),
				   lthird(list) != NULL ? strVal(lthird(list)) : NULL};
}

bool
is_utc(const char *zone)
{
	const TimeZone *periods = host_time_zone(zone);

	return periods->count == 1 && periods->periods[0].offset == 0;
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

/* Whether a time's year, month and date in a zone are the table's own columns of those names. */
static bool
follows_calendar(const Scope *scope, const Translated *time, const char *zone)
{
	if (time->attribute == NULL || !time->attribute->column->calendar)
		return false;
	if (time->as.type == DATEOID)
		return zone == NULL || !skips_a_day(host_time_zone(zone));

	/* A report with an unreadable time of day has a year, but no instant. */
	return (zone == NULL || is_utc(zone)) &&
		   !(time->as.type == TIMESTAMPTZOID && scope->table->reading.options.ignores_problems);
}

const Translated *
own_date(const Scope *scope, const Translated *time, const char *zone)
{
	return follows_calendar(scope, time, zone) ?
			   column_value(scope->table->schema->columns[COLUMN_DATE]) :
			   NULL;
}

/* The columns of the calendar cost less to decode, and summaries are stored by them. */
const Translated *
time_bucket(const Scope *scope, const Translated *time, Grain grain)
{
	const Column *const *columns = scope->table->schema->columns;
	int64 width = Min(grain.seconds, GRAIN_DAY) * SECOND_US;
	const Translated *date;

	if (grain.seconds == GRAIN_EXACT || !is_bounded(time))
		return time;
	date = grain.seconds >= GRAIN_DAY ? own_date(scope, time, grain.zone) : NULL;
	if (date != NULL && grain.seconds >= GRAIN_MONTH)
		date = translated(operation((VecExpr){EXPR_MID_MONTH}, column_value(columns[COLUMN_YEAR]),
									grain.seconds == GRAIN_MONTH ?
										column_value(columns[COLUMN_MONTH]) :
										integer_constant(6)),
						  date->as, date->low, date->high + 366);
	if (time->as.type == DATEOID)
		return date != NULL ? date : time;
	if (date != NULL)
		return translated(operation((VecExpr){EXPR_MULTIPLY}, date, integer_constant(DAY_US)),
						  time->as, date->low * DAY_US, date->high * DAY_US);
	if (grain.zone != NULL && !is_utc(grain.zone))
		return translated(vec_build(current_arena(), (VecExpr){EXPR_TIME_SLICE, .constant = width},
									&time->expr, 1, text_of(grain.zone)),
						  time->as, time->low, time->high + DAY_US);
	return bucket_of(time, (Bucket){0, width, grain.period * SECOND_US / width, width},
					 time->as.type);
}
