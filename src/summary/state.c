/*
 * state.c
 *		How a summary's refreshes are going, and when the next is due.
 */
#include "summary/state.h"

#include "utils/builtins.h"

#define HISTORY_LENGTH "50"
#define EVERY "(SELECT every FROM ncdc.schedules WHERE source = $1)"
#define INT8_ARGUMENT(number)                                                                      \
	{                                                                                              \
		INT8OID, Int64GetDatum(number)                                                             \
	}
#define FLOAT8_ARGUMENT(number)                                                                    \
	{                                                                                              \
		FLOAT8OID, Float8GetDatum(number)                                                          \
	}

void
record_request(Oid source, bool outdated)
{
	catalog_sql(
		"INSERT INTO ncdc.states AS old (source, state, next_refresh_at) "
		"SELECT $1, 'pending', CASE WHEN " EVERY " IS NOT NULL THEN clock_timestamp() END "
		"ON CONFLICT (source) DO UPDATE"
		"  SET state = CASE WHEN $2 OR old.state = 'running' THEN 'pending' ELSE old.state END,"
		"      failures = 0, next_refresh_at = excluded.next_refresh_at",
		ARGUMENTS(OID_ARGUMENT(source), {BOOLOID, BoolGetDatum(outdated)}));
}

/* Under REPEATABLE READ this fails if another refresh has ended since the snapshot. */
void
record_start(Oid source)
{
	catalog_sql("INSERT INTO ncdc.states (source, state, started_at) "
				"VALUES ($1, 'running', clock_timestamp()) ON CONFLICT (source) DO UPDATE"
				"  SET state = excluded.state, started_at = excluded.started_at",
				ARGUMENTS(OID_ARGUMENT(source)));
}

static void
add_history(Oid source, const RefreshCounts *counts, const char *error)
{
	bool failed = error != NULL;

	catalog_sql(
		"WITH trimmed AS (DELETE FROM ncdc.history WHERE source = $1 AND finished_at <= ("
		"  SELECT finished_at FROM ncdc.history WHERE source = $1"
		"  ORDER BY finished_at DESC OFFSET " HISTORY_LENGTH " - 1 LIMIT 1)) "
		"INSERT INTO ncdc.history "
		"SELECT $1, coalesce(started_at, clock_timestamp()), clock_timestamp(), $2, $3, $4, $5, $6 "
		"FROM ncdc.states WHERE source = $1",
		ARGUMENTS(OID_ARGUMENT(source), {INT8OID, Int64GetDatum(counts->files_read), failed},
				  {INT8OID, Int64GetDatum(counts->files_unchanged), failed},
				  {INT8OID, Int64GetDatum(counts->files_removed), failed},
				  {INT8OID, Int64GetDatum(counts->rows_read), failed}, TEXT_ARGUMENT(error)));
}

void
record_success(Oid source, const RefreshCounts *counts, const Published *published,
			   uint64 signature)
{
	const double *shares = published->profile.shares;

	catalog_sql("UPDATE ncdc.states SET state = 'ok', failures = 0, last_error = NULL,"
				"  refreshed_at = clock_timestamp(), next_refresh_at = clock_timestamp() + " EVERY
				","
				"  rows_rejected = $2, signature = $3,"
				"  station_share = $4, year_share = $5, date_share = $6,"
				"  values_rejected = $7, files_rejected = $8 "
				"WHERE source = $1",
				ARGUMENTS(OID_ARGUMENT(source), INT8_ARGUMENT(published->counts[BROKEN_RECORDS]),
						  INT8_ARGUMENT((int64) signature), FLOAT8_ARGUMENT(shares[0]),
						  FLOAT8_ARGUMENT(shares[1]), FLOAT8_ARGUMENT(shares[2]),
						  INT8_ARGUMENT(published->counts[BAD_VALUES]),
						  INT8_ARGUMENT(published->counts[BAD_FILES])));
	add_history(source, counts, NULL);
}

/* The wait doubles from about four seconds up to the schedule's own, or ten minutes. */
void
record_failure(Oid source, const char *error)
{
	catalog_sql("UPDATE ncdc.states SET state = 'failed', failures = failures + 1, last_error = $2,"
				"  next_refresh_at = clock_timestamp() + ("
				"    SELECT least(least(every, '2 s') * 2 ^ least(failures + 1, 30),"
				"                 greatest(every, '10 min')) * (1 + random() / 10)"
				"    FROM ncdc.schedules WHERE source = $1 AND every IS NOT NULL) "
				"WHERE source = $1",
				ARGUMENTS(OID_ARGUMENT(source), TEXT_ARGUMENT(error)));
	add_history(source, &(RefreshCounts){0}, error);
}
