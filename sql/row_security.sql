-- A condition that could leak a row is not tested before row security has hidden the row.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\set isd :folder/isd

CREATE TABLE weather (station text, report_type text, year integer) PARTITION BY RANGE (year);
CREATE FOREIGN TABLE all_years PARTITION OF weather DEFAULT
	SERVER ncdc OPTIONS (format 'isd', path :'isd');
CREATE TABLE allowed AS SELECT '100010-99999' AS station;
ALTER TABLE weather ENABLE ROW LEVEL SECURITY;
CREATE POLICY listed ON weather USING (station IN (SELECT station FROM allowed));
CREATE ROLE regress_ncdc_reader;
GRANT USAGE ON SCHEMA files, tools TO regress_ncdc_reader;
GRANT SELECT ON weather, allowed TO regress_ncdc_reader;

CREATE VIEW attempts WITH (security_invoker) AS
SELECT condition, failure('SELECT count(*) FROM weather WHERE ' || condition),
	   (SELECT substring(line FROM 'Pushed Filter: (.*)')
		FROM plan('SELECT * FROM weather WHERE ' || condition) AS line WHERE line ~ 'Pushed Filter') AS pushed
FROM unnest(ARRAY[
	'station LIKE ''200020_\''',
	'CASE WHEN station = ''200020-00042'' THEN report_type::integer END = 0',
	'year = 2002'
]) AS condition;
GRANT SELECT ON attempts TO regress_ncdc_reader;

-- PostgreSQL tests this policy, so only what cannot leak is pushed.
SET ROLE regress_ncdc_reader;
SELECT * FROM attempts;
SELECT count(*) FROM weather WHERE year = 2002;
RESET ROLE;

-- The engine tests this one, first.  The index knows the hidden rows too.
SELECT FROM ncdc.summarize('all_years', every => NULL), ncdc.refresh('all_years');
ALTER POLICY listed ON weather USING (lower(station) || '.' = '100010-99999.');
SET ROLE regress_ncdc_reader;
SELECT condition, failure, pushed IS NOT NULL AS is_pushed FROM attempts;
SELECT count(*) FROM weather WHERE year = 2002;
RESET ROLE;

DROP OWNED BY regress_ncdc_reader;
DROP ROLE regress_ncdc_reader;
