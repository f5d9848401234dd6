/*
 * expr.c
 *		Building expressions.
 */
#include "engine/expr.h"

const VecExpr *
vec_build(Arena *arena, VecExpr head, const VecExpr *const *arguments, int count, Text payload)
{
	size_t size = sizeof(VecExpr);
	char *next;
	VecExpr *built;

	for (int i = 0; i < count; i++)
	{
		size += arguments[i]->size;
		head.may_fail |= arguments[i]->may_fail;
		head.columns = column_set_union(head.columns, arguments[i]->columns);
	}
	head.argument_count = count;
	head.payload_offset = (int32_t) size;
	head.payload_length = (int32_t) payload.length;
	size += payload.bytes != NULL ? (payload.length + TEXT_PADDING) / 8 * 8 : 0;
	head.size = (int32_t) size;
	NCDC_ASSERT(size <= INT32_MAX);

	built = arena_zalloc(arena, size);
	*built = head;
	next = (char *) (built + 1);
	for (int i = 0; i < count; next += arguments[i++]->size)
		memcpy(next, arguments[i], arguments[i]->size);
	if (payload.bytes != NULL)
		memcpy(next, payload.bytes, payload.length);
	return built;
}

const VecExpr *
vec_column(Arena *arena, const Column *column)
{
	VecExpr head = {EXPR_COLUMN,
					column_is_text(column)	   ? VEC_TEXTS :
					column->type == TYPE_FLOAT ? VEC_FLOATS :
												 VEC_INTEGERS,
					column->id};

	column_set_add(&head.columns, column->id);
	return vec_build(arena, head, NULL, 0, NULL_TEXT);
}

const VecExpr *
vec_constant(Arena *arena, VecKind kind, Scalar value)
{
	if (kind != VEC_TEXTS)
		return vec_build(arena, (VecExpr){EXPR_CONSTANT, kind, value.value}, NULL, 0, NULL_TEXT);
	return vec_build(arena,
					 (VecExpr){EXPR_CONSTANT, kind, value.text.bytes != NULL ? 0 : NULL_VALUE},
					 NULL, 0, value.text);
}
