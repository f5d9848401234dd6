/*
 * groups.c
 *		Partial groups in bounded memory: adding batches and segments, and sending them on.
 */
#include "engine/groups.h"

#include "base/hash_slots.h"
#include "engine/value_counts.h"

#define MERGED_AT_ONCE 128

/* A measure, with what adding to it takes. */
typedef struct Accumulator
{
	const AggregateOps *ops;
	size_t place; /* of its state among a group's, in words */
	Step *first;
	Step *second;
	StateMemory memory;
} Accumulator;

struct Groups
{
	const Grouping *grouping;
	InputContext context;
	size_t memory;
	SegmentSink sink;
	void (*drain)(void *context);
	void *sink_context;

	Evaluator *evaluator;
	KeyTable *table;
	Accumulator *accumulators;
	Accumulator *accumulators_end;
	Arena *state_arena;
	Scalar *merged_keys;

	int level; /* of partitioning; 0 for none */
	ByteBuffer states;
	ByteBuffer segments[PARTITIONS];
};

static Step *
input_step(Groups *groups, Input input)
{
	InputContext context = groups->context;

	return step_create(groups->evaluator,
					   input.expr != NO_EXPR ? (const VecExpr *) (context.filters + input.expr) :
											   vec_column(groups->evaluator->arena,
														  context.schema->columns[input.column]),
					   false);
}

/* Adds its initial state to those of a new group. */
static Accumulator
create_accumulator(Groups *groups, Measure measure, ByteBuffer *initial)
{
	const AggregateOps *ops = aggregate_ops[measure.kind];
	Arena *arena = groups->evaluator->arena;
	Accumulator accumulator = {
		ops, initial->length / sizeof(int64_t), input_step(groups, measure.first),
		input_step(groups, measure.second),
		(StateMemory){groups->state_arena, .scratch.arena = arena, .distinct.arena = arena}};

	if (ops->initial != NULL)
		buffer_append(initial, ops->initial, ops->state_bytes);
	else
		memset(buffer_extend(initial, ops->state_bytes), 0, ops->state_bytes);
	if (measure.kind == STATE_VALUE_COUNTS)
	{
		accumulator.memory.values =
			key_table_create(groups->evaluator, &accumulator.first, 1, NULL, 0);
		accumulator.memory.values_are_text = accumulator.first->expr->kind == VEC_TEXTS;
		key_table_restart_numbers(accumulator.memory.values);
	}
	return accumulator;
}

Groups *
groups_create(Arena *arena, const Grouping *grouping, InputContext context, size_t memory,
			  SegmentSink sink, void *sink_context)
{
	Groups *groups = arena_alloc(arena, sizeof(Groups));
	ByteBuffer initial = {.arena = arena};
	Step *keys[MAX_KEYS];

	*groups = (Groups){
		.grouping = grouping,
		.context = context,
		.memory = LESSER(memory, INT32_MAX),
		.sink = sink,
		.sink_context = sink_context,
		.evaluator = evaluator_create(arena),
		.accumulators = arena_alloc(arena, grouping->measure_count * sizeof(Accumulator)),
		.state_arena = arena_create(arena),
		.merged_keys = arena_alloc(arena, sizeof(Scalar[MERGED_AT_ONCE]) * grouping->key_count),
		.states.arena = arena};
	groups->accumulators_end = groups->accumulators + grouping->measure_count;
	for (int i = 0; i < PARTITIONS; i++)
		groups->segments[i].arena = arena;
	for (int i = 0; i < grouping->key_count; i++)
		keys[i] = input_step(groups, grouping->keys[i]);
	for (int i = 0; i < grouping->measure_count; i++)
		groups->accumulators[i] = create_accumulator(groups, grouping->measures[i], &initial);
	groups->table = key_table_create(groups->evaluator, keys, grouping->key_count, initial.bytes,
									 initial.length);
	if (!grouping->ignores_rows)
		key_table_count_rows(groups->table);
	return groups;
}

/* Keeps the one group, with all its states but its value counts. */
static void
drain_single(Groups *groups)
{
	GroupEntry group;

	groups->drain(groups->sink_context);
	groups_get_states(groups, 0, &group);
	for (int i = 0; i < groups->grouping->measure_count; i++)
		if (groups->accumulators[i].memory.values != NULL)
			value_counts_clear(group.states[i], &groups->accumulators[i].memory);
}

static void
make_room(Groups *groups)
{
	size_t bytes = key_table_bytes(groups->table);

	for (Accumulator *each = groups->accumulators; each < groups->accumulators_end; each++)
		bytes += each->memory.bytes +
				 (each->memory.values != NULL ? key_table_bytes(each->memory.values) : 0);
	if (bytes <= groups->memory)
		return;
	if (groups->drain != NULL && groups_count(groups) == 1)
		drain_single(groups);
	else
		groups_flush(groups, NULL);
}

static Arguments
find_arguments(Accumulator *accumulator, int count, Found *numbers)
{
	if (accumulator->memory.values == NULL)
		return (Arguments){&accumulator->memory, step_evaluate(accumulator->first, NULL),
						   step_evaluate(accumulator->second, NULL)};
	value_numbers_find(&accumulator->memory, count, numbers);
	return (Arguments){&accumulator->memory, .numbers = numbers->offsets};
}

static void
find_groups(Groups *groups, Batch *batch, Found *found)
{
	make_room(groups);
	evaluator_start(groups->evaluator, batch);
	key_table_find(groups->table, NULL, found);
}

void
groups_add_batch(Groups *groups, Batch *batch)
{
	Found found;
	Found numbers;

	if (batch->count == 0)
		return;
	find_groups(groups, batch, &found);
	for (Accumulator *each = groups->accumulators; each < groups->accumulators_end; each++)
	{
		Arguments arguments = find_arguments(each, batch->count, &numbers);
		int64_t *states = key_table_states(groups->table) + each->place;

		if (found.run_count == 0)
			each->ops->add_rows(states, found.offsets, &arguments, batch->count);
		for (int run = 0, row = 0; run < found.run_count; row = found.run_ends[run++])
			each->ops->add_run(states + found.offsets[run], &arguments, row, found.run_ends[run]);
	}
}

void
groups_add_weighted(Groups *groups, Batch *batch, const int64_t *weights, const Stats *const *given)
{
	int64_t *rows;
	Found found;
	Found numbers;

	find_groups(groups, batch, &found);
	spread_runs(&found);
	rows = key_table_states(groups->table) - 1;
	for (int row = 0; row < batch->count; row++)
		rows[found.offsets[row]] += weights[row] - 1;
	for (Accumulator *each = groups->accumulators; each < groups->accumulators_end; each++, given++)
	{
		Arguments arguments =
			*given == NULL ? find_arguments(each, batch->count, &numbers) : (Arguments){0};
		int64_t *states = key_table_states(groups->table) + each->place;

		for (int row = 0; row < batch->count; row++)
		{
			if (*given != NULL)
				stats_merge((Stats *) (states + found.offsets[row]), &(*given)[row]);
			else
				each->ops->add_weighted(states + found.offsets[row], &arguments, row, weights[row]);
		}
	}
}

/* Several groups are searched for together, so that their cache misses overlap. */
void
groups_add_segment(Groups *groups, Text segment)
{
	const Grouping *grouping = groups->grouping;

	while (segment.length > 0)
	{
		int64_t rows[MERGED_AT_ONCE];
		Text written[MERGED_AT_ONCE];
		uint32_t offsets[MERGED_AT_ONCE];
		int64_t *states;
		int count = 0;

		make_room(groups);
		for (; count < MERGED_AT_ONCE && segment.length > 0; count++)
			rows[count] = group_take(groups->context.schema, grouping, &segment,
									 groups->merged_keys + (size_t) count * grouping->key_count,
									 &written[count]);
		key_table_find_keys(groups->table, groups->merged_keys, count, offsets);
		states = key_table_states(groups->table);
		for (int i = 0; i < count; i++)
		{
			int64_t *state = states + offsets[i];

			state[-1] += rows[i];
			for (Accumulator *each = groups->accumulators; each < groups->accumulators_end; each++)
				each->ops->merge(state + each->place, &each->memory, &written[i]);
		}
	}
}

void
groups_add_empty(Groups *groups, const Scalar *keys)
{
	uint32_t offset;

	key_table_find_keys(groups->table, keys, 1, &offset);
}

size_t
groups_count(const Groups *groups)
{
	return key_table_count(groups->table);
}

void
groups_get_states(Groups *groups, size_t index, GroupEntry *group)
{
	int64_t *rows = key_table_rows(groups->table) + key_table_offset(groups->table, index);

	group->rows = *rows;
	for (int i = 0; i < groups->grouping->measure_count; i++)
		group->states[i] = rows + 1 + groups->accumulators[i].place;
}

void
groups_get(Groups *groups, size_t index, GroupEntry *group)
{
	key_table_keys(groups->table, key_table_offset(groups->table, index), group->keys);
	groups_get_states(groups, index, group);
}

StateMemory *
groups_memory(Groups *groups, int measure)
{
	return &groups->accumulators[measure].memory;
}

InputContext
groups_context(const Groups *groups)
{
	return groups->context;
}

void
groups_partition(Groups *groups, int level)
{
	groups->level = level;
}

void
groups_drain_single(Groups *groups, void (*drain)(void *context))
{
	groups->drain = drain;
}

static int
partition_of(const Groups *groups, const GroupEntry *group)
{
	uint64_t hash = groups->level;

	if (groups->level == 0)
		return 0;
	for (const Scalar *key = group->keys; key < group->keys + groups->grouping->key_count; key++)
		hash =
			hash_mix(hash, key->text.bytes != NULL ? (int64_t) text_hash(key->text) : key->value);
	return (int) ((hash_mix(hash_mix(hash, groups->level), 0) >> 32) % PARTITIONS);
}

static void
send_segment(Groups *groups, int partition)
{
	host_check_interrupts();
	groups->sink(groups->sink_context, partition, buffer_text(&groups->segments[partition]));
	groups->segments[partition].length = 0;
}

void
groups_flush(Groups *groups, ByteBuffer *rest)
{
	GroupEntry group = {0};

	for (size_t index = 0; index < groups_count(groups); index++)
	{
		int partition;
		ByteBuffer *segment;

		groups_get(groups, index, &group);
		partition = partition_of(groups, &group);
		segment = &groups->segments[partition];
		groups->states.length = 0;
		for (int i = 0; i < groups->grouping->measure_count; i++)
			groups->accumulators[i].ops->write(group.states[i], &groups->accumulators[i].memory,
											   &groups->states);
		group_put_head(groups->context.schema, groups->grouping, group.rows, group.keys, segment);
		buffer_put_text(segment, buffer_text(&groups->states));
		if (segment->length >= SEGMENT_BYTES)
			send_segment(groups, partition);
	}
	for (int partition = 0; partition < (groups->level > 0 ? PARTITIONS : 1); partition++)
	{
		ByteBuffer *segment = &groups->segments[partition];

		if (rest != NULL)
			buffer_append(rest, segment->bytes, segment->length);
		else if (segment->length > 0)
			send_segment(groups, partition);
		segment->length = 0;
	}
	groups_clear(groups);
}

void
groups_clear(Groups *groups)
{
	key_table_clear(groups->table);
	arena_reset(groups->state_arena);
	for (Accumulator *each = groups->accumulators; each < groups->accumulators_end; each++)
	{
		each->memory.bytes = 0;
		if (each->memory.values != NULL)
			key_table_restart_numbers(each->memory.values);
	}
}
