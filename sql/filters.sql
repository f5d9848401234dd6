-- Conditions run in the parser, and select what they select on an ordinary table.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql

\set query 'SELECT station, date, temp_c FROM isd WHERE temp_c BETWEEN 15 AND 25 AND year IN (2002, 2003)'
SELECT plan(:'query');
:query;

-- What cannot be pushed runs above a scan that filters the rest.
\set query 'SELECT date, temp_c FROM isd WHERE year = 2003 AND abs(temp_c) < 2 + 0 * random()'
SELECT plan(:'query');
:query;

SELECT condition, compare.* FROM unnest(ARRAY[
	'temp_c = 22.1', 'temp_c = 22.10', 'temp_c = 22.11', 'temp_c <> 22.1', '25 < temp_c', 'temp_c >= 14.95',
	'temp_c < -0.15', 'temp_c = 22.1::float8', 'temp_c = 22.1::float4', 'temp_c < ''NaN''',
	'temp_c > ''-Infinity''', 'temp_c < 1e100', 'year > 2001.5', 'year = 2002::int2', 'year < 9999999999',
	'temp_c IS NULL', 'temp_c IS NOT NULL', 'NOT (temp_c > 0 OR wind_dir_deg = 90)',
	'temp_c NOT BETWEEN -3 AND 25', 'year = 2001 OR temp_c > 30',
	'temp_c IN (0, 15, NULL)', 'temp_c NOT IN (0, 15)', 'temp_c NOT IN (0, 15, NULL)',
	'temp_c = ANY (''{}'')', 'temp_c <> ALL (''{}'')', 'temp_c > ALL (''{0, 20}'')',
	'NOT temp_c > ALL (''{0, NULL}'')', 'year = ANY (''{{2001}, {2003}}'')',
	'station = ''200020-00042''', 'station <> ''200020''', 'station LIKE ''1000%''',
	'station NOT LIKE ''%-0004_''', 'report_type IN (''SAO'', ''sao'')',
	'station COLLATE "C" > ''100010-99999''',
	'date = ''2002-04-06''', 'date < timestamp ''2002-04-06 00:00:01''', 'date < ''infinity''',
	'observed_at > ''2003-12-31 23:58:59.999999''', 'observed_at <= date ''2002-01-01''',
	'observed_at::date = ''2002-04-06''', 'extract(year FROM date) = 2002',
	'date_trunc(''month'', observed_at) = ''2003-04-01''',
	'observed_at < now() - interval ''1 day''', 'date >= to_date(''2003'', ''YYYY'')',
	'year = (SELECT max(year) FROM heap.isd)',
	-- These stay in PostgreSQL.
	'temp_c > wind_dir_deg / 10', 'year % 2 = 0', 'year < 2002 + random() * 0', 'station ~ ''42$'''
]) AS condition, compare('SELECT * FROM isd WHERE ' || condition);

SELECT condition, compare.* FROM unnest(ARRAY[
	'is_member', 'NOT is_member', 'is_member IS NOT TRUE', 'is_member IS UNKNOWN', 'is_member > false',
	'duration_s / 60 = 0', 'duration_s / 60 = 1', 'start_latitude = 40.1', 'start_latitude = 40.1::float4',
	'start_latitude < 0', 'start_latitude < ''NaN''', 'start_station_name LIKE ''Mill Lane%''',
	'start_station_name LIKE ''Zü%''', 'start_station_name LIKE ''Z_rich''',
	'start_station_name LIKE ''50\%%''', 'start_station_name NOT LIKE ''%''',
	'started_at < timestamptz ''2015-06-17 11:00+02''', 'started_at::date = ''2015-06-30'''
]) AS condition, compare('SELECT * FROM bike WHERE ' || condition);

SELECT condition, compare.* FROM unnest(ARRAY[
	'day = ''2017-09-31''', 'day LIKE ''2017-09-2%''', 'temp_c < 0', 'temp_c = -0.000001'
]) AS condition, compare('SELECT * FROM readings WHERE ' || condition);

-- Denver's clocks went forward at 09:00 UTC on 6 April 2003.
SET timezone = 'America/Denver';
SELECT condition, compare.* FROM unnest(ARRAY[
	'observed_at::date = ''2001-12-31''', 'extract(year FROM observed_at) = 2000',
	'observed_at::timestamp BETWEEN ''2003-04-06 01:31'' AND ''2003-04-06 03:00''',
	'date < timestamptz ''2002-01-01 06:00+00''',
	'observed_at AT TIME ZONE ''Asia/Kolkata'' >= ''2004-01-01'''
]) AS condition, compare('SELECT * FROM isd WHERE ' || condition);
SET timezone = 'UTC';

-- An operator that only looks like a built-in one.
CREATE FUNCTION is_near(integer, integer) RETURNS boolean LANGUAGE plpgsql IMMUTABLE
AS 'BEGIN RETURN abs($1 - $2) <= 1; END';
CREATE OPERATOR files.= (FUNCTION = is_near, LEFTARG = integer, RIGHTARG = integer);
SELECT * FROM compare('SELECT * FROM isd WHERE year OPERATOR(files.=) 2001');

-- A generic plan is pushed too, and follows the setting.
SET plan_cache_mode = force_generic_plan;
PREPARE warm (numeric, integer[]) AS SELECT temp_c FROM isd WHERE temp_c > $1 AND year = ANY ($2);
SELECT plan($$EXECUTE warm(20, '{2002}')$$);
EXECUTE warm(20, '{2002}');
EXECUTE warm(-1, '{2001}');
EXECUTE warm(NULL, '{2001}');
SET ncdc_fdw.pushdown = off;
SELECT plan($$EXECUTE warm(20, '{2002}')$$);
EXECUTE warm(20, '{2002}');
RESET ncdc_fdw.pushdown;

-- A branch that an earlier one makes needless is not evaluated.
PREPARE optional (text) AS SELECT count(*) FROM isd WHERE $1 = 'all' OR year = $1::integer;
EXECUTE optional('2002');
EXECUTE optional('all');
