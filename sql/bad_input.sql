-- Bad input is an error that says where it is, or under on_error 'ignore' is left out and counted.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\set VERBOSITY terse

SELECT isd_line('100010-99999', '2001-07-01 02:00', 21.5) AS good \gset
CALL write_file('bad/short', :'good' || left(:'good', 70) || E'\n' || :'good');
CALL write_file('bad/number', :'good' || replace(:'good', '+0215', '+02x5'));
CALL write_file('bad/page', E'<!DOCTYPE html>\n<html><body>Not Found</body></html>\n');

-- A gzip header and one stored block of 106 bytes, with no checksum after it.
CALL write_bytes('bad/cut.gz', '\x1f8b0800000000000003016a0095ff' || convert_to(:'good', 'UTF8'));

SELECT count(ncdc.attach(name, in_folder('bad/' || name || '*'), 'isd'))
FROM unnest('{short, number, page, cut}'::text[]) AS name;
SELECT failure('SELECT count(*) FROM short');
SELECT failure('SELECT max(temp_c) FROM number');
SELECT failure('SELECT count(*) FROM page');
SELECT failure('SELECT count(*) FROM cut');

-- A value is checked only when the query uses it.
SELECT count(*), max(date) FROM number;

SELECT ncdc.attach('bad', in_folder('bad'), 'isd', '{"on_error": "ignore"}');
SELECT without_folder(file), line, field, problem FROM ncdc.check('bad') WHERE line > 0 ORDER BY 1;
SELECT plan('SELECT count(*), count(temp_c) FROM bad', run => true);
SELECT count(*), count(temp_c) FROM bad;
SELECT count(*) FROM bad WHERE temp_c IS NULL;
SET ncdc_fdw.pushdown = off;
SELECT count(*), count(temp_c) FROM bad;
SELECT count(*) FROM bad WHERE temp_c IS NULL;
