-- The two formats of plain text.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\i :top/test/data/one_file.sql

-- A day that the calendar lacks still groups.
SELECT answer(lines('20150431 8.5', '20150430 -2.25', '20150431 11', '20150430 -4.75', '19000229 1', '20000229 2'),
			  'SELECT day, date, max(temp_c) FROM t GROUP BY 1, 2');

-- Temperatures are shown without trailing zeros.
SELECT cell, answer(lines('20150430 ' || cell), 'SELECT temp_c FROM t')
FROM unnest(ARRAY['7.50', '20', '-0.0', '+1.234567', '-.5']) AS cell;

-- These are all the same reading.
SELECT answer(lines(content), 'SELECT day, year, month, temp_c FROM t'), count(*)
FROM unnest(ARRAY['20150430 8.5', E'  20150430 \t 8.5  \r', E'20150430\t8.5', '20150430,8.5',
				  '20150430, 8.5', '20150430 8,5', '20150430;8,5', E'date temp\n2015-04-30 8.5',
				  E'Garden\n\nTemperature;Day\n8,5;30.04.2015']) AS content
GROUP BY 1;

SELECT answer(lines('03/04/2015 8.5'), 'SELECT day FROM t', options => options)
FROM unnest(ARRAY['{}', '{"date_order": "dmy"}']::jsonb[]) AS options;

SELECT answer(lines('20150430 8.5', line), 'SELECT * FROM t')
FROM unnest(ARRAY['20151330 1', '20150432 1', '20150430 warm', '20150430', '20150430 1 2']) AS line;

-- Only ASCII white space parts words.
SELECT answer(lines(E'\uFEFFa\tB,\r\n"c"\013NULL\f""\001  é\u00A0f'),
			  $$SELECT count(*), count(*) FILTER (WHERE word IN ('a', 'B,', '"c"', 'NULL', E'""\001', E'é\u00A0f')) FROM t$$,
			  'words');
