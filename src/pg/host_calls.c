/*
 * host_calls.c
 *		What PostgreSQL computes for the engine's expressions: functions, zones and errors.
 */
#include "pg/representation.h"

#include "executor/executor.h"
#include "utils/float.h"
#include "utils/memutils.h"

struct HostCall
{
	ExprState *expression;
	ExprContext context;
	Representation result;
	int count;
	Representation arguments[MAX_CALL_ARGUMENTS];
	ParamExecData parameters[MAX_CALL_ARGUMENTS];
	ByteBuffer room;
};

static List *
representation_list(Representation as)
{
	return list_make4_int((int) as.type, as.kind, as.scale, as.shown);
}

static Representation
listed_representation(List *list)
{
	return (Representation){linitial_int(list), lsecond_int(list), lthird_int(list),
							lfourth_int(list)};
}

char *
describe_call(Node *expression, Representation result, const Representation *arguments, int count)
{
	List *description = list_make2(expression, representation_list(result));

	for (int i = 0; i < count; i++)
		description = lappend(description, representation_list(arguments[i]));
	return nodeToString(description);
}

HostCall *
host_call_prepare(Arena *arena, const char *description)
{
	MemoryContext caller = MemoryContextSwitchTo((MemoryContext) arena);
	List *parts = stringToNode(description);
	HostCall *call = palloc0(sizeof(HostCall));
	ListCell *cell;

	call->expression = ExecInitExpr(linitial(parts), NULL);
	call->context = (ExprContext){T_ExprContext, .ecxt_per_query_memory = (MemoryContext) arena,
								  .ecxt_per_tuple_memory = (MemoryContext) arena_create(arena),
								  .ecxt_param_exec_vals = call->parameters};
	call->result = listed_representation(lsecond(parts));
	call->room.arena = arena;
	for_each_from(cell, parts, 2)
		call->arguments[call->count++] = listed_representation(lfirst(cell));
	MemoryContextSwitchTo(caller);
	return call;
}

Scalar
host_call(HostCall *call, const Scalar *arguments)
{
	MemoryContext caller = MemoryContextSwitchTo(call->context.ecxt_per_tuple_memory);
	Scalar result;
	Datum datum;
	bool is_null;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < call->count; i++)
		call->parameters[i].value =
			scalar_to_datum(call->arguments[i], arguments[i], &call->parameters[i].isnull);
	datum = ExecEvalExpr(call->expression, &call->context, &is_null);
	result = datum_to_scalar(call->result, datum, is_null, &call->room);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(call->context.ecxt_per_tuple_memory);
	return result;
}

TimeZone *
host_time_zone(const char *name)
{
	return time_zone_of(name[0] != '\0' ? pg_tzset(name) : session_timezone);
}

void
host_arithmetic_error(ArithmeticError error)
{
	if (error == FLOAT_OVERFLOW)
		float_overflow_error();
	if (error == FLOAT_UNDERFLOW)
		float_underflow_error();
	if (error == DIVISION_BY_ZERO)
		float_zero_divide_error();
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("%s out of range", error == SMALLINT_OVERFLOW ? "smallint" : "integer"));
}
