/*
 * publish.c
 *		Adding up the index, and making a summary's rows equal to the result.
 */
#include "summary/publish.h"

#include "utils/builtins.h"

#include "pg/datum.h"
#include "pg/representation.h"
#include "scan/workers.h"
#include "summary/year_days.h"

#define STATS_COLUMNS 4
#define SUM_COLUMN 1
#define MAX_PART_COLUMNS (MAX_KEYS + 1 + STATS_COLUMNS * MAX_MEASURES)

/* The stored groups, merged as far as memory allows, as rows for SQL. */
typedef struct Parts
{
	const Schema *schema;
	const Grouping *grouping;
	TupleDesc descriptor;
	Tuplestorestate *rows;
	Arena *scratch;
	Attribute attributes[MAX_KEYS];
	Converter converters[MAX_KEYS];
} Parts;

static void
describe_parts(Parts *parts, const Definition *definition)
{
	static const char *const endings[STATS_COLUMNS] = {"count", "sum", "min", "max"};
	const Grouping *grouping = parts->grouping;
	AttrNumber number = 0;

	parts->descriptor =
		CreateTemplateTupleDesc(grouping->key_count + 1 + STATS_COLUMNS * grouping->measure_count);
	for (int i = 0; i < grouping->key_count; i++)
	{
		const Column *column = parts->schema->columns[grouping->keys[i].column];

		parts->attributes[i] = (Attribute){column, natural_type(column), -1, true};
		converter_init(&parts->converters[i], &parts->attributes[i], NULL);
		TupleDescInitEntry(parts->descriptor, ++number, psprintf("key_%d", i), natural_type(column),
						   -1, 0);
	}
	TupleDescInitEntry(parts->descriptor, ++number, "row_count", INT8OID, -1, 0);
	for (int i = 0; i < STATS_COLUMNS * grouping->measure_count; i++)
		TupleDescInitEntry(parts->descriptor, ++number,
						   psprintf("%s_%s", definition->measure_names[i / STATS_COLUMNS],
									endings[i % STATS_COLUMNS]),
						   i % STATS_COLUMNS == SUM_COLUMN ? NUMERICOID : INT8OID, -1, 0);
}

static Datum
sum_datum(Wide sum)
{
	ByteBuffer numeral = {.arena = current_arena()};
	bool is_null;

	if (sum > NULL_VALUE && sum <= PG_INT64_MAX)
		return scalar_to_datum((Representation){NUMERICOID}, (Scalar){(int64) sum}, &is_null);
	numeral_of_scaled(sum, 0, 0, &numeral);
	return numeral_to_datum(buffer_text(&numeral));
}

static void
add_part(Parts *parts, const PartialGroup *group)
{
	Datum values[MAX_PART_COLUMNS];
	bool nulls[MAX_PART_COLUMNS];
	MemoryContext caller = MemoryContextSwitchTo((MemoryContext) parts->scratch);
	int at;

	for (at = 0; at < parts->grouping->key_count; at++)
		values[at] = column_is_text(parts->attributes[at].column) ?
						 convert_text(&parts->converters[at], &group->keys[at].text, &nulls[at]) :
						 convert_value(&parts->converters[at], group->keys[at].value, &nulls[at]);
	nulls[at] = false;
	values[at++] = Int64GetDatum(group->rows);
	for (const Stats *stats = group->stats; stats < group->stats + parts->grouping->measure_count;
		 stats++)
	{
		int64 numbers[STATS_COLUMNS] = {stats->count, 0, stats->min, stats->max};

		for (int i = 0; i < STATS_COLUMNS; i++, at++)
		{
			values[at] = i == SUM_COLUMN ? sum_datum(stats->sum) : Int64GetDatum(numbers[i]);
			nulls[at] = i > 0 && stats->count == 0;
		}
	}
	MemoryContextSwitchTo(caller);
	tuplestore_putvalues(parts->rows, parts->descriptor, values, nulls);
	arena_reset(parts->scratch);
}

static void
add_parts(void *context, int partition, Text segment)
{
	Parts *parts = context;
	PartialGroup group;

	while (group_read(parts->schema, parts->grouping, &segment, &group))
		add_part(parts, &group);
}

static Published
gather_parts(FileScan *scan, const Definition *definition, Parts *parts, DayRows *days)
{
	Groups *groups = workers_create_groups(scan, &definition->grouping, add_parts, parts);
	IndexCursor *index = open_index_for(scan->table->id, definition);
	Profiler *profiler = profiler_create(parts->schema);
	Published published = {0};
	Text segment;
	Entry entry;

	while (index_next_entry(index, NULL, &entry))
	{
		for (const EntryPart *part = entry.parts; part < entry.parts + entry.count; part++)
		{
			if (part->signature != definition->signature)
				elog(ERROR, "the index has an entry that the refresh did not replace");
			for (int i = 0; i < STORED_COUNTERS; i++)
				published.counts[i] += part->counts[i];
			groups_add_segment(groups, part->groups);
			day_rows_add(days, part->days);
		}
		profiler_add(profiler, index->entry_path.bytes, entry);
		while (index_next_segment(index, &segment))
		{
			groups_add_segment(groups, segment);
			profiler_add_segment(profiler, segment);
		}
		while (index_next_days(index, &segment))
			day_rows_add(days, segment);
	}
	close_index(index);
	groups_flush(groups, NULL);
	published.profile = profiler_finish(profiler);
	return published;
}

Published
publish_summary(FileScan *scan, const Schedule *schedule, const Definition *definition)
{
	Parts parts = {scan->table->schema, &definition->grouping,
				   .scratch = arena_create(current_arena()),
				   .rows = tuplestore_begin_heap(false, false, work_mem)};
	DayRows *days = day_rows_create(scan->table->schema, definition);
	Published published;

	describe_parts(&parts, definition);
	published = gather_parts(scan, definition, &parts, days);
	day_rows_register(days);
	register_rows("parts", parts.rows, parts.descriptor);
	if (!is_subscribed(schedule->summary))
		merge_into_summary(schedule->summary, definition);
	tuplestore_end(parts.rows);
	day_rows_end(days);
	return published;
}
