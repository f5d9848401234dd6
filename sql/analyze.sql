-- ANALYZE gives the statistics that it gives for the same rows in an ordinary table.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql

CREATE VIEW statistics AS
SELECT schemaname, tablename, attname, null_frac, n_distinct, most_common_vals::text,
	   most_common_freqs, histogram_bounds::text
FROM pg_stats WHERE schemaname IN ('files', 'heap');

ANALYZE isd, bike, readings, heap.isd, heap.bike, heap.readings;
SELECT relname, reltuples FROM pg_class
WHERE relnamespace = 'files'::regnamespace AND relkind = 'f' ORDER BY relname;
SELECT attname, round(null_frac::numeric, 2) AS null_frac, most_common_vals FROM statistics
WHERE (schemaname, tablename) = ('files', 'isd') AND attname IN ('year', 'temp_c', 'station')
ORDER BY attname;
SELECT tablename, count(*) AS columns,
	   count(*) FILTER (WHERE to_jsonb(f) - 'schemaname' = to_jsonb(h) - 'schemaname') AS same
FROM statistics f JOIN statistics h USING (tablename, attname)
WHERE f.schemaname = 'files' AND h.schemaname = 'heap' GROUP BY tablename ORDER BY tablename;

CREATE FUNCTION estimate(query text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	RETURN plan #> '{0, Plan, Plan Rows}';
END
$$;
SELECT estimate('SELECT * FROM isd') AS total, estimate('SELECT * FROM isd WHERE year = 2001') AS year,
	   estimate('SELECT * FROM isd WHERE temp_c IS NULL') AS missing,
	   estimate('SELECT station, count(*) FROM isd GROUP BY 1') AS stations;

-- Dropped, converted and defaulted columns, and partition bounds.
\set all :folder/isd
CREATE TABLE parent (year integer, temp_c real DEFAULT 0) PARTITION BY LIST (year);
CREATE FOREIGN TABLE child (month integer, temp_c real DEFAULT 0, year integer)
	SERVER ncdc OPTIONS (format 'isd', path :'all');
ALTER FOREIGN TABLE child DROP COLUMN month;
ALTER TABLE parent ATTACH PARTITION child FOR VALUES IN (2002);
ANALYZE parent;
SELECT tablename, attname, null_frac, most_common_vals, histogram_bounds FROM statistics
WHERE tablename IN ('parent', 'child') ORDER BY 1, 2;

-- Bad input is for queries to report.
CALL write_file('isd/2003/page', E'<html><body>Not Found</body></html>\n');
ANALYZE isd;
SELECT reltuples FROM pg_class WHERE oid = 'isd'::regclass;
