-- The hourly, daily and monthly views, and the yearly summary that follows the same rules.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\set ECHO none
\i :top/test/data/view_rules.sql
\set ECHO all

-- Denver's 31 December lies in both year files, and the second starts with its summary.
CALL write_file('w/2010', concat(
	isd_line('100010-99999', '2010-12-31 18:15', 2.0, tail => 'ADDAA101000591'),
	isd_line('100010-99999', '2010-12-31 18:55', 2.5, tail => 'ADDAA101001591MW1611'),
	isd_line('100010-99999', '2010-12-31 20:00', 5.0, tail => 'ADDAA101000291')));
CALL write_file('w/2011', concat(
	isd_line('100010-99999', '2011-01-01 03:55', -4.0),
	isd_line('100010-99999', '2011-01-01 06:59', NULL, report_type => 'SOD',
			 tail => 'ADDAA124004491KA1240M+00611KA2240N-00721'),
	isd_line('100010-99999', '2011-01-01 19:55', 10.0),
	isd_line('100010-99999', '2011-01-02 07:00', 1.0, tail => 'ADDAA106003091KA1060M+01301'),
	isd_line('100010-99999', '2011-11-06 07:30', 20.0),
	isd_line('100010-99999', '2011-11-06 08:30', 21.0)));
SELECT ncdc.attach('w', in_folder('w'), options => '{"timezone": "America/Denver"}');
SELECT ncdc.create_views('w');

SELECT hour, local_time, reports, temp_c, precip_mm, precip_hours, rain FROM w_hourly ORDER BY hour;
SELECT date, hours, temp_c, high_c, low_c, precip_mm, precip_hours, heating_degree_days,
	   cooling_degree_days
FROM w_daily ORDER BY date;
SELECT date, days, temp_c, avg_high_c, low_c, precip_mm FROM w_monthly ORDER BY date;

CALL rules.load('w', 'America/Denver');
SELECT view, rules.differences(view, condition)
FROM unnest('{w_hourly, w_daily, w_monthly}'::regclass[]) AS view,
	 unnest('{true, year = 2010, date >= ''2011-01-01''}'::text[]) AS condition;

-- Filters and aggregates run in the engine, and the source's index skips files.
SELECT ncdc.summarize('w', every => NULL);
SELECT files_read FROM ncdc.refresh('w');
SELECT plan('SELECT month, max(high_c) FROM w_daily WHERE date > ''2011-06-01'' GROUP BY 1', true);
SELECT year, days, round(avg_temp_c, 2) AS avg_temp_c, max_high_c, max_high_date, min_low_c,
	   min_low_date, min_low_station
FROM w_yearly ORDER BY year;

-- The summary of 31 December alone makes no year.
ALTER FOREIGN TABLE w OPTIONS (SET path :'folder'
'/w/2011');
SELECT files_removed FROM ncdc.refresh('w');
SELECT array_agg(year) AS years FROM w_yearly;

-- Days of GHCN-Daily have their elements side by side, and a midpoint where TAVG is missing.
CALL write_file('g.csv', E'ZZC00000417,20190201,TMAX,251,,,7,\nZZC00000417,20190202,TAVG,120,,,7,\n'
						  'ZZC00000417,20190201,TMIN,-10,,,7,\nZZC00000417,20190201,SNOW,99,,,7,\n');
SELECT ncdc.create_views(ncdc.attach('g', in_folder('g.csv')));
SELECT date, temp_c, high_c, low_c, snowfall_cm, heating_degree_days FROM g_daily ORDER BY date;

-- A second call replaces the views in place, and only its own.
CREATE VIEW mine AS SELECT count(*) FROM g_daily;
ALTER VIEW g_daily RENAME temp_c TO mean;
ALTER FOREIGN TABLE g RENAME TO renamed;
SELECT count(mean) FROM g_daily;
ALTER FOREIGN TABLE renamed RENAME TO g;
SELECT ncdc.create_views('g');
SELECT (TABLE mine), max(mean) FROM g_daily;
DROP VIEW g_monthly;
CREATE VIEW g_monthly AS SELECT 1 AS one;
SELECT failure('SELECT ncdc.create_views(''g'')');
SELECT failure('SELECT ncdc.create_views(''bike'')');
SELECT failure('SELECT ncdc.summarize(''g_daily_rows'')');

-- A view reads with its owner's rights, and shows another's table no wider than it is.
CREATE ROLE regress_ncdc_viewer;
GRANT ALL ON SCHEMA files, tools TO regress_ncdc_viewer;
GRANT SELECT ON isd, w_daily TO regress_ncdc_viewer;
SET ROLE regress_ncdc_viewer;
SELECT count(*) FROM w_daily;
SELECT failure('TABLE w_daily_rows');
SELECT failure('SELECT ncdc.create_views(''w'')');
SELECT count(*) FROM ncdc.create_views('isd');
SELECT * FROM isd_monthly ORDER BY station, date LIMIT 1;
ALTER FOREIGN TABLE isd_daily_rows ADD dew_point_c numeric;
SELECT failure('SELECT dew_point_c FROM isd_daily_rows');
RESET ROLE;
ALTER VIEW w_hourly OWNER TO regress_ncdc_viewer;
SELECT failure('TABLE w_hourly');
GRANT SELECT ON w TO regress_ncdc_viewer;
SELECT sum(reports) FROM w_hourly;

-- Grants on columns serve too, and security_invoker asks for the reader's.
REVOKE SELECT ON w FROM regress_ncdc_viewer;
GRANT SELECT (station, observed_at, date, local_date, precip_mm) ON w TO regress_ncdc_viewer;
SELECT sum(reports), failure('SELECT temp_c FROM w_hourly') FROM w_hourly;
ALTER VIEW w_hourly OWNER TO CURRENT_USER;
ALTER VIEW w_hourly SET (security_invoker);
GRANT SELECT ON w_hourly TO regress_ncdc_viewer;
SET ROLE regress_ncdc_viewer;
SELECT sum(reports), failure('SELECT max(temp_c) FROM w_hourly_rows') FROM w_hourly;
RESET ROLE;

-- Nothing stays behind.
SET client_min_messages = warning;
DROP VIEW mine, g_daily, g_monthly;
DROP FOREIGN TABLE g;
DROP FOREIGN TABLE w, isd CASCADE;
SELECT array_agg(relname ORDER BY relname) FROM pg_class WHERE relnamespace = 'files'::regnamespace;
DROP OWNED BY regress_ncdc_viewer;
DROP ROLE regress_ncdc_viewer;
DROP SCHEMA rules CASCADE;
