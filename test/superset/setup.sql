-- The tables behind the dashboard, and a role that can only read them.
CREATE EXTENSION ncdc_fdw;
SELECT ncdc.attach('trips', :'sample' || '/*.csv');
SELECT ncdc.attach('isd', :'sample' || '/weather-*', options => '{"timezone": "UTC"}');
SELECT ncdc.create_views('isd');
SELECT ncdc.summarize('trips', every => NULL), ncdc.summarize('isd', every => NULL);
SELECT ncdc.refresh('trips'), ncdc.refresh('isd');

CREATE VIEW ridership AS
SELECT date, trips, temp_c, precip_mm
FROM (SELECT date, count(*) AS trips FROM trips GROUP BY date) AS days
JOIN isd_daily USING (date)
WHERE station = '990001-99999';

\getenv password DASHBOARD_PASSWORD
CREATE ROLE dashboard LOGIN PASSWORD :'password';
ALTER ROLE dashboard SET timezone = 'UTC';
GRANT SELECT ON trips, trips_durations, isd_yearly, ridership TO dashboard;
