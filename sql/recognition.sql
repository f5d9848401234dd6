-- What a file is taken for, and which of its lines are rows.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\i :top/test/data/one_file.sql

-- Records above a header are never lost in silence, and a header is never a row.
\set header tripduration,starttime,usertype
\set trip '600,2020-01-01 10:00:00,Subscriber'
SELECT above, answer(content), answer(content, options => '{"on_error": "ignore"}') AS ignoring
FROM unnest('{1, 49, 50}'::int[]) AS above,
	 lines(repeat(:'trip' || E'\n', above) || :'header', :'trip') AS content;
SELECT answer(lines('Trips,,', '2020', 'Exported,2020-02-01 09:00,', :'header', :'trip'));

-- Nor is a first line of numbers or of unknown names.
SELECT answer(lines(header, record, header, record))
FROM (VALUES ('0,1,2,3,4,5,6,7', 'ITE00099001,18700101,TMAX,41,,,E,'),
			 ('a,b,c,d,e,f,g,h', 'ITE00099001,18700101,TMAX,41,,,E,'),
			 ('0,1,2', :'trip'),
			 ('ymd,air_temp', '20170930,30.6')) AS files (header, record);

-- These only look like trips, readings or a list of stations.
SELECT answer(content) FROM unnest(ARRAY[
	lines('1961,3,,210', '1962,4,26.1,95'),
	lines('1,5.5', '2,6.5', '3,7.5'),
	lines('23479388,a', '23479389,b', '23479390,c'),
	lines('tripduration,began', '600,2020-01-01 10:00:00'),
	lines('ymd,temp_f', '20170930,87.1'),
	lines('ymd,price', '20170930,30.6'),
	lines('date,datatype,value', '2017-09-30,PRCP,30'),
	lines('USAF,WBAN,STNID,ELEV_M,YEARMODA', '724088,13707,724088-13707,8.5,2017-01-01'),
	lines('id,lat,lon,x', 'USW00099001,1,2,3', 'USW00099001,1,2,4', 'USW00099001,1,2,5')]) AS content;

-- Sentinels are no readings.
SELECT answer(lines('20211101 8.5', '20211102 -9999', '20211103 -999', '20211104 9999.9'),
			  'SELECT count(*), count(temp_c), min(temp_c) FROM t');

-- A spreadsheet's thousands marks in measurements.
SELECT answer(lines('date,temp', '2021-11-01,"-9,999"', '2021-11-02,-9.999'), 'SELECT day, temp_c FROM t');
SELECT answer(lines('STATION,DATE,temperature,temperature_Quality_Code,sea_level_pressure,ceiling_height',
					'USW00099001,2025-03-01T00:53:00,"4,4",5,"1,013.2","7,620"'),
			  'SELECT temp_c, sea_level_pressure_hpa, ceiling_m FROM t');

-- A header in another encoding, and cells between apostrophes.
\set seoul '대여일시,반납일시,대여 대여소명\n2021-04-03 08:00:00,2021-04-03 08:12:00,공원\n'
SELECT answer(convert_to(:'seoul', 'UHC'), 'SELECT duration_s, start_station_name = ''공원'' FROM t',
			  options => '{"encoding": "UHC"}');
SELECT answer(convert_to(:'seoul', 'UHC')) LIKE '%another encoding%' AS names_the_encoding;
SELECT answer(lines($$'tripduration','start station name'$$, $$'60','Mill Lane, North'$$),
			  'SELECT duration_s, start_station_name FROM t');

-- Station lists, and the ids that link them.
SELECT answer(content, 'SELECT station, name, country, latitude, elevation_m, wban, wmo, icao FROM t')
FROM unnest(ARRAY[
	lines('USAF,WBAN,STATION NAME,LAT,LON,ELEV(M)', '725300,94846,A,41.9,-87.9,"1,204.5"',
		  '725305,99999,B,135.117,-802.333,1'),
	lines('ID,LAT,LON,ELEV,STATION_LOCATION,WMO_ID', 'GHCND:USW00094846,41.9,-87.9,204,A,72530.0',
		  'FII0000EFHK,60.3,24.9,55,B,2974'),
	lines('STATION_ID,STATION,LATITUDE,LONGITUDE', 'GHCND:USC00042319,C,36.5,-116.9'),
	lines('USAF-WBAN_ID STATION NAME                   COUNTRY',
		  '------------ ------------------------------ ' || repeat('-', 50),
		  rpad('028360 99999 A                              FINLAND', 127) || '+67.395  +026.619   +0183.5')
]) AS content;

-- A list of docks stays out of the way until it is asked for.
CALL write_bytes('system/trips.csv', lines(:'header', :'trip'));
CALL write_bytes('system/docks.csv', lines('id,name,latitude,longitude', '72,Mill Lane,40.75,-73.99'));
SELECT without_folder(file), format, status FROM ncdc.inspect(in_folder('system')) ORDER BY 1;
SELECT ncdc.attach('docks', in_folder('system'), 'stations');
SET client_min_messages = warning;
SELECT station, name, latitude FROM docks;

-- A name alone does not make a list of stations.
CALL write_bytes('system/stations-2020.csv', lines('from,to,secs', '1,2,300', '3,4,500'));
SELECT ncdc.attach('trips', in_folder('system'));
SELECT failure('SELECT count(*) FROM trips');
