/*
 * conditions.c
 *		From SQL conditions to the engine's filters.
 *
 * One walk serves the planner, which only asks whether it would succeed, and the
 * executor, which has the parameters' values.  So the two cannot disagree.
 */
#include "translate/conditions.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"

#define ANY_ORDER (BELOW | EQUAL | ABOVE)

/* "column operator ANY (others)", which a plain comparison is too. */
typedef struct Comparison
{
	Operand operand;
	bool column_is_left;
	Oid operator_id;
	Oid collation;
	int wanted;
	Expr *other;
	bool other_is_array;
	bool negated;
} Comparison;

typedef struct TextInterval
{
	Text from;
	Text until; /* NULL_TEXT for no end */
} TextInterval;

static bool translate_condition(const Scope *scope, Expr *condition, bool negated, ByteBuffer *out);

static bool
depends_on_row(Node *node, void *context)
{
	const Scope *scope = context;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return scope->relid == 0 || ((Var *) node)->varno == scope->relid;
	if (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, SubLink) ||
		IsA(node, PlaceHolderVar) || IsA(node, CurrentOfExpr))
		return true;
	return expression_tree_walker(node, depends_on_row, context);
}

static bool
is_fixed(const Scope *scope, Expr *expression)
{
	return !depends_on_row((Node *) expression, (void *) scope) &&
		   (scope->relid == 0 || !contain_volatile_functions((Node *) expression));
}

static Datum
evaluate(const Scope *scope, Expr *expression, bool *is_null)
{
	if (!IsA(expression, Const))
		return ExecEvalExpr(ExecInitExpr(expression, scope->plan), scope->context, is_null);
	*is_null = ((Const *) expression)->constisnull;
	return ((Const *) expression)->constvalue;
}

static void
add_constant(ByteBuffer *out, bool value)
{
	filter_end(out, filter_begin(out, value ? FILTER_ALL_OF : FILTER_ANY_OF));
}

bool
sorts_by_bytes(Oid collation)
{
	return OidIsValid(collation) && collation_is_c(collation);
}

static Filter
leaf_for(const Attribute *attribute, bool starts_inside, bool null_matches)
{
	const Column *column = attribute->column;

	return (Filter){.kind = natural_type(column) == TEXTOID || column_is_text(column) ?
								FILTER_TEXTS :
								FILTER_VALUES,
					.column = column->id,
					.starts_inside = starts_inside,
					.null_matches = null_matches};
}

static void
add_leaf_without_edges(ByteBuffer *out, Filter leaf)
{
	if (leaf.kind == FILTER_TEXTS)
		filter_add_texts(out, &leaf, NULL, 0);
	else
		filter_add_values(out, &leaf, NULL, 0);
}

static int
compare_intervals(const void *a, const void *b, void *unused)
{
	return (((const Interval64 *) a)->from > ((const Interval64 *) b)->from) -
		   (((const Interval64 *) a)->from < ((const Interval64 *) b)->from);
}

static void
add_value_set(ByteBuffer *out, const Filter *leaf, ByteBuffer *intervals)
{
	Interval64 *each = (Interval64 *) intervals->bytes;
	size_t count = intervals->length / sizeof(Interval64);
	int64_t *edges = palloc(2 * count * sizeof(int64_t));
	int used = 0;

	host_sort(each, count, sizeof(Interval64), compare_intervals, NULL);
	for (size_t i = 0; i < count; i++)
	{
		if (each[i].from == each[i].until)
			continue;
		if (used > 0 && each[i].from <= edges[used - 1])
			edges[used - 1] = Max(edges[used - 1], each[i].until);
		else
		{
			edges[used++] = each[i].from;
			edges[used++] = each[i].until;
		}
	}
	filter_add_values(out, leaf, edges, used);
}

static int
compare_text_intervals(const void *a, const void *b, void *unused)
{
	return text_compare(((const TextInterval *) a)->from, ((const TextInterval *) b)->from);
}

static void
add_text_set(ByteBuffer *out, const Filter *leaf, ByteBuffer *intervals)
{
	TextInterval *each = (TextInterval *) intervals->bytes;
	size_t count = intervals->length / sizeof(TextInterval);
	Text *edges = palloc(2 * count * sizeof(Text));
	int used = 0;

	host_sort(each, count, sizeof(TextInterval), compare_text_intervals, NULL);
	for (size_t i = 0; i < count && used % 2 == 0; i++)
	{
		Text until = each[i].until;

		if (used == 0 || text_compare(each[i].from, edges[used - 1]) > 0)
			edges[used++] = each[i].from;
		else if (until.bytes == NULL || text_compare(until, edges[used - 1]) > 0)
			used--;
		else
			continue;
		if (until.bytes != NULL)
			edges[used++] = until;
	}
	filter_add_texts(out, leaf, edges, used);
}

/* The next text after a string is that string and a zero byte. */
static void
probe_text(Datum other, int wanted, ByteBuffer *intervals)
{
	Text value = text_of(TextDatumGetCString(other));
	Text next = {value.bytes, value.length + 1};

	if (wanted & BELOW)
		buffer_append(intervals, &(TextInterval){text_of(""), value}, sizeof(TextInterval));
	if (wanted & EQUAL)
		buffer_append(intervals, &(TextInterval){value, next}, sizeof(TextInterval));
	if (wanted & ABOVE)
		buffer_append(intervals, &(TextInterval){next, NULL_TEXT}, sizeof(TextInterval));
}

/* Returns how many values the other side has, or -1 if it is NULL as a whole. */
static int
other_values(const Scope *scope, const Comparison *comparison, Datum **values, bool **nulls)
{
	ArrayType *array;
	int16 length;
	bool by_value;
	char alignment;
	int count;

	*values = palloc(sizeof(Datum));
	*nulls = palloc(sizeof(bool));
	**values = evaluate(scope, comparison->other, *nulls);
	if (**nulls || !comparison->other_is_array)
		return **nulls ? -1 : 1;
	array = DatumGetArrayTypeP(**values);
	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, values, nulls,
					  &count);
	return count;
}

static void
add_comparison(const Scope *scope, const Comparison *comparison, Oid function, ByteBuffer *out)
{
	Filter leaf = leaf_for(comparison->operand.attribute, comparison->negated, false);
	ByteBuffer intervals = {.arena = current_arena()};
	Prober *prober = NULL;
	Datum *values;
	bool *nulls;
	int count = other_values(scope, comparison, &values, &nulls);

	/* With a NULL among the others, "none of them" is never known to be true. */
	if (count <= 0 || (comparison->negated && memchr(nulls, true, count) != NULL))
	{
		add_constant(out, count == 0 && comparison->negated);
		return;
	}
	if (leaf.kind == FILTER_VALUES)
		prober = prober_create(scope, &comparison->operand, function, comparison->column_is_left);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!nulls[i] && prober != NULL)
			probe_bounds(prober, values[i], comparison->wanted, &intervals);
		else if (!nulls[i])
			probe_text(values[i], comparison->wanted, &intervals);
	}
	if (prober != NULL)
		add_value_set(out, &leaf, &intervals);
	else
		add_text_set(out, &leaf, &intervals);
}

/* A prefix is a range, which the index can use.  Other patterns go to PostgreSQL's matcher. */
static void
add_like(const Scope *scope, const Comparison *comparison, bool negated, ByteBuffer *out)
{
	Filter leaf = leaf_for(comparison->operand.attribute, negated, false);
	bool is_null;
	Datum datum = evaluate(scope, comparison->other, &is_null);
	char *pattern = is_null ? "" : TextDatumGetCString(datum);
	size_t literal = strcspn(pattern, "%_\\");

	if (is_null)
		add_constant(out, false);
	else if (literal > 0 && strcmp(pattern + literal, "%") == 0 && pattern[literal - 1] != '\xff')
	{
		char *after = pnstrdup(pattern, literal);

		after[literal - 1]++;
		filter_add_texts(out, &leaf, (Text[]){{pattern, literal}, {after, literal}}, 2);
	}
	else
	{
		leaf.kind = FILTER_LIKE;
		filter_add_texts(out, &leaf, (Text[]){text_of(pattern)}, 1);
	}
}

static int
wanted_order(Oid operator_id, bool column_is_left)
{
	static const char *const names[] = {[BELOW] = "<",			[EQUAL] = "=",
										[BELOW | EQUAL] = "<=", [ABOVE] = ">",
										[BELOW | ABOVE] = "<>", [EQUAL | ABOVE] = ">="};
	const char *name = get_opname(operator_id);

	for (int order = BELOW; order < ANY_ORDER; order++)
		if (strcmp(name, names[order]) == 0)
			return column_is_left ?
					   order :
					   (order & EQUAL) | (order & BELOW ? ABOVE : 0) | (order & ABOVE ? BELOW : 0);
	return 0;
}

static bool
translate_comparison(const Scope *scope, Comparison *comparison, List *arguments, bool needs_all,
					 ByteBuffer *out)
{
	Oid function = get_opcode(comparison->operator_id);
	bool is_like = function == F_TEXTLIKE || function == F_TEXTNLIKE;
	Oid collation = comparison->collation;

	if (list_length(arguments) != 2 || comparison->operator_id >= FirstGenbkiObjectId)
		return false;
	comparison->column_is_left = !is_fixed(scope, linitial(arguments));
	comparison->other = list_nth(arguments, comparison->column_is_left);
	if ((!comparison->column_is_left && (comparison->other_is_array || is_like)) ||
		!is_fixed(scope, comparison->other) ||
		!find_operand(scope, list_nth(arguments, !comparison->column_is_left),
					  &comparison->operand))
		return false;

	if (natural_type(comparison->operand.attribute->column) == TEXTOID &&
		(!OidIsValid(collation) || !get_collation_isdeterministic(collation)))
		return false;
	if (is_like)
	{
		if (out != NULL)
			add_like(scope, comparison, comparison->negated != (function == F_TEXTNLIKE), out);
		return !comparison->other_is_array && !needs_all;
	}

	comparison->wanted = wanted_order(comparison->operator_id, comparison->column_is_left);
	function = operand_comparison(&comparison->operand, comparison->operator_id);
	if (comparison->wanted == 0 || !OidIsValid(function))
		return false;
	if (leaf_for(comparison->operand.attribute, false, false).kind == FILTER_TEXTS &&
		(function != F_BTTEXTCMP ||
		 (comparison->wanted != EQUAL && comparison->wanted != (BELOW | ABOVE) &&
		  !sorts_by_bytes(collation))))
		return false;

	/* ALL is NOT ANY of the opposite. */
	if (needs_all)
	{
		comparison->wanted ^= ANY_ORDER;
		comparison->negated = !comparison->negated;
	}
	if (out != NULL)
		add_comparison(scope, comparison, function, out);
	return true;
}

/* A boolean column must be true, false or NULL as the arguments allow. */
static bool
translate_truth(const Scope *scope, Node *node, bool if_true, bool if_false, bool if_null,
				ByteBuffer *out)
{
	const Attribute *attribute = scope_attribute(scope, node);
	Filter leaf;

	if (attribute == NULL || out == NULL)
		return attribute != NULL;
	leaf = leaf_for(attribute, if_false, if_null);
	filter_add_values(out, &leaf, (int64_t[]){1}, if_true != if_false);
	return true;
}

static bool
translate_boolean_test(const Scope *scope, BooleanTest *test, bool negated, ByteBuffer *out)
{
	BoolTestType type = test->booltesttype;

	negated ^= type == IS_NOT_TRUE || type == IS_NOT_FALSE || type == IS_NOT_UNKNOWN;
	return translate_truth(scope, (Node *) test->arg,
						   (type == IS_TRUE || type == IS_NOT_TRUE) != negated,
						   (type == IS_FALSE || type == IS_NOT_FALSE) != negated,
						   (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN) != negated, out);
}

static bool
translate_null_test(const Scope *scope, NullTest *test, bool negated, ByteBuffer *out)
{
	bool wants_null = (test->nulltesttype == IS_NULL) != negated;
	Operand operand;

	if (!find_operand(scope, test->arg, &operand))
		return false;
	if (out != NULL)
		add_leaf_without_edges(out, leaf_for(operand.attribute, !wants_null, wants_null));
	return true;
}

static bool
translate_list(const Scope *scope, List *conditions, FilterKind kind, bool negated, ByteBuffer *out)
{
	size_t begun = out != NULL ? filter_begin(out, kind) : 0;
	ListCell *cell;

	foreach(cell, conditions)
	{
		size_t child = out != NULL ? out->length : 0;

		if (!translate_condition(scope, lfirst(cell), negated, out))
			return false;

		/* As in "$1 = '' OR year = $1::int", what follows a settled condition may not be valid. */
		if (out != NULL && filter_judge(filter_at(out->bytes, (int64) child), NULL) ==
							   (kind == FILTER_ALL_OF ? MAY_FAIL : MAY_MATCH))
			break;
	}
	if (out != NULL)
		filter_end(out, begun);
	return true;
}

/* Without a buffer it only says whether it could. */
static bool
translate_condition(const Scope *scope, Expr *condition, bool negated, ByteBuffer *out)
{
	check_stack_depth();
	if (is_fixed(scope, condition))
	{
		bool is_null;

		if (out != NULL)
			add_constant(out,
						 DatumGetBool(evaluate(scope, condition, &is_null)) != negated && !is_null);
		return true;
	}
	switch (nodeTag(condition))
	{
		case T_BoolExpr:
		{
			BoolExpr *logic = (BoolExpr *) condition;

			negated ^= logic->boolop == NOT_EXPR;
			return translate_list(scope, logic->args,
								  (logic->boolop == OR_EXPR) != negated ? FILTER_ANY_OF :
																		  FILTER_ALL_OF,
								  negated, out);
		}
		case T_OpExpr:
		{
			OpExpr *call = (OpExpr *) condition;
			Comparison comparison = {
				.operator_id = call->opno, .collation = call->inputcollid, .negated = negated};

			return translate_comparison(scope, &comparison, call->args, false, out);
		}
		case T_ScalarArrayOpExpr:
		{
			ScalarArrayOpExpr *call = (ScalarArrayOpExpr *) condition;
			Comparison comparison = {.operator_id = call->opno,
									 .collation = call->inputcollid,
									 .other_is_array = true,
									 .negated = negated};

			return translate_comparison(scope, &comparison, call->args, !call->useOr, out);
		}
		case T_NullTest:
			return translate_null_test(scope, (NullTest *) condition, negated, out);
		case T_BooleanTest:
			return translate_boolean_test(scope, (BooleanTest *) condition, negated, out);
		default:
			return translate_truth(scope, (Node *) condition, !negated, negated, false, out);
	}
}

bool
condition_is_pushable(const Scope *scope, Expr *condition)
{
	return translate_condition(scope, condition, false, NULL);
}

int64
compile_conditions(const Scope *scope, List *conditions, ByteBuffer *filters)
{
	int64 offset = (int64) filters->length;

	if (conditions == NIL)
		return NO_FILTER;
	if (!translate_list(scope, conditions, FILTER_ALL_OF, false, filters))
		elog(ERROR, "a condition that was pushed down cannot be evaluated");
	return offset;
}
