-- Aggregates run in the engine.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
SET enable_hashagg = off;

\set query 'SELECT year, max(temp_c), min(temp_c) FROM isd GROUP BY year ORDER BY year'
SELECT plan(:'query');
:query;

\set query 'SELECT station, count(*) FILTER (WHERE temp_c < 0), round(avg(temp_c), 2) FROM isd WHERE year > 2001 GROUP BY station HAVING sum(temp_c) > 100 ORDER BY station'
SELECT plan(:'query');
:query;

\set query 'SELECT duration_s / 60 AS minute, count(*) FROM bike GROUP BY 1 ORDER BY 1'
SELECT plan(:'query');
:query;

\set query 'SELECT DISTINCT station FROM isd ORDER BY station'
SELECT plan(:'query');
:query;
RESET enable_hashagg;

-- No rows, and no values.
SELECT count(*), count(temp_c), min(temp_c), sum(temp_c), avg(temp_c), avg(year) FROM isd WHERE year = 1900;
SELECT count(*), count(temp_c), min(temp_c), sum(temp_c), avg(temp_c) FROM isd WHERE temp_c IS NULL;
SELECT year, count(*) FROM isd WHERE year = 1900 GROUP BY year;

SELECT query, compare.* FROM unnest(ARRAY[
	'SELECT max(temp_c) FROM isd GROUP BY year, station',
	'SELECT month, year, year, count(1) FROM isd GROUP BY year, month, year',
	'SELECT wind_dir_deg, count(station) FROM isd GROUP BY 1',
	'SELECT year + month, max(temp_c) - min(temp_c) FROM isd GROUP BY 1',
	'SELECT year + month, count(*) FROM isd GROUP BY year, month',
	'SELECT year, max(date) FROM isd WHERE year = 2002 GROUP BY year',
	'SELECT date_trunc(''year'', observed_at), avg(temp_c) FROM isd GROUP BY 1',
	'SELECT date_trunc(''day'', observed_at, ''Asia/Kolkata''), count(*) FROM isd GROUP BY 1',
	'SELECT extract(month FROM date), min(observed_at) FROM isd GROUP BY 1',
	'SELECT extract(year FROM date), extract(dow FROM date) FROM isd GROUP BY 1, 2',
	'SELECT min(station COLLATE "C") FILTER (WHERE temp_c < -30) FROM isd',
	'SELECT year, rank() OVER (ORDER BY max(temp_c)) FROM isd GROUP BY year',
	'SELECT year, generate_series(1, count(temp_c)::int / 4) FROM isd GROUP BY year',
	'SELECT count(*) FROM isd HAVING min(temp_c) > 0',
	'SELECT count(*) FROM isd WHERE now() < ''2000-01-01''',
	'SELECT is_member, min(start_latitude), max(started_at) FROM bike GROUP BY 1',
	'SELECT start_station_name, bool_and(is_member), bool_or(is_member) FROM bike GROUP BY 1',
	'SELECT day, max(temp_c), sum(temp_c), avg(temp_c) FROM readings GROUP BY day',
	'SELECT day, avg(temp_c), sum(temp_c) FROM readings GROUP BY day',
	-- These stay in PostgreSQL.
	'SELECT count(DISTINCT year) FROM isd',
	'SELECT sum(temp_c * 2), max(temp_c) FROM isd',
	'SELECT stddev(temp_c), avg(temp_c) FROM isd',
	'SELECT sum(start_latitude) FROM bike',
	'SELECT count(*) FROM isd WHERE year % 2 = 0',
	'SELECT count(*) FILTER (WHERE year % 2 = 0) FROM isd',
	'SELECT count(*) FROM isd GROUP BY year + random()',
	'SELECT year, count(*) FROM isd GROUP BY ROLLUP (year)',
	'SELECT DISTINCT ON (year) year, temp_c FROM isd ORDER BY year, temp_c'
]) AS query, compare(query);
