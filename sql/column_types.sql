-- A hand-written table has any columns, in any order, of any type that they can be assigned to.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\set isd :folder/isd

CREATE DOMAIN celsius AS numeric CHECK (VALUE < 30);
CREATE FOREIGN TABLE t (
	dropped int OPTIONS (field 'month'),
	wider numeric(6, 3) OPTIONS (field 'temp_c'),
	rounded integer OPTIONS (field 'temp_c'),
	inexact real OPTIONS (field 'temp_c'),
	checked celsius OPTIONS (field 'temp_c'),
	narrow numeric(2, 1) OPTIONS (field 'temp_c'),
	year smallint,
	big bigint OPTIONS (field 'year'),
	spelt text OPTIONS (field 'year'),
	wind integer OPTIONS (field 'wind_dir_deg'),
	station varchar,
	padded char(14) OPTIONS (field 'station'),
	short varchar(6) OPTIONS (field 'station'),
	clock timestamp OPTIONS (field 'observed_at')
) SERVER ncdc OPTIONS (format 'isd', path :'isd');
ALTER FOREIGN TABLE t DROP COLUMN dropped;

SELECT wider, rounded, inexact, checked, year, big, spelt, wind, station, octet_length(padded), clock
FROM t WHERE year = 2002 AND station LIKE '1%';

-- Types that keep every value are pushed.
\set query 'SELECT station, sum(wider), min(wider), sum(year), avg(big), sum(wind) FROM t WHERE wider > 22.1 AND big < 2004 GROUP BY station ORDER BY station'
SELECT plan(:'query');
:query;

-- With the others, PostgreSQL sees the converted value: 14.9 and 15.0 both round to 15.
SELECT plan('SELECT count(*) FROM t WHERE rounded = 15 AND year > 2001');
SELECT count(*) FROM t WHERE rounded = 15 AND year > 2001;
SELECT plan('SELECT sum(rounded) FROM t');
SELECT sum(rounded), (SELECT sum(temp_c::integer) FROM heap.isd) FROM t;
SELECT plan('SELECT rounded, count(*) FROM t WHERE wider BETWEEN 14 AND 26 GROUP BY 1');
SELECT rounded, count(*) FROM t WHERE wider BETWEEN 14 AND 26 GROUP BY 1 ORDER BY 1;
SET timezone = 'Asia/Kolkata';
SELECT min(clock), max(clock) FROM t;
SET timezone = 'UTC';

-- A value that does not fit is an error, not a shortened value.
SELECT failure('SELECT checked FROM t');
SELECT failure('SELECT narrow FROM t');
SELECT failure('SELECT short FROM t');

-- Columns that the format cannot supply.
CREATE FOREIGN TABLE misspelt (tmp_c numeric) SERVER ncdc OPTIONS (format 'readings', path :'isd');
SELECT * FROM misspelt;
CREATE FOREIGN TABLE mistyped (year date) SERVER ncdc OPTIONS (format 'isd', path :'isd');
SELECT * FROM mistyped;

-- No columns, whole rows, system columns, and a file's own header.
CREATE FOREIGN TABLE bare () SERVER ncdc OPTIONS (format 'isd', path :'isd');
SELECT count(*) FROM bare;
SELECT tableoid::regclass, r FROM readings r WHERE temp_c > 25;
SELECT tableoid::regclass, count(*) FROM readings GROUP BY 1;
ALTER FOREIGN TABLE bike ADD COLUMN number integer OPTIONS (field 'bikeid');
SELECT sum(number) FROM bike WHERE number = 7;
