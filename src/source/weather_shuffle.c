/*
 * weather_shuffle.c
 *		Finding the hours or days that rows count for, and packing the rows into chunks.
 */
#include "source/weather_shuffle.h"

#include "format/weather.h"

#define ONLY_NULLS (-1) /* in place of a lane's width */
#define SENT_BYTES ((size_t) 16 * 1024)

/* A local day's first hour in UTC is at most this far before that day's in UTC. */
#define HOURS_AHEAD 20

/* The periods of one year. */
typedef struct YearRange
{
	int64_t year;
	int64_t first;
	uint64_t count;
} YearRange;

struct Shuffler
{
	ViewRequest request;
	const ViewPlan *plan;
	ChunkRouter router;
	ByteBuffer keys; /* of the current run of rows */
	ByteBuffer unit;
	ByteBuffer body;
	ByteBuffer whole;
	YearRange years[2]; /* of the last run's own and closing periods */

	/* What is known of the last keys: a period that exists, and the days that have a mean. */
	ByteBuffer last_keys;
	int64_t last_period;
	int64_t measured_year;
	bool measured[YEAR_DAYS];

	int64_t own[BATCH_ROOM]; /* NULL if the row counts for nothing */
	int64_t closing[BATCH_ROOM];
	int64_t slots[ROUTE_COUNT][BATCH_ROOM];
	const int64_t *lanes[MAX_LANES];
	int lanes_loaded;
	int64_t *lane_room[MAX_LANES];
};

void
router_init(ChunkRouter *router, Arena *arena, ChunkSink sink, void *context)
{
	*router = (ChunkRouter){.sink = sink, .context = context};
	for (int i = 0; i < CHUNK_PARTITIONS; i++)
		router->partitions[i].arena = arena;
}

static void
send_partition(ChunkRouter *router, int partition)
{
	ByteBuffer *chunks = &router->partitions[partition];

	if (chunks->length > 0)
		router->sink(router->context, partition, buffer_text(chunks));
	chunks->length = 0;
}

static int
partition_of(const ChunkRouter *router, uint64_t hash)
{
	return (int) (((hash + router->level) * (GOLDEN_RATIO + 2 * (uint64_t) router->level)) >>
				  (64 - CHUNK_PARTITION_BITS));
}

void
router_add(ChunkRouter *router, const Chunk *chunk)
{
	int partition = partition_of(router, chunk->hash);

	buffer_put_text(&router->partitions[partition], chunk->whole);
	if (router->partitions[partition].length >= SENT_BYTES)
		send_partition(router, partition);
}

void
router_flush(ChunkRouter *router)
{
	for (int i = 0; i < CHUNK_PARTITIONS; i++)
		send_partition(router, i);
}

static void
open_chunk(Text whole, Chunk *chunk)
{
	chunk->whole = chunk->lanes = whole;
	chunk->unit = take_text(&chunk->lanes);
	chunk->hash = text_hash(chunk->unit);
}

bool
chunk_take(Text *chunks, Chunk *chunk)
{
	if (chunks->length == 0)
		return false;
	open_chunk(take_text(chunks), chunk);
	return true;
}

/* Runs a statement with "Offset" as the unaligned type of so many bytes. */
#define WITH_OFFSETS(bytes, ...)                                                                   \
	do                                                                                             \
	{                                                                                              \
		if ((bytes) == 1)                                                                          \
			WITH_OFFSETS_AS(uint8_t, __VA_ARGS__)                                                  \
		else if ((bytes) == 2)                                                                     \
			WITH_OFFSETS_AS(uint16_t, __VA_ARGS__)                                                 \
		else if ((bytes) == 4)                                                                     \
			WITH_OFFSETS_AS(uint32_t, __VA_ARGS__)                                                 \
		else                                                                                       \
			WITH_OFFSETS_AS(uint64_t, __VA_ARGS__)                                                 \
	} while (0)

#define WITH_OFFSETS_AS(type, ...)                                                                 \
	{                                                                                              \
		typedef type __attribute__((aligned(1), may_alias)) Offset;                                \
                                                                                                   \
		__VA_ARGS__;                                                                               \
	}

/* A lane is one value for all rows, or each row's offset from a base, with 0 for NULL. */
static VECTORIZED void
lane_put(ByteBuffer *out, const int64_t *restrict values, int count)
{
	int64_t below = INT64_MAX; /* one less than the least value; NULL wraps around to the top */
	int64_t high = NULL_VALUE;
	int64_t differences = 0;
	uint64_t range;
	int bytes;
	void *room;

	for (int row = 0; row < count; row++)
	{
		below = LESSER(below, (int64_t) ((uint64_t) values[row] - 1));
		high = GREATER(high, values[row]);
		differences |= values[row] ^ values[0];
	}
	range = (uint64_t) high - below;
	bytes = differences == 0	? 0 :
			range <= UINT8_MAX	? 1 :
			range <= UINT16_MAX ? 2 :
			range <= UINT32_MAX ? 4 :
								  8;
	buffer_put_number(out, high == NULL_VALUE ? ONLY_NULLS : bytes);
	if (high != NULL_VALUE)
		buffer_put_number(out, below);
	if (bytes == 0)
		return;
	room = buffer_extend(out, (size_t) count * bytes);
	WITH_OFFSETS(bytes, for (int row = 0; row < count; row++)((Offset *) room)[row] =
							values[row] == NULL_VALUE ? 0 : (uint64_t) values[row] - below);
}

static VECTORIZED void
unpack(const char *restrict packed, int bytes, int64_t below, int count, int64_t *restrict values)
{
	WITH_OFFSETS(
		bytes, for (int row = 0; row < count; row++) {
			uint64_t offset = ((const Offset *) packed)[row];

			values[row] = offset == 0 ? NULL_VALUE : (int64_t) (below + offset);
		});
}

bool
lane_take(Text *lanes, int count, int64_t *values)
{
	int bytes = (int) take_number(lanes);
	int64_t below = bytes != ONLY_NULLS ? take_number(lanes) : 0;

	if (bytes > 0)
	{
		NCDC_ASSERT(lanes->length >= (size_t) count * bytes);
		unpack(lanes->bytes, bytes, below, count, values);
		*lanes = text_from(*lanes, (size_t) count * bytes);
	}
	for (int row = 0; bytes == 0 && row < count; row++)
		values[row] = below + 1;
	return bytes != ONLY_NULLS;
}

Shuffler *
shuffler_create(Arena *arena, const Schema *source, const ViewRequest *request, ChunkSink sink,
				void *context)
{
	Shuffler *shuffler = arena_zalloc(arena, sizeof(Shuffler));

	shuffler->request = *request;
	shuffler->plan =
		view_plan(arena, weather_view(arena, source, request->period), request->columns);
	router_init(&shuffler->router, arena, sink, context);
	shuffler->keys.arena = shuffler->last_keys.arena = arena;
	shuffler->unit.arena = shuffler->body.arena = shuffler->whole.arena = arena;
	for (int i = 0; i < shuffler->plan->whole.lane_count; i++)
		shuffler->lane_room[i] = arena_alloc(arena, BATCH_ROOM * sizeof(int64_t));
	return shuffler;
}

/* Without a zone or a longitude, a day is that of UTC. */
static const int64_t *
local_days(Batch *batch, int64_t *room)
{
	const int64_t *local = batch_values(batch, COLUMN_LOCAL_DATE);
	const int64_t *dates = NULL;

	for (int row = 0, count = batch->count; row < count; row++)
	{
		if (RARELY(local[row] == NULL_VALUE) && dates == NULL)
			dates = batch_values(batch, COLUMN_DATE);
		room[row] = local[row] != NULL_VALUE ? local[row] : dates[row];
	}
	return room;
}

static int
place_in_hours(Shuffler *shuffler, Batch *batch)
{
	const int64_t *instants = batch_values(batch, COLUMN_OBSERVED_AT);
	const int64_t *kinds = batch_values(batch, COLUMN_REPORT_KIND);

	for (int row = 0, count = batch->count; row < count; row++)
	{
		int64_t hour = floor_divide(instants[row], HOUR_US);

		if (RARELY(instants[row] == NULL_VALUE))
		{
			if (batch_values(batch, COLUMN_REPORT_TIME)[row] != NULL_VALUE)
				return row;
			shuffler->own[row] = NULL_VALUE;
			continue;
		}
		shuffler->own[row] = hour;
		shuffler->closing[row] = closing_hour(instants[row]);
		shuffler->slots[BY_OWN][row] = is_summary_kind(kinds[row]) ? NULL_VALUE : hour;
	}
	return -1;
}

static void
place_in_days(Shuffler *shuffler, Batch *batch)
{
	const int64_t *days = local_days(batch, shuffler->own);
	const int64_t *instants = batch_values(batch, COLUMN_REPORT_TIME);
	const int64_t *kinds = batch_values(batch, COLUMN_REPORT_KIND);
	const int64_t *closing = batch_values(batch, COLUMN_CLOSING_DATE);
	int64_t width = INT64_C(1) << shuffler->plan->own_shift;

	for (int row = 0, count = batch->count; row < count; row++)
	{
		int64_t day = days[row];

		if (RARELY(day == NULL_VALUE || instants[row] == NULL_VALUE || closing[row] == NULL_VALUE ||
				   kinds[row] == REPORT_MONTHLY))
		{
			shuffler->own[row] = NULL_VALUE;
			continue;
		}
		shuffler->closing[row] = closing[row];
		shuffler->slots[BY_SUMMARY][row] = kinds[row] == REPORT_DAILY ? day : NULL_VALUE;
		shuffler->slots[BY_OWN][row] =
			kinds[row] == REPORT_DAILY ?
				NULL_VALUE :
				day * width +
					((floor_divide(instants[row], HOUR_US) - 24 * day + HOURS_AHEAD) & (width - 1));
	}
}

static const int64_t *
load_lane(int input, Batch *batch, int64_t *room)
{
	if (input == INPUT_LOCAL_DAY)
		return local_days(batch, room);
	if (input == INPUT_ANY)
		return memset(room, 0, batch->count * sizeof(int64_t));
	return batch_values(batch, input);
}

static bool
share_group(int shift, int64_t hour, int64_t other)
{
	return other != NULL_VALUE && (floor_divide(hour, 24) == floor_divide(other, 24) ||
								   days_to_civil(floor_divide(hour, 24)) >> shift ==
									   days_to_civil(floor_divide(other, 24)) >> shift);
}

static bool
needs_booking(const Shuffler *shuffler, Batch *batch, int row, int64_t last, int64_t own)
{
	const ViewPlan *plan = shuffler->plan;
	Bookings bookings = shuffler->request.bookings;
	int shift = shuffler->request.group_shift;
	int64_t closing = shuffler->closing[row];

	if (bookings == BOOKINGS_ALL ||
		(plan->own_shift > 0 && shuffler->slots[BY_SUMMARY][row] != NULL_VALUE))
		return true;
	if (bookings == BOOKINGS_BY_GROUP &&
		(share_group(shift, closing, last) || share_group(shift, closing, own)))
		return false;
	for (int i = 0; bookings != BOOKINGS_NONE && i < plan->booked_count; i++)
		if (batch_values(batch, plan->booked[i])[row] != NULL_VALUE)
			return true;
	return false;
}

/*
 * The period that a row closes mostly holds that row or the one before it.  Then
 * it exists anyway, and a query that does not ask for rain need not read any.
 */
static bool
find_bookings(Shuffler *shuffler, Batch *batch, int from, int until)
{
	int64_t *bookings = shuffler->slots[BY_BOOKING];
	int64_t last = shuffler->last_period;
	bool found = false;

	for (int row = from; row < until; row++)
	{
		int64_t closing = shuffler->closing[row];
		int64_t own = shuffler->slots[BY_OWN][row] != NULL_VALUE ? shuffler->own[row] : last;

		bookings[row] = NULL_VALUE;
		if (RARELY((closing != last) & (closing != own)) &&
			needs_booking(shuffler, batch, row, last, own))
		{
			bookings[row] = closing;
			found = true;
		}
		last = own;
	}
	shuffler->last_period = last;
	return found;
}

/* Whether the rows count for a day that may have no mean, so that its high and low are needed. */
static bool
needs_midpoint(Shuffler *shuffler, Batch *batch, const int64_t *closing, int from, int until)
{
	const int64_t *temperatures = batch_values(batch, COLUMN_TEMP_C);
	const int64_t *own = shuffler->own;
	int64_t first = shuffler->years[0].first;
	bool *measured = shuffler->measured;
	bool all_measured = true;

	if (shuffler->years[0].year != shuffler->years[1].year)
		return true;
	if (shuffler->measured_year != shuffler->years[0].year)
		memset(measured, 0, sizeof(shuffler->measured));
	shuffler->measured_year = shuffler->years[0].year;
	for (int row = from; row < until; row++)
		if (temperatures[row] != NULL_VALUE && shuffler->slots[BY_OWN][row] != NULL_VALUE)
			measured[own[row] - first] = true;
	for (int row = from; row < until; row++)
		all_measured &= measured[own[row] - first] & measured[closing[row] - first];
	return !all_measured;
}

static void
follow_keys(Shuffler *shuffler)
{
	if (text_equal(buffer_text(&shuffler->keys), buffer_text(&shuffler->last_keys)))
		return;
	shuffler->last_period = shuffler->measured_year = NULL_VALUE;
	shuffler->last_keys.length = 0;
	buffer_append(&shuffler->last_keys, shuffler->keys.bytes, shuffler->keys.length);
}

static inline bool
is_same_key(Text a, Text b)
{
	if (a.bytes == b.bytes || a.bytes == NULL || b.bytes == NULL)
		return a.bytes == b.bytes && a.length == b.length;
	return padded_text_equal(a, b);
}

/* Writes the keys of a row, and returns the next row that has others. */
static int
take_keys(Shuffler *shuffler, Batch *batch, int label, int from)
{
	int until = batch->count;

	shuffler->keys.length = 0;
	buffer_put_number(&shuffler->keys, label);
	for (int i = 0; i < shuffler->request.key_count; i++)
	{
		int column = shuffler->request.keys[i];
		int row = from + 1;

		if (column_is_text(batch->schema->columns[column]))
		{
			const Text *texts = batch_texts(batch, column);
			Text key = texts[from];

			while (row < until && is_same_key(texts[row], key))
				row++;
			buffer_put_text(&shuffler->keys, key);
		}
		else
		{
			const int64_t *values = batch_values(batch, column);

			while (row < until && values[row] == values[from])
				row++;
			buffer_put_number(&shuffler->keys, values[from]);
		}
		until = row;
	}
	follow_keys(shuffler);
	return until;
}

static inline bool
year_holds(const YearRange *range, int64_t period)
{
	return (uint64_t) period - range->first < range->count;
}

static void
find_year(const ViewPlan *plan, int64_t period, YearRange *range)
{
	int per_day = plan->view->period == PERIOD_HOUR ? 24 : 1;

	if (year_holds(range, period))
		return;
	range->year = CIVIL_YEAR(days_to_civil(floor_divide(period, per_day)));
	range->first = first_day_of_year(range->year) * per_day;
	range->count = first_day_of_year(range->year + 1) * per_day - range->first;
	NCDC_ASSERT(year_holds(range, period));
}

static void
send_chunk(Shuffler *shuffler, int64_t year)
{
	ByteBuffer *whole = &shuffler->whole;
	Chunk chunk;

	shuffler->unit.length = whole->length = 0;
	buffer_put_number(&shuffler->unit, year);
	buffer_append(&shuffler->unit, shuffler->keys.bytes, shuffler->keys.length);
	buffer_put_text(whole, buffer_text(&shuffler->unit));
	buffer_append(whole, shuffler->body.bytes, shuffler->body.length);
	open_chunk(buffer_text(whole), &chunk);
	router_add(&shuffler->router, &chunk);
}

static void
pack_rows(Shuffler *shuffler, Batch *batch, const int64_t *closing, int from, int until)
{
	const ViewPlan *plan = shuffler->plan;
	bool is_whole = plan->whole.accumulator_count > plan->usual.accumulator_count &&
					needs_midpoint(shuffler, batch, closing, from, until);
	const PlanPart *part = is_whole ? &plan->whole : &plan->usual;
	ByteBuffer *body = &shuffler->body;

	body->length = 0;
	buffer_put_number(body, until - from);
	buffer_put_number(body, is_whole);
	for (int route = 0; route < ROUTE_COUNT; route++)
	{
		if (!part->uses_route[route])
			continue;
		if (route == BY_BOOKING && !find_bookings(shuffler, batch, from, until))
			buffer_put_number(body, ONLY_NULLS);
		else
			lane_put(body, (route == BY_CLOSING ? closing : shuffler->slots[route]) + from,
					 until - from);
	}
	for (int i = 0; i < part->lane_count; i++)
	{
		if (i == shuffler->lanes_loaded)
			shuffler->lanes[shuffler->lanes_loaded++] =
				load_lane(plan->lanes[i], batch, shuffler->lane_room[i]);
		lane_put(body, shuffler->lanes[i] + from, until - from);
	}
}

/* Sends the first rows that have the same years, to each of those.  Returns the next row. */
static int
send_run(Shuffler *shuffler, Batch *batch, int from, int until)
{
	const int64_t *closing = shuffler->plan->view->of_reports ? shuffler->closing : shuffler->own;
	YearRange *years = shuffler->years;
	int row = from + 1;

	if (shuffler->own[from] == NULL_VALUE)
		return row;
	find_year(shuffler->plan, shuffler->own[from], &years[0]);
	find_year(shuffler->plan, closing[from], &years[1]);
	while (row < until && year_holds(&years[0], shuffler->own[row]) &&
		   year_holds(&years[1], closing[row]))
		row++;
	pack_rows(shuffler, batch, closing, from, row);
	send_chunk(shuffler, years[0].year);
	if (years[1].year != years[0].year)
		send_chunk(shuffler, years[1].year);
	return row;
}

int
shuffler_add(Shuffler *shuffler, Batch *batch, int label)
{
	const ViewPlan *plan = shuffler->plan;
	int without_hour = -1;

	if (batch->count == 0)
		return -1;
	if (plan->view->period == PERIOD_HOUR)
		without_hour = place_in_hours(shuffler, batch);
	else if (plan->view->of_reports)
		place_in_days(shuffler, batch);
	else
	{
		memcpy(shuffler->own, batch_values(batch, COLUMN_DATE), batch->count * sizeof(int64_t));
		memcpy(shuffler->slots[BY_OWN], shuffler->own, batch->count * sizeof(int64_t));
	}
	if (without_hour >= 0)
		return without_hour;

	shuffler->lanes_loaded = 0;
	for (int row = 0; row < batch->count;)
		for (int until = take_keys(shuffler, batch, label, row); row < until;)
			row = send_run(shuffler, batch, row, until);
	return -1;
}

void
shuffler_flush(Shuffler *shuffler)
{
	router_flush(&shuffler->router);
}
