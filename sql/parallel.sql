-- Scans of rows share their files under a Gather, and aggregates start workers of their own.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;

SELECT plan('SELECT * FROM isd WHERE temp_c > 0');
SELECT plan('SELECT bit_or(month) FROM isd');
SELECT plan('SELECT max(temp_c) FROM isd');

CREATE VIEW comparisons AS
SELECT query, compare.* FROM unnest(ARRAY[
	'SELECT * FROM isd WHERE temp_c > 0',
	'SELECT bit_or(month) FROM isd',
	'SELECT station, avg(temp_c) FROM isd GROUP BY station',
	'SELECT * FROM isd ORDER BY temp_c LIMIT 3'
]) AS query, compare(query);

SELECT * FROM comparisons;
SET parallel_leader_participation = off;
SELECT * FROM comparisons;
SET max_parallel_workers = 0;
SELECT * FROM comparisons;
