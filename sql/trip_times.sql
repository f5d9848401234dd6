-- The spellings of durations and times, the order of day and month, and clock changes.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\i :top/test/data/one_file.sql
\set times started_at,ended_at

-- A stated duration, or else end minus start, which is 300.
SELECT cell, answer(lines('tripduration,' || :'times', cell || ',2016-05-06 07:00,2016-05-06 07:05'),
					'SELECT duration_s FROM t')
FROM unnest(ARRAY['"95"', '489.966', '-0.5', '"2,904.0"', '"9,020,280"', '27h 4min. 9sec.', '0h 6m 1s',
				  '12m 16s', '1d 1h 0m 1s', '01:02:03', '', 'NULL',
				  'soon', '1.5h', '500 ms', '2 months', '99999999999', '12:30']) AS cell;
SELECT answer(lines('Departure,Return,Duration (sec.)', '2018-06-02 14:00,2018-06-02 14:00,845'),
			  'SELECT duration_s FROM t');

-- End minus start is rounded down.
SELECT trip, answer(lines(:'times', trip), 'SELECT duration_s FROM t')
FROM unnest(ARRAY['2016-05-06 07:00:00.900,2016-05-06 07:01:00.400',
				  '2016-05-06 07:00:31,2016-05-06 07:00:00.500',
				  '2016-05-06 07:00:00.000001,2016-05-06 07:00:00',
				  '2016-05-06 07:00:00.000001,2046-05-06 07:00:00',
				  '2016-05-06 07:00:00,2076-05-06 07:00:00',
				  '2016-05-06 07:00:00,']) AS trip;

SELECT cell, answer(lines(:'times', cell || ','), 'SELECT started_at, date, month FROM t')
FROM unnest(ARRAY['2016-05-26', '2016/5/26 7:08', '5/26/16 12:08:09 AM', '5/26/2016 12:08 PM',
				  '26.05.2016 19:08', '26-May-16 19:08', '2016 May 26 07:08:09 PM',
				  '2016-05-26T19:08:09.123456789Z', '2016-05-31 24:00:00', '2016-02-29 07:00:00',
				  '1999-12-31 23:59:59.5',
				  '2015-02-29 07:00:00', '2016-05-26 25:00:00', '2016-05-26 07:60:00', '42516.3']) AS cell;

-- The file's own dates come first, then the option, then the publisher's habit.
SELECT file, date_order,
	   answer(content, 'SELECT DISTINCT date FROM t', options => jsonb_build_object('date_order', date_order))
FROM (VALUES ('open', lines(:'times', '05-06-2016 07:00,05-06-2016 07:05')),
			 ('London', lines('Rental Id,Duration,Start Date', '1,60,05/06/2016 07:00')),
			 ('midnights', lines(:'times', repeat(E'05-06-2016 23:58,06-06-2016 00:07\n', 3)))) AS files (file, content),
	 unnest('{auto, mdy, dmy}'::text[]) AS date_order
ORDER BY file COLLATE "C", date_order;
SELECT answer(lines(:'times', '25/06/2016 07:00,', '06/26/2016 07:00,'), 'SELECT started_at FROM t');

-- Clock changes need the zone.
SELECT trip, answer(lines(:'times', trip), 'SELECT duration_s FROM t') AS by_the_clock,
	   answer(lines(:'times', trip), 'SELECT duration_s FROM t', options => '{"timezone": "America/New_York"}')
FROM unnest(ARRAY['2019-11-03 01:52:00,2019-11-03 01:04:00', '2019-11-03 01:10:00,2019-11-03 01:20:00',
				  '2019-11-03 00:30:00,2019-11-03 02:30:00', '2019-03-10 01:57:00,2019-03-10 03:02:00',
				  '2019-07-01 12:00:20,2019-07-01 12:00:00']) AS trip;
SELECT answer(lines(:'times', '2019-12-31 23:30:00+00:00,2020-01-01 01:40:00+02:00'),
			  'SELECT started_at, ended_at, year, duration_s FROM t', options => options)
FROM unnest(ARRAY['{}', '{"timezone": "Europe/Oslo"}']::jsonb[]) AS options;
