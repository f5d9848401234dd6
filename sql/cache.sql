-- The cache serves every query without being asked, and never stands for a file that has changed.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql

CREATE FUNCTION files_of(query text) RETURNS text
RETURN (SELECT string_agg(trim(line), ', ') FROM plan(query, run => true) AS line
		WHERE line ~ 'Files .*: [1-9]');

SELECT ncdc.cache(source, every => NULL) FROM unnest('{isd, bike, readings}'::regclass[]) AS source;
SELECT source, columns, every, state, files, bytes FROM ncdc.caches ORDER BY source::text;
SELECT source, r.* FROM unnest('{isd, bike, readings}'::regclass[]) AS source, ncdc.refresh(source) AS r;
SELECT source, state, last_error, files, bytes > 0 AS has_bytes FROM ncdc.caches ORDER BY source::text;

SELECT plan('SELECT year, max(temp_c) FROM isd GROUP BY year', run => true);
SELECT query, c.rows, c.same, files_of(query)
FROM (VALUES ('SELECT * FROM isd'),
			 ('SELECT * FROM bike'),
			 ('SELECT * FROM readings'),
			 ('SELECT count(*) FROM isd'),
			 ('SELECT * FROM isd WHERE year = 1990'),
			 ('SELECT station, avg(temp_c) FROM isd WHERE report_type = ''SAO'' GROUP BY 1'),
			 ('SELECT date_trunc(''month'', date), count(*) FROM isd GROUP BY 1'),
			 ('SELECT day, sum(temp_c) FROM readings WHERE day > ''2017'' GROUP BY 1'),
			 ('SELECT temp_c FROM isd ORDER BY 1 LIMIT 2')) AS queries (query),
	 compare(query) AS c;
SET ncdc_fdw.use_cache = off;
SELECT files_of('SELECT * FROM isd');
RESET ncdc_fdw.use_cache;

-- A changed file is read as text until the next refresh, which reads only that one.
CALL write_file('isd/2002/200020-00042', isd_line('200020-00042', '2002-08-01', 40.5));
SELECT max(temp_c), files_of('SELECT max(temp_c) FROM isd') FROM isd;
SELECT * FROM ncdc.refresh('isd');
SELECT max(temp_c), files_of('SELECT max(temp_c) FROM isd') FROM isd;

-- With a summary too, one reading serves both, and the index answers what it can.
SELECT ncdc.summarize('isd', every => NULL);
SELECT * FROM ncdc.refresh('isd');
SELECT files_of('SELECT max(temp_c) FROM isd'), files_of('SELECT max(wind_dir_deg) FROM isd');
SELECT ncdc.unsummarize('isd');

-- A query that needs another column reads the files.  The list follows a renaming.
SELECT ncdc.cache('isd', '{station, temp_c}', NULL);
SELECT * FROM ncdc.refresh('isd');
ALTER FOREIGN TABLE isd ALTER temp_c OPTIONS (field 'temp_c');
ALTER FOREIGN TABLE isd RENAME temp_c TO degrees;
SELECT columns FROM ncdc.caches WHERE source = 'isd'::regclass;
SELECT files_of('SELECT station, degrees FROM isd'), files_of('SELECT report_type FROM isd');

-- Other options give other rows.
ALTER FOREIGN TABLE isd OPTIONS (ADD quality 'all');
SELECT files_of('SELECT degrees FROM isd');
SELECT * FROM ncdc.refresh('isd');
SELECT files_of('SELECT degrees FROM isd');

-- What does not fit stays uncached.
SET ncdc_fdw.max_disk_size = 0;
SELECT FROM ncdc.refresh('isd');
SELECT state, last_error FROM ncdc.caches WHERE source = 'isd'::regclass;
SELECT files_of('SELECT degrees FROM isd');
RESET ncdc_fdw.max_disk_size;

SELECT failure($$SELECT ncdc.cache('isd', '{degres}')$$);
SELECT failure($$SELECT ncdc.cache('isd', '{}')$$);
SELECT failure($$SELECT ncdc.cache('isd', every => '0')$$);
SELECT failure($$SELECT ncdc.cache('heap.isd')$$);

SELECT array_agg(directory) AS folders FROM ncdc.caches \gset
SELECT count(pg_stat_file(folder, true)) FROM unnest(:'folders'::text[]) AS folder;
SELECT ncdc.uncache('isd'), ncdc.uncache('readings');
DROP FOREIGN TABLE bike;
SELECT count(pg_stat_file(folder, true)) FROM unnest(:'folders'::text[]) AS folder;
SELECT count(*) FROM ncdc.caches;
SELECT failure($$SELECT ncdc.uncache('isd')$$);
