-- Table and column options are checked when they are set.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql

CREATE FOREIGN TABLE t (year int) SERVER ncdc OPTIONS (format 'isd');
CREATE FOREIGN TABLE t (year int) SERVER ncdc OPTIONS (path '/data');
CREATE FOREIGN TABLE t (year int) SERVER ncdc OPTIONS (format 'isd', path 'data');
CREATE FOREIGN TABLE t (year int) SERVER ncdc OPTIONS (format 'gsot', path '/data');
CREATE FOREIGN TABLE t (year int) SERVER ncdc OPTIONS (format 'isd', paht '/data');
CREATE FOREIGN TABLE t (y int OPTIONS (feild 'year')) SERVER ncdc OPTIONS (format 'isd', path '/data');
ALTER SERVER ncdc OPTIONS (ADD path '/data');
CREATE USER MAPPING FOR PUBLIC SERVER ncdc OPTIONS (path '/data');

ALTER FOREIGN TABLE isd OPTIONS (ADD on_error 'ignor');
ALTER FOREIGN TABLE isd OPTIONS (ADD quality 'best');
ALTER FOREIGN TABLE isd OPTIONS (ADD encoding 'UTF-16');
ALTER FOREIGN TABLE isd OPTIONS (ADD timezone 'America/Atlantis');
ALTER FOREIGN TABLE isd OPTIONS (ADD timezone 'UTC+2');
ALTER FOREIGN TABLE isd OPTIONS (ADD follow_links 'maybe');
ALTER FOREIGN TABLE bike OPTIONS (ADD date_order 'ymd');
ALTER FOREIGN TABLE bike OPTIONS (ADD duration_unit 'h');
ALTER FOREIGN TABLE isd OPTIONS (DROP path);

-- The path need not exist until the table is read.
CREATE FOREIGN TABLE t (year int) SERVER ncdc OPTIONS (format 'isd', path '/no/such/folder');
SELECT plan('SELECT * FROM t');
SELECT * FROM t;

-- A changed option reaches a prepared statement.
CALL write_file('flagged', isd_line('100010-99999', '2001-07-01 02:00', 21.5) ||
						   isd_line('100010-99999', '2001-07-01 03:00', 55.5, quality => '3'));
SELECT ncdc.attach('flagged', in_folder('flagged'));
PREPARE hottest AS SELECT max(temp_c), min(local_time) FROM flagged;
EXECUTE hottest;
ALTER FOREIGN TABLE flagged OPTIONS (ADD quality 'all', ADD timezone 'America/Denver');
EXECUTE hottest;

-- CET is a zone with summer time, and also an abbreviation without.  The option means the zone.
CALL write_file('summer', isd_line('100010-99999', '2016-04-15 12:00', 1));
SELECT ncdc.attach('cet', in_folder('summer'), options => '{"timezone": "CET"}');
SELECT count(*) > 0 AS made FROM ncdc.create_views('cet');
SELECT local_time FROM cet UNION ALL SELECT local_time FROM cet_hourly;
