\echo Use "CREATE EXTENSION ncdc_fdw" to load this file. \quit

-- Whoever owns the schema could replace what the background worker runs.
DO $$
BEGIN
	IF NOT (SELECT r.rolsuper
			FROM pg_catalog.pg_namespace n
			JOIN pg_catalog.pg_roles r ON r.oid OPERATOR(pg_catalog.=) n.nspowner
			WHERE n.nspname OPERATOR(pg_catalog.=) 'ncdc')
	   OR EXISTS (SELECT FROM pg_catalog.pg_namespace n, pg_catalog.aclexplode(n.nspacl) a
				  WHERE n.nspname OPERATOR(pg_catalog.=) 'ncdc'
					AND a.privilege_type OPERATOR(pg_catalog.=) 'CREATE'
					AND a.grantee OPERATOR(pg_catalog.<>) n.nspowner)
	THEN
		RAISE EXCEPTION 'schema "ncdc" exists, and a role that is no superuser can change it'
			USING ERRCODE = 'insufficient_privilege', HINT = 'Drop or rename that schema.';
	END IF;
END
$$;

SET LOCAL search_path = pg_catalog, pg_temp;
GRANT USAGE ON SCHEMA ncdc TO PUBLIC;


-- Tables.  Each function checks its caller's privileges itself.

CREATE FUNCTION ncdc.handler() RETURNS fdw_handler
	LANGUAGE C STRICT AS 'MODULE_PATHNAME', 'ncdc_handler';
CREATE FUNCTION ncdc.validator(text[], oid) RETURNS void
	LANGUAGE C STRICT AS 'MODULE_PATHNAME', 'ncdc_validator';
CREATE FOREIGN DATA WRAPPER ncdc_fdw HANDLER ncdc.handler VALIDATOR ncdc.validator;

CREATE FUNCTION ncdc.attach(name text, path text, format text DEFAULT NULL,
							options jsonb DEFAULT '{}', server name DEFAULT 'ncdc')
	RETURNS regclass LANGUAGE C AS 'MODULE_PATHNAME', 'ncdc_attach';
COMMENT ON FUNCTION ncdc.attach IS 'Creates a foreign table over a file, folder or glob';

CREATE FUNCTION ncdc.inspect(path text)
	RETURNS TABLE (file text, bytes bigint, format text, layout text, status text, reason text)
	LANGUAGE C STRICT AS 'MODULE_PATHNAME', 'ncdc_inspect';
COMMENT ON FUNCTION ncdc.inspect IS 'Shows what each file under a path is';

CREATE FUNCTION ncdc.check(source regclass)
	RETURNS TABLE (file text, line bigint, field text, problem text)
	LANGUAGE C STRICT AS 'MODULE_PATHNAME', 'ncdc_check';
COMMENT ON FUNCTION ncdc.check IS 'Lists every problem in a table''s files';

CREATE FUNCTION ncdc.format_columns()
	RETURNS TABLE (format text, place integer, name text, type regtype, decimals integer,
				   description text, source text)
	LANGUAGE C IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'ncdc_format_columns';
COMMENT ON FUNCTION ncdc.format_columns IS 'Lists the columns of every format';

CREATE FUNCTION ncdc.activities()
	RETURNS TABLE (pid integer, source regclass, activity text, started_at timestamptz,
				   files_done bigint, files_total bigint, bytes_done bigint, bytes_total bigint)
	LANGUAGE C AS 'MODULE_PATHNAME', 'ncdc_activities';
CREATE VIEW ncdc.progress AS SELECT * FROM ncdc.activities();
COMMENT ON VIEW ncdc.progress IS 'Running scans and refreshes';


-- Views that are safe to join.

CREATE FUNCTION ncdc.create_views(source regclass) RETURNS SETOF regclass
	LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
	mark CONSTANT text := 'Made by ncdc.create_views: ';
	-- The views look the zone up when they are read, so they follow the table's option.
	zone CONSTANT text := format(
		'(SELECT option_value FROM pg_foreign_table, pg_options_to_table(ftoptions)
		  WHERE ftrelid = %L::regclass AND option_name = ''timezone'')', source);
	hour CONSTANT text := 'date_trunc(''hour'', observed_at, ''UTC'')';
	data_format text;
	has_zone boolean;
	columns name[] := ARRAY(SELECT attname FROM pg_attribute
							WHERE attrelid = source AND attnum > 0 AND NOT attisdropped);
	needed name[] := '{station,date,year,month,temp_c,precip_mm}';
	day text := 'local_date';
	suffixes text[] := '{daily}';
	queries text[];
	view_name text;
BEGIN
	SELECT lower(min(option_value) FILTER (WHERE option_name = 'format')),
		   bool_or(option_name = 'timezone')
	INTO data_format, has_zone
	FROM pg_foreign_table, pg_options_to_table(ftoptions) WHERE ftrelid = source;
	IF data_format IS NULL OR data_format NOT IN ('isd', 'isd_lite', 'ghcn_hourly', 'ghcn_daily') THEN
		RAISE EXCEPTION '% is not a table of format isd, isd_lite, ghcn_hourly or ghcn_daily', source
			USING ERRCODE = 'wrong_object_type';
	END IF;

	needed := needed || CASE WHEN data_format = 'ghcn_daily' THEN '{high_c,low_c}'::name[]
							 ELSE '{observed_at,local_date}' END;
	IF NOT needed <@ columns THEN
		RAISE EXCEPTION 'the views need the columns % in %', array_to_string(needed, ', '), source
			USING ERRCODE = 'undefined_column', HINT = 'ncdc.attach makes a table with all columns.';
	END IF;

	IF data_format = 'ghcn_daily' THEN
		queries := ARRAY[format(
			'SELECT station, date, date AS local_date, year, month, max(temp_c) AS temp_c,
					max(high_c) AS high_c, min(low_c) AS low_c, max(precip_mm) AS precip_mm
			 FROM %s GROUP BY station, date, year, month', source)];
	ELSE
		IF data_format = 'isd_lite' AND NOT has_zone THEN
			day := 'date';
			RAISE NOTICE 'the daily view of % has days in UTC', source
				USING DETAIL = 'ISD-Lite has no longitude.',
					  HINT = 'Set the option timezone, and call ncdc.create_views again.';
		END IF;
		suffixes := '{hourly,daily}';

		-- Some stations repeat the hour's running total of rain, so an hour's is the largest.
		queries := ARRAY[format(
			'SELECT station, %2$s AS observed_at, %2$s AS hour, date, year, month,
					nullif(date_trunc(''hour'', (%2$s + interval ''30 min'') AT TIME ZONE %3$s),
						   date_trunc(''hour'', (%2$s - interval ''30 min'') AT TIME ZONE %3$s))
						AS local_time,
					max(local_date) AS local_date, %4$s, count(*) AS reports
			 FROM %1$s GROUP BY station, %2$s, date, year, month',
			source, hour, zone,
			(SELECT string_agg(format(expression || ' AS %1$I', name), ', ' ORDER BY place)
			 FROM (VALUES (1, 'temp_c', 'round(avg(%1$I)::numeric, 1)'),
						  (2, 'dew_point_c', 'round(avg(%1$I)::numeric, 1)'),
						  (3, 'precip_mm', 'max(%1$I)'),
						  (4, 'sea_level_pressure_hpa', 'round(avg(%1$I)::numeric, 1)'),
						  (5, 'wind_speed_ms', 'round(avg(%1$I)::numeric, 1)'),
						  (6, 'wind_gust_ms', 'max(%1$I)'),
						  (7, 'visibility_m', 'min(%1$I)'),
						  (8, 'cloud_cover_oktas', 'max(%1$I)')) AS measures (place, name, expression)
			 WHERE name = ANY (columns))),
		format(
			'SELECT station, day AS date, day AS local_date,
					extract(year FROM day)::integer AS year, extract(month FROM day)::integer AS month,
					round(avg(mean)::numeric, 1) AS temp_c, %4$s, count(mean) AS hours
			 FROM (SELECT station, %2$I AS day, avg(temp_c) AS mean, max(temp_c) AS highest,
						  min(temp_c) AS lowest, max(precip_mm) AS rain %5$s
				   FROM %1$s GROUP BY station, %2$I, %3$s) AS by_hour
			 GROUP BY station, day',
			source, day, hour,
			CASE WHEN '{high_c,low_c,daily_precip_mm}' <@ columns
				 THEN 'coalesce(max(high), max(highest)) AS high_c,
					   coalesce(min(low), min(lowest)) AS low_c,
					   coalesce(max(daily_rain), sum(rain)) AS precip_mm'
				 ELSE 'max(highest) AS high_c, min(lowest) AS low_c, sum(rain) AS precip_mm' END,
			CASE WHEN '{high_c,low_c,daily_precip_mm}' <@ columns
				 THEN ', max(high_c) AS high, min(low_c) AS low, max(daily_precip_mm) AS daily_rain' END)];
	END IF;

	FOR i IN 1 .. cardinality(suffixes) LOOP
		SELECT format('%s.%I', relnamespace::regnamespace,
					  -- A name has at most 63 bytes, and the suffix must survive.
					  substr((suffixes[i] || '_' || relname)::name, length(suffixes[i]) + 2)
						  || '_' || suffixes[i])
		INTO view_name FROM pg_class WHERE oid = source;
		EXECUTE format('CREATE %s VIEW %s AS %s',
					   CASE WHEN starts_with(obj_description(to_regclass(view_name), 'pg_class'), mark)
							THEN 'OR REPLACE' END,
					   view_name, queries[i]);
		EXECUTE format('COMMENT ON VIEW %s IS %L', view_name,
					   mark || CASE suffixes[i] WHEN 'hourly' THEN 'a row for each station and hour'
												ELSE 'a row for each station and local day' END);
		RETURN NEXT view_name::regclass;
	END LOOP;
END
$function$;
COMMENT ON FUNCTION ncdc.create_views IS 'Creates views with one row for each station and hour or day';


-- Summaries.  src/summary/ knows the order of these tables' columns.

CREATE TABLE ncdc.schedules (
	source regclass PRIMARY KEY,
	summary regclass NOT NULL,
	every interval,
	bucket_s integer NOT NULL,
	overflow_s integer NOT NULL,
	group_by text[] NOT NULL
);
SELECT pg_extension_config_dump('ncdc.schedules',
	'WHERE source::pg_catalog.oid IN (SELECT oid FROM pg_catalog.pg_class)
	   AND summary::pg_catalog.oid IN (SELECT oid FROM pg_catalog.pg_class)');

-- A summary without a row here is pending.
CREATE TABLE ncdc.states (
	source oid PRIMARY KEY,
	-- For the planner: the part of the files that one station, year or date leaves to read.
	signature bigint,
	station_share float8,
	year_share float8,
	date_share float8,
	state text NOT NULL,
	failures integer NOT NULL DEFAULT 0,
	started_at timestamptz,
	refreshed_at timestamptz,
	next_refresh_at timestamptz,
	last_error text,
	rows_rejected bigint,
	values_rejected bigint,
	files_rejected bigint
);

CREATE TABLE ncdc.history (
	source oid NOT NULL,
	started_at timestamptz NOT NULL,
	finished_at timestamptz NOT NULL,
	files_read bigint,
	files_unchanged bigint,
	files_removed bigint,
	rows_read bigint,
	error text
);
CREATE INDEX ON ncdc.history (source, finished_at);
ALTER TABLE ncdc.history REPLICA IDENTITY FULL;

CREATE TABLE ncdc.file_index (
	source oid,
	path bytea,
	piece integer,
	body bytea NOT NULL,
	PRIMARY KEY (source, path, piece)
);
ALTER TABLE ncdc.file_index ALTER body SET STORAGE EXTERNAL;

CREATE FUNCTION ncdc.refuse_writes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	RAISE EXCEPTION 'only a refresh can change the index, since queries take it as proof'
		USING ERRCODE = 'insufficient_privilege', HINT = 'ncdc.unsummarize removes a table''s entries.';
END
$$;
CREATE TRIGGER refuse_writes BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON ncdc.file_index
	EXECUTE FUNCTION ncdc.refuse_writes();
ALTER TABLE ncdc.file_index ENABLE ALWAYS TRIGGER refuse_writes;

-- This also runs when a dump is restored.
CREATE FUNCTION ncdc.schedule_added() RETURNS trigger
	LANGUAGE C AS 'MODULE_PATHNAME', 'ncdc_schedule_added';
CREATE TRIGGER schedule_added AFTER INSERT OR UPDATE OF source, summary ON ncdc.schedules
	FOR EACH ROW EXECUTE FUNCTION ncdc.schedule_added();
ALTER TABLE ncdc.schedules ENABLE ALWAYS TRIGGER schedule_added;

CREATE FUNCTION ncdc.follow_ddl() RETURNS event_trigger
	LANGUAGE C AS 'MODULE_PATHNAME', 'ncdc_follow_ddl';
CREATE EVENT TRIGGER ncdc_follow_drop ON sql_drop EXECUTE FUNCTION ncdc.follow_ddl();
CREATE EVENT TRIGGER ncdc_follow_alter ON ddl_command_end
	WHEN TAG IN ('ALTER TABLE', 'ALTER FOREIGN TABLE') EXECUTE FUNCTION ncdc.follow_ddl();
ALTER EVENT TRIGGER ncdc_follow_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER ncdc_follow_alter ENABLE ALWAYS;

CREATE FUNCTION ncdc.summarize(source regclass, every interval DEFAULT '1 hour',
							   bucket_s integer DEFAULT 60, overflow_s integer DEFAULT 120000,
							   group_by text[] DEFAULT '{}')
	RETURNS regclass LANGUAGE C AS 'MODULE_PATHNAME', 'ncdc_summarize';
COMMENT ON FUNCTION ncdc.summarize IS 'Creates a summary that the background worker keeps current';

CREATE FUNCTION ncdc.refresh(source regclass, OUT files_read bigint, OUT files_unchanged bigint,
							 OUT files_removed bigint, OUT rows_read bigint)
	LANGUAGE C STRICT AS 'MODULE_PATHNAME', 'ncdc_refresh';
COMMENT ON FUNCTION ncdc.refresh IS 'Refreshes a summary now, and waits';

CREATE FUNCTION ncdc.unsummarize(source regclass) RETURNS void
	LANGUAGE C STRICT AS 'MODULE_PATHNAME', 'ncdc_unsummarize';
COMMENT ON FUNCTION ncdc.unsummarize IS 'Drops a summary, its schedule and its index';

CREATE FUNCTION ncdc.scheduler_problem() RETURNS text
	LANGUAGE C AS 'MODULE_PATHNAME', 'ncdc_scheduler_problem';

CREATE VIEW ncdc.summaries WITH (security_barrier) AS
SELECT s.source, s.summary, s.every,
	   -- A refresh that is marked as running, but is not, waits for the scheduler to notice.
	   CASE WHEN a.is_running THEN 'running'
			WHEN t.state = 'running' AND p.problem IS NOT NULL THEN 'pending'
			ELSE coalesce(t.state, 'pending') END AS state,
	   t.refreshed_at, t.next_refresh_at,
	   coalesce(CASE WHEN s.every IS NOT NULL AND NOT a.is_running
					  AND coalesce(t.next_refresh_at <= clock_timestamp(), true) THEN p.problem END,
				t.last_error) AS last_error,
	   t.rows_rejected, t.values_rejected, t.files_rejected, s.bucket_s, s.overflow_s, s.group_by
FROM ncdc.schedules s LEFT JOIN ncdc.states t ON t.source = s.source,
	 LATERAL (SELECT s.source IN (SELECT source FROM ncdc.activities() WHERE activity = 'refresh'))
		 AS a (is_running),
	 ncdc.scheduler_problem() AS p (problem)
WHERE has_table_privilege(s.source, 'SELECT');
COMMENT ON VIEW ncdc.summaries IS 'Each summary, and how its refreshes are going';

CREATE VIEW ncdc.refreshes WITH (security_barrier) AS
SELECT source::regclass, started_at, finished_at,
	   CASE WHEN error IS NULL THEN 'ok' ELSE 'failed' END AS state,
	   files_read, files_unchanged, files_removed, rows_read, error
FROM ncdc.history
WHERE has_table_privilege(source, 'SELECT');
COMMENT ON VIEW ncdc.refreshes IS 'The latest 50 refreshes of each summary';

-- Default privileges may have granted something.
DO $$
DECLARE
	grantee text;
BEGIN
	FOR grantee IN SELECT DISTINCT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
				   FROM pg_class c, aclexplode(c.relacl) a
				   WHERE c.relnamespace = 'ncdc'::regnamespace AND a.grantee <> c.relowner
	LOOP
		EXECUTE 'REVOKE ALL ON ALL TABLES IN SCHEMA ncdc FROM ' || grantee;
	END LOOP;
END
$$;
REVOKE ALL ON FUNCTION ncdc.refuse_writes, ncdc.schedule_added, ncdc.follow_ddl FROM PUBLIC;

-- pg_dump reads the schedules as whoever runs it, and they hold nothing from any file.
GRANT SELECT ON ncdc.progress, ncdc.summaries, ncdc.refreshes, ncdc.schedules TO PUBLIC;
