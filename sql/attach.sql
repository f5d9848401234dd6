-- ncdc.attach makes a table from what the files hold.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql

DROP SERVER ncdc CASCADE;
SELECT ncdc.attach('weather', in_folder('isd'));
SELECT srvname FROM pg_foreign_server WHERE srvname = 'ncdc';
SELECT year, max(temp_c), min(temp_c) FROM weather GROUP BY year ORDER BY year;
SELECT without_folder(file), count(*) FROM weather GROUP BY file ORDER BY 1;
SELECT attname, atttypid::regtype, col_description(attrelid, attnum) IS NOT NULL AS has_comment
FROM pg_attribute WHERE attrelid = 'weather'::regclass AND attnum > 0 ORDER BY attnum;

-- A file, a glob, a qualified name, options and another server.
SELECT ncdc.attach('one', in_folder('isd/2002/100010-99999'));
SELECT ncdc.attach('heap."Some Years"', in_folder('isd/200{1,3}/[2-9]*'), 'isd',
				   '{"on_error": "ignore", "follow_links": true}', 'ncdc_regress');
SELECT DISTINCT station, year FROM one;
SELECT DISTINCT station, year FROM heap."Some Years" ORDER BY year;
SELECT foreign_server_name, option_name, without_folder(option_value)
FROM information_schema.foreign_tables NATURAL JOIN information_schema.foreign_table_options
WHERE foreign_table_name = 'Some Years' ORDER BY option_name;
DROP SERVER ncdc_regress CASCADE;

-- Words are never guessed.
CALL write_file('prose/note.txt', E'so it goes\nand so on\n');
SELECT failure($$SELECT ncdc.attach('prose', in_folder('prose'))$$);
SELECT ncdc.attach('prose', in_folder('prose'), 'words');
SELECT word, count(*) FROM prose GROUP BY word ORDER BY word;

SELECT failure($$SELECT ncdc.attach('weather', in_folder('isd'))$$);
SELECT failure($$SELECT ncdc.attach('t', in_folder('nothing'))$$);
SELECT failure($$SELECT ncdc.attach('t', in_folder('isd'), options => '{"qualty": "all"}')$$);
SELECT failure($$SELECT ncdc.attach('t', in_folder('isd'), options => '[]')$$);
SELECT failure($$SELECT ncdc.attach(NULL, in_folder('isd'))$$);
SELECT failure($$INSERT INTO weather (year) VALUES (2004)$$);
