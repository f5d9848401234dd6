-- A scan that starts again, with the same parameters or others, forgets the last pass.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_material = off;
CREATE TABLE tools.years AS SELECT unnest('{2003, 1900, 2001, NULL, 2003, 2002}'::integer[]) AS y;

SELECT y, (SELECT max(temp_c) FROM isd WHERE year = y) FROM years;

SELECT query, compare.* FROM unnest(ARRAY[
	'SELECT * FROM years LEFT JOIN isd ON year = y',
	'SELECT * FROM years, LATERAL (SELECT * FROM isd WHERE year = y OFFSET 0) s',
	'SELECT * FROM years, LATERAL (SELECT year FROM isd WHERE year >= y LIMIT 2) s',
	'SELECT * FROM years, LATERAL (SELECT temp_c FROM isd WHERE year = y ORDER BY 1 LIMIT 2) s',
	'SELECT * FROM years, LATERAL (SELECT month, avg(temp_c) FROM isd WHERE year = y GROUP BY 1) s',
	'SELECT * FROM years, LATERAL (SELECT year - y, count(*) FROM isd GROUP BY 1) s',
	'SELECT * FROM years, LATERAL (SELECT count(*) FILTER (WHERE year > y) FROM isd GROUP BY month) s',
	'SELECT * FROM years LEFT JOIN (SELECT year, count(*) FROM isd GROUP BY 1) s ON year < y',
	'SELECT * FROM years LEFT JOIN LATERAL (SELECT y AS z, temp_c FROM isd) s ON temp_c > z - 1975',
	'SELECT y FROM years WHERE NOT EXISTS (SELECT FROM isd WHERE year = y AND temp_c > 0)',
	'SELECT a.date, b.date FROM isd a JOIN isd b ON a.temp_c = b.temp_c AND a.station < b.station'
]) AS query, compare(query);

WITH RECURSIVE coldest (temp_c) AS (
	SELECT min(temp_c) FROM isd
	UNION ALL
	SELECT (SELECT min(temp_c) FROM isd WHERE temp_c > coldest.temp_c) FROM coldest
)
SELECT * FROM coldest LIMIT 4;

BEGIN;
DECLARE warm SCROLL CURSOR WITH HOLD FOR SELECT date, temp_c FROM isd WHERE temp_c > 24;
FETCH 2 FROM warm;
FETCH BACKWARD 1 FROM warm;
COMMIT;
FETCH ALL FROM warm;
CLOSE warm;

-- Row locks and updates of a table that is joined to the files.
SELECT y, temp_c FROM years JOIN isd ON year = y WHERE temp_c < -30 FOR UPDATE OF years;
UPDATE years SET y = month FROM isd WHERE year = y AND temp_c = 22.1 RETURNING y;

-- A statement counts a problem once, however often it meets it.
\set VERBOSITY terse
CALL write_file('isd/broken', isd_line('100010-99999', '2004-01-01', 1) || E'0000100010\n');
ALTER FOREIGN TABLE isd OPTIONS (ADD on_error 'ignore');
SELECT (SELECT count(*) FROM isd WHERE year > n) FROM generate_series(2001, 2003) AS n;
SELECT (SELECT count(*) FROM (SELECT FROM isd WHERE year > n OFFSET 0) AS s)
FROM generate_series(2001, 2003) AS n;
SELECT count(*) FROM isd UNION ALL SELECT min(year) FROM isd;

-- A misspelt header is known when the rows run out, before the cursor is closed.
\set trips :folder/bike
CREATE FOREIGN TABLE misspelt (bike text OPTIONS (field 'bkie')) SERVER ncdc
	OPTIONS (format 'bike', path :'trips');
BEGIN;
DECLARE bikes CURSOR FOR SELECT bike FROM misspelt;
FETCH ALL FROM bikes;
ROLLBACK;
