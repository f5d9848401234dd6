-- The options of remote paths, and the catalogue.  No remote table is read, so nothing is requested.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql

-- A refused URL may hold a secret, so it is not quoted.
SELECT url, part FROM unnest(ARRAY[
	'ftp://127.0.0.1/a', 'https://me:secret@127.0.0.1/a', 'https://127.0.0.1/a?X-Amz-Signature=secret',
	'https://127.0.0.1/*.gz', 'https://127.0.0.1/folder/', 'https://{a,b}/c', 's3://key:secret@bucket/a',
	's3://', 's3://buck*/a'
]) AS url, failure(format('ALTER FOREIGN TABLE isd OPTIONS (SET path %L)', url)) WITH ORDINALITY AS f (part, n)
WHERE n = 2;
ALTER FOREIGN TABLE isd OPTIONS (SET path 'https://me:secret@127.0.0.1/a');

ALTER FOREIGN TABLE isd OPTIONS (ADD max_age 'soon');
ALTER FOREIGN TABLE isd OPTIONS (ADD max_age '-1 hour');
ALTER FOREIGN TABLE isd OPTIONS (ADD max_age '1 day 2 hours');

ALTER SERVER ncdc OPTIONS (ADD endpont 'http://127.0.0.1');
ALTER SERVER ncdc OPTIONS (ADD endpoint '127.0.0.1');
ALTER SERVER ncdc OPTIONS (ADD region 'a.b/');
CREATE USER MAPPING FOR PUBLIC SERVER ncdc OPTIONS (access_key_id 'a');
CREATE USER MAPPING FOR PUBLIC SERVER ncdc OPTIONS (access_key_id 'a', secret_access_key E'b\r\nc');
SET ncdc_fdw.allowed_urls = 'https://127.0.0.1/, s3://bucket/';

CREATE ROLE regress_server_owner;
ALTER SERVER ncdc OWNER TO regress_server_owner;
SET ROLE regress_server_owner;
ALTER SERVER ncdc OPTIONS (ADD region 'eu-west-1');
ALTER SERVER ncdc OPTIONS (ADD endpoint 'http://127.0.0.1');
SET ncdc_fdw.allowed_urls = 'http://127.0.0.1';
SELECT ncdc.attach_dataset('pg_temp.t', 'isd');
RESET ROLE;
ALTER SERVER ncdc OWNER TO CURRENT_USER;
DROP ROLE regress_server_owner;

SELECT name, format, options, is_updated FROM ncdc.datasets;
SELECT string_to_table(current_setting('ncdc_fdw.allowed_urls'), ', ') AS allowed_by_default;

SELECT ncdc.dataset_path(dataset, stations::text[], first_year, last_year) FROM (VALUES
	('isd', '{725650-03017}', 2015, NULL),
	('isd', '{72565003017, a00002-53848}', 2024, 2024),
	('gsod', '{725650-03017}', 1929, 2021),
	('ghcn_daily', NULL, NULL, 1900),
	('ghcn_daily', '{USW00003017}', 2000, NULL),
	('divvy', NULL, 2019, 2020),
	('london', NULL, 2015, 2016)) AS choices (dataset, stations, first_year, last_year);

SELECT ncdc.attach_dataset('chicago', 'divvy', first_year => 2024, last_year => 2024);
SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = 'chicago'::regclass;
DROP FOREIGN TABLE chicago;

\set VERBOSITY terse
SELECT ncdc.attach_dataset('t', 'divy');
SELECT ncdc.attach_dataset('t', 'divvy', stations => '{725650-03017}');
SELECT ncdc.attach_dataset('t', 'isd_stations', first_year => 2000);
SELECT ncdc.attach_dataset('t', 'isd', stations => '{../../../../}');
SELECT ncdc.attach_dataset('t', 'isd', stations => '{}');
SELECT ncdc.attach_dataset('t', 'isd', first_year => 2020, last_year => 2019);
SELECT ncdc.attach_dataset('t', 'isd', array_fill('725650-03017'::text, '{100}'));
