-- Which files count: copies, failed downloads, overlaps, and what ncdc.inspect says of each.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\set VERBOSITY terse

CREATE FUNCTION trips(first_day date, days integer) RETURNS text
RETURN (SELECT E'tripduration,starttime,start station id,fare,Promo Code\n' ||
			   string_agg(format(E'600,%s 10:00:00,%s,2.50,\n', first_day + day, dock), '')
		FROM generate_series(0, days - 1) AS day, generate_series(1, 3) AS dock);

-- A second download counts once, and a file that only has such a name counts too.
CALL write_file('inbox/june.csv', trips('2020-06-01', 30));
CALL write_file('inbox/june (1).csv', trips('2020-06-01', 30));
CALL write_file('inbox/june (2).csv', trips('2020-06-30', 31));
CALL write_file('inbox/august.csv', '');
CALL write_file('inbox/_SUCCESS', '');
CALL write_file('inbox/2021.tmp/may.csv', trips('2021-05-01', 31));
SELECT ncdc.attach('inbox', in_folder('inbox'));
SELECT without_folder(file), count(*) FROM inbox GROUP BY file ORDER BY count(*);
SELECT without_folder(file), status, reason FROM ncdc.inspect(in_folder('inbox'))
ORDER BY file COLLATE "C";

-- Files that meet at their edges do not overlap.  An extract does.
CALL write_file('inbox/week.csv', trips('2020-06-08', 7));
SELECT without_folder(file), without_folder(problem) FROM ncdc.check('inbox');

-- A month's parts overlap by nature.  Its whole wins, unless it lacks trips.
CALL write_file('city/202006-citibike-tripdata_1.csv', trips('2020-06-01', 30));
CALL write_file('city/202006-citibike-tripdata_2.csv', trips('2020-06-02', 10));
SELECT ncdc.attach('city', in_folder('city'));
SELECT count(*), (SELECT count(*) FROM ncdc.check('city')) AS problems FROM city;
CALL write_file('city/202006-citibike-tripdata.csv', trips('2020-06-01', 39));
SELECT failure('SELECT count(*) FROM city');
CALL write_file('city/202006-citibike-tripdata.csv', trips('2020-06-01', 41));
SELECT count(*) FROM city;

-- One stored block of gzip, with the size of the plain file beside it but another temperature.
CALL write_file('twins/a', E'20200101 1.0\n');
CALL write_bytes('twins/a.gz', '\x1f8b0800000000000403010d00f2ff323032303031303120322e300a45113df20d000000');
SELECT ncdc.attach('twins', in_folder('twins'), 'readings', '{"on_error": "ignore"}');
SELECT failure('SELECT count(*) FROM twins');
CALL write_file('twins/a', E'20200101 2.0\n');
SELECT temp_c FROM twins;
