-- The layouts of gsod.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql

-- The same day in each: a mean of 10 C between 20 and 5, a dew point of 0, and 25.4 mm of rain.
CALL write_file('day/op', E'990001 99999  20200314    50.0 23    32.0 24  1015.2 24  9999.9  0   10.0 24   10.0 24   20.0  999.9    68.0*   41.0   1.00B   1.0  010010\n');
CALL write_file('day/commas', $$STN---,WBAN , YEARMODA,   TEMP,  ,   DEWP,  ,  SLP  ,  ,  STP  ,  , VISIB,  ,  WDSP,  , MXSPD,  GUST,   MAX  ,  MIN  ,PRCP  ,SNDP , FRSHTT,
990001,99999, 20200314,   50.0,23,   32.0,24, 1015.2,24, 9999.9, 0,  10.0,24,  10.0,24,  20.0, 999.9,   68.0*,  41.0 , 1.00B,  1.0, 010010,
$$);
CALL write_file('day/bigquery', $$stn,wban,year,mo,da,temp,count_temp,dewp,slp,stp,count_stp,visib,wdsp,mxpsd,gust,max,flag_max,min,prcp,flag_prcp,sndp,fog,rain_drizzle,thunder
990001,99999,2020,03,14,50.0,23,32.0,1015.2,999.9,0,10.0,10.0,20.0,999.9,68.0,*,41.0,1.0,B,1.0,0,1,1
$$);
CALL write_file('day/samples', $$station_number,wban_number,year,month,day,mean_temp,num_mean_temp_samples,mean_dew_point,mean_visibility,mean_wind_speed,max_temperature,total_precipitation,snow_depth,fog,rain
990001,99999,2020,3,14,50.000001525878906,23,32.0,10.0,10.0,41.0,0.99999998,1.0,True,True
$$);
CALL write_file('day/subset', E'"STATION","DATE","TEMP"\n"99000199999","2020-03-14","  50.0"\n');
CALL write_file('day/rain', E'"STATION","DATE","PRCP","PRCP_ATTRIBUTES"\n"99000199999","2020-03-14"," 1.00","B"\n');
CALL write_file('day/ssod', $$STATION,DATE,mean_temperature,mean_temperature_Measurement_Code,mean_dew_point_temperature,mean_sea_level_pressure,mean_station_level_pressure,mean_visibility,mean_wind_speed,max_wind_speed,max_wind_gust,max_temperature,min_temperature,total_precipitation,total_precipitation_Measurement_Code,snow_depth,observed_pres_wx
USW00099001,2020-03-14,10.0,23,0.0,1015.2,-9999.9,16.1,5.1,10.3,-9999.9,20.0,5.0,25.4,12,25.4,010010
$$);
CALL write_file('day/uscrn', E'99001 20200314  2.622  -90.00   41.00    20.0     5.0    12.5    10.0    25.4     7.10 C -9999.0 -9999.0 -9999.0    90.0    30.0    50.2 -99.000 -99.000 -99.000 -99.000 -99.000 -9999.0 -9999.0 -9999.0 -9999.0 -9999.0\n');
SELECT ncdc.attach('day', in_folder('day'));
SELECT without_folder(file), station, date, temp_c, temp_f, hours, high_c, low_c, dew_point_c,
	   relative_humidity_pct AS humidity, precip_mm, precip_hours
FROM day ORDER BY 1;
SELECT without_folder(file), sea_level_pressure_hpa AS sea, station_pressure_hpa AS station, visibility_m,
	   wind_speed_ms, max_wind_speed_ms, wind_gust_ms, snow_depth_cm, fog, rain, thunder, longitude
FROM day ORDER BY 1;

-- The flag tells how many hours the rain covers.  H and I mean that it was not reported.
SELECT 'STN---,WBAN,YEARMODA,TEMP,,PRCP' || string_agg(format(E'\n990001,99999,20200314,50.0,24,0.00%s', chr(n)), '') AS flags
FROM generate_series(ascii('A'), ascii('I')) AS n \gset
CALL write_file('flags', :'flags');
SELECT ncdc.attach('flags', in_folder('flags'));
SELECT precip_flag, precip_mm, precip_hours FROM flags ORDER BY 1;
ALTER FOREIGN TABLE flags OPTIONS (quality 'all');
SELECT count(precip_mm), count(precip_hours) FROM flags;

-- A few of the same headers, with someone else's ids, could be in any unit.
CALL write_file('other/temp', E'station,date,temp,gust\nMill,2020-03-14,10.0,3\n');
CALL write_file('other/mean', E'station,date,mean_temperature,x\n17,2020-03-14,50.0,1\n');
CALL write_file('other/hours', E'STATION,DATE,TEMP,GUST\n99000199999,2020-03-14 10:00,50.0,3\n');
SELECT without_folder(file), status, reason FROM ncdc.inspect(in_folder('other')) ORDER BY 1;
