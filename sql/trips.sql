-- Trips: riders, places, units, and the headers that a table names itself.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\pset null -

-- Makes t a table over a file of these lines.
CREATE PROCEDURE trips(lines text, options jsonb DEFAULT '{}')
LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
	CALL write_file('trips/t.csv', lines);
	DROP FOREIGN TABLE IF EXISTS t;
	PERFORM ncdc.attach('t', in_folder('trips/t.csv'), 'bike', options);
END
$$;

-- A label is matched whole.
CALL trips('tripduration,usertype' || E'\n60,' || replace(
	'Subscriber|Annual Member|Local365|Staff Membership|365 Standard|30 Day Pass|Indego30|1|1.0|'
	'Customer|Casual Member|Non-member|Single Trip|3-Day Weekender|24 Hour Kiosk|Walk-up|0|'
	'Dependent|No membership|10|-1|1+|-0|00', '|', E'\n60,'));
SELECT is_member, string_agg(rider_type, ', ' ORDER BY rider_type COLLATE "C") FROM t GROUP BY 1 ORDER BY 1;

CALL trips($$tripduration,birth year,gender
1,1971,1
2,1990.0,2
3,\N,0
4,"1,985",Female
5,0,Other$$);
SELECT duration_s, birth_year, gender FROM t;

-- Under the option field, those two are the file's cells.
ALTER FOREIGN TABLE t ADD written text OPTIONS (field 'gender');
SELECT gender, written FROM t;

-- Labels that are spelt in two ways, and more of them than a dictionary holds.
SELECT string_agg(format(E'%s,%sB%s,%s\n', n, repeat(' ', n % 2), n % 9001,
						 ('{Mill Lane, "Mill Lane ", NULL, N/A}'::text[])[1 + n % 4]), '') AS rows
FROM generate_series(1, 20000) AS n \gset
CALL trips(E'tripduration,bikeid,start station name\n' || :'rows');
SELECT count(DISTINCT bike_id), count(*) FILTER (WHERE bike_id = 'B' || duration_s % 9001) FROM t;
SELECT start_station_name, count(*) FROM t WHERE duration_s > 400 GROUP BY 1 ORDER BY 1;

-- An id inside a name counts where the file has no other.
CALL trips($$tripduration,Start station,End station,End terminal,Bike#
1,Mill Lane (31504),Quay (31000),7,"19,001"
2,0054 Hill & Dale,Quay,7,"19,0011"
3,Pier (2),Quay,7,W1
4,88,Quay,7,W1$$);
SELECT start_station_id, start_station_name, end_station_id, bike_id FROM t;

-- Positions: out of range and 0, 0 are none.
CALL trips($$tripduration,start_lat,start_lng,End Location
1,51.48,0.0,POINT (-85.31 35.05)
2,0.0,0.0,"{'type': 'Point', 'coordinates': [-3.7, 40.42]}"
3,135.117,-802.333,"(35.05, -85.31)"
4,"40,750","-73,990",POINT (0 0)$$);
SELECT start_latitude, start_longitude, end_latitude, end_longitude FROM t;

-- Unix time 0 is no end.
CALL trips($$StartDate,StartTime,EndDate,EndTime,Duration
3/24/2017,11:53,12/31/1969,16:00,
3/24/2017,11:53,12/31/1969,16:00,-413995:53:00
3/24/2017,11:53,3/24/2017,12:00,0:06:40$$);
SELECT started_at, ended_at, duration_s FROM t;

-- A header that names no unit yields to the times, then to the option.
CALL trips($$Trip_Duration,Start Time,End Time
29.5,2022-08-01 00:02,2022-08-01 00:32
18,2022-08-01 13:21,2022-08-01 13:39$$);
SELECT duration_s FROM t;
CALL trips($$Trip_Duration,Start Time,End Time
25,2022-08-01 00:02,2022-08-01 00:12$$, '{"duration_unit": "min"}');
SELECT duration_s FROM t;
CALL trips(E'Trip_Duration\n25', '{"duration_unit": "min"}');
SELECT duration_s FROM t;

-- Systems that publish without a header, or without an end.
CALL trips('2024-03-08 07:00:00,Park,2024-03-08 07:00:00,School,00:06:10,electric,2024-03-08');
SELECT started_at, duration_s, start_station_name, end_station_name, rideable_type FROM t;
CALL trips('SPB-1,2021-04-03 08:00:00,09001,Park,0,2021-04-03 08:12:00,09002,School,0,12,2100.5');
SELECT started_at, duration_s, start_station_id, end_station_name, bike_id FROM t;
CALL trips($$Checkout Date,Checkout Time,Checkout Kiosk ID,Return Kiosk,Trip Duration Minutes,Membership or Pass Type
03/04/2022,16:05:06,9001,School,"1,204",Explorer$$);
SELECT started_at, duration_s, start_station_id, end_station_name FROM t;

-- A numeric column keeps the digits as written.
CALL trips($$tripduration,fare
1,12345678901234567.89
2,0.1234567890123456789
3,2.50
4,"1,000.5"
5,"1,000,000"
6,"2,5"
7,NA$$);
ALTER FOREIGN TABLE t ADD fare numeric OPTIONS (field 'fare');
SELECT fare FROM t;

-- Only the separator can tell what a lone comma is.
CALL trips(E'tripduration,fare\n1,"1,000"');
ALTER FOREIGN TABLE t ADD n numeric OPTIONS (field 'fare'), ADD i integer OPTIONS (field 'fare'),
	ADD f float8 OPTIONS (field 'fare');
SELECT failure(format('SELECT %s FROM t', name)) FROM unnest('{n, i, f}'::text[]) AS name;
CALL write_file('trips/t.csv', E'tripduration;fare\n1;1,000');
SELECT n, i, f FROM t;
