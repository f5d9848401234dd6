\set ECHO none
-- Every regression test starts with this file, so each can run alone.
--
-- Schema heap has ordinary tables of invented rows.  The server writes them to files, and
-- schema files has foreign tables of the same names and columns over those.
SET client_min_messages = warning;
SET timezone = 'UTC';
SET datestyle = 'ISO, YMD';
SET intervalstyle = 'postgres';
SET max_parallel_workers_per_gather = 0;

DROP SCHEMA IF EXISTS files, heap, tools CASCADE;
DROP SERVER IF EXISTS ncdc;
CREATE SCHEMA files;
CREATE SCHEMA heap;
CREATE SCHEMA tools;
CREATE SERVER ncdc FOREIGN DATA WRAPPER ncdc_fdw;
SET search_path = tools;

-- The server's user may be unable to read the checkout.  It can write among its own temporary
-- files, which backups leave out and a restart removes.
\set place base/pgsql_tmp/pgsql_tmp_ncdc_fdw
\set program 'rm -rf ' :place
COPY (SELECT WHERE false) TO PROGRAM :'program';
SELECT set_config('regress.folder', current_setting('data_directory') || '/' || :'place', false)
	AS folder \gset

CREATE FUNCTION in_folder(name text) RETURNS text
RETURN current_setting('regress.folder') || '/' || name;

CREATE FUNCTION without_folder(message text) RETURNS text RETURN replace(message, in_folder(''), '');

CREATE PROCEDURE write_bytes(name text, content bytea) LANGUAGE plpgsql AS $$
DECLARE
	object oid := lo_from_bytea(0, content);
BEGIN
	EXECUTE format('COPY (SELECT WHERE false) TO PROGRAM %L',
				   'mkdir -p ' || substring(in_folder(name) FROM '.*/(base/pgsql_tmp/.*)/'));
	PERFORM lo_export(object, in_folder(name));
	PERFORM lo_unlink(object);
END
$$;

CREATE PROCEDURE write_file(name text, content text) LANGUAGE sql
AS $$ CALL write_bytes(name, convert_to(content, 'UTF8')) $$;

CREATE FUNCTION isd_line(station text, observed_at timestamptz, temp_c numeric,
						 wind_dir_deg numeric DEFAULT NULL, report_type text DEFAULT 'FM-15',
						 quality text DEFAULT '1', tail text DEFAULT '') RETURNS text
RETURN concat(to_char(length(tail), 'FM0000'), replace(station, '-', ''),
			  to_char(observed_at AT TIME ZONE 'UTC', 'YYYYMMDDHH24MI'), '4+47250+008500',
			  rpad(report_type, 5), '+043299999V020', to_char(coalesce(wind_dir_deg, 999), 'FM000'),
			  '1N004610150019N016000199', to_char(coalesce(temp_c * 10, 9999), 'S0000'), quality,
			  '-00151102041', tail, E'\n');

-- The plan, without whatever differs between runs or between versions of PostgreSQL.
CREATE FUNCTION plan(query text, run boolean DEFAULT false) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
	line text;
BEGIN
	FOR line IN EXECUTE format('EXPLAIN (ANALYZE %s, BUFFERS off, COSTS off, SUMMARY off) %s',
							   run::text, query)
	LOOP
		CONTINUE WHEN line ~ '^\s*(Batches|Buckets|Sort Method|Worker \d+):';
		RETURN NEXT without_folder(regexp_replace(line, ' \(actual .*', ''));
	END LOOP;
END
$$;

CREATE FUNCTION rows_in(schema text, query text) RETURNS text[]
LANGUAGE plpgsql SET search_path = tools AS $$
DECLARE
	result text[];
BEGIN
	PERFORM set_config('search_path', schema || ', tools', true);
	EXECUTE format('WITH q AS MATERIALIZED (%s) SELECT ARRAY(SELECT q::text FROM q ORDER BY 1)', query)
	INTO result;
	RETURN result;
END
$$;

-- What is pushed, and whether the files give the same rows, as text, as the ordinary tables.
CREATE FUNCTION compare(query text, OUT pushed text, OUT rows integer, OUT same boolean)
LANGUAGE sql AS $$
	SELECT (SELECT string_agg(DISTINCT lower(substring(line FROM 'Pushed (\w+)')), ', ')
			FROM plan(query) AS line),
		   cardinality(rows_in('heap', query)),
		   rows_in('files', query) = rows_in('heap', query)
$$;

-- The error of a statement that must fail.
CREATE FUNCTION failure(statement text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	detail text;
	hint text;
BEGIN
	EXECUTE statement;
	RETURN NEXT 'no error';
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
	RETURN QUERY SELECT without_folder(part)
				 FROM unnest(ARRAY[SQLSTATE || ': ' || SQLERRM, detail, hint]) AS part
				 WHERE part <> '';
END
$$;

-- 2001 is below zero throughout, and one station has no temperature in 2002.
CREATE TABLE heap.isd AS
SELECT station, observed_at, observed_at::date AS date, year,
	   extract(month FROM observed_at)::integer AS month, temp_c,
	   nullif(place % 4 * 90, 0)::numeric AS wind_dir_deg,
	   CASE place % 3 WHEN 0 THEN 'SAO' ELSE 'FM-15' END AS report_type
FROM (VALUES ('100010-99999', 2001, '{-12.5, -0.1, -3.0, NULL, -20.0}'::numeric[]),
			 ('100010-99999', 2002, '{-4.5, 15.0, 25.0, 22.1, 0.0}'),
			 ('100010-99999', 2003, '{1.0, 14.9, 25.1, 31.7, -1.1}'),
			 ('200020-00042', 2001, '{-8.0, -7.5, -0.2, -3.0, -33.3}'),
			 ('200020-00042', 2002, '{NULL, NULL, NULL, NULL, NULL}'),
			 ('200020-00042', 2003, '{10.0, 20.0, 31.7, NULL, 5.5}')) AS file (station, year, temps),
	 unnest(temps, '{01-01 00:00, 04-06 08:30, 04-06 09:00, 07-15 12:00, 12-31 23:59}'::text[])
		 WITH ORDINALITY AS report (temp_c, clock, place),
	 CAST(year || '-' || clock AS timestamptz) AS observed_at;

CREATE TABLE heap.bike (duration_s integer, started_at timestamp, start_station_name text,
						start_latitude float8, is_member boolean);
INSERT INTO heap.bike VALUES
	(-30, '2015-06-17 08:00:00', 'Mill Lane', 40.75, true),
	(59, '2015-06-17 08:59:59', 'Mill Lane and Harbour Gate', 40.1, true),
	(60, '2015-06-17 09:00:00', 'mill pond', -1.5, false),
	(119, '2015-06-30 23:59:59', 'Zürich', NULL, NULL),
	(120, '2015-07-01 00:00:00', NULL, 40.1, false),
	(120000, '2016-01-01 00:00:00', '50% Road', 40.75, true);

CREATE TABLE heap.readings (day text, temp_c numeric);
INSERT INTO heap.readings VALUES
	('2017-09-28', 10), ('2017-09-28', 30), ('2017-09-29', 30.02), ('2017-09-29', -0.000001),
	('2017-09-31', 20.1), ('2017-09-31', -20.1), ('2017-09-31', 7);

DO $$
DECLARE
	file record;
BEGIN
	FOR file IN
		SELECT format('isd/%s/%s', year, station) AS name,
			   string_agg(isd_line(station, observed_at, temp_c, wind_dir_deg, report_type), ''
						  ORDER BY observed_at) AS content
		FROM heap.isd GROUP BY year, station
		UNION ALL
		SELECT 'bike/trips.csv',
			   E'tripduration,starttime,start station name,start station latitude,usertype,bikeid\n' ||
			   string_agg(format(E'%s,%s,%s,%s,%s,7\n', duration_s, started_at, start_station_name,
								 start_latitude,
								 CASE is_member WHEN true THEN 'Subscriber' WHEN false THEN 'Customer' END),
						  '')
		FROM heap.bike
		UNION ALL
		SELECT 'readings/days.txt', string_agg(format(E'%s %s\n', replace(day, '-', ''), temp_c), '')
		FROM heap.readings
	LOOP
		CALL write_file(file.name, file.content);
	END LOOP;
END
$$;

SELECT format('CREATE FOREIGN TABLE files.%I (%s) SERVER ncdc OPTIONS (format %1$L, path %3$L)',
			  table_name, string_agg(column_name || ' ' || data_type, ', ' ORDER BY ordinal_position),
			  in_folder(table_name))
FROM information_schema.columns WHERE table_schema = 'heap'
GROUP BY table_name ORDER BY table_name \gexec

SET search_path = files, tools;
RESET client_min_messages;
\set ECHO all
