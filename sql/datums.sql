-- numeric and jsonb values are built by hand, and must be the very ones that PostgreSQL parses.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql

CREATE TABLE written AS
SELECT DISTINCT trim_scale(sign * digits * 0.000001 * 10::numeric ^ shift) AS temp_c
FROM unnest('{1, -1}'::integer[]) AS sign, unnest('{0, 1, 12, 9998, 10001}'::integer[]) AS digits,
	 generate_series(0, 6) AS shift;
SELECT string_agg(format(E'20170930 %s\n', temp_c), '') AS lines FROM written \gset
CALL write_file('numbers', :'lines');
SELECT ncdc.attach('numbers', in_folder('numbers'), 'readings');

-- The operator *= compares stored bytes.
CREATE FUNCTION identical(a anyelement, b anyelement) RETURNS boolean LANGUAGE sql
AS 'SELECT ROW(a)::record *= ROW(b)::record';
SELECT (SELECT count(*) FROM written) AS written, count(*) AS equal,
	   count(*) FILTER (WHERE hash_numeric(n.temp_c) = hash_numeric(w.temp_c)) AS same_hash,
	   count(*) FILTER (WHERE identical(n.temp_c, w.temp_c)) AS same_bytes
FROM numbers n JOIN written w ON n.temp_c = w.temp_c;

-- A fixed scale shows its trailing zeros.
SELECT count(*), count(*) FILTER (WHERE identical(f.temp_c, h.temp_c)
									AND identical(f.wind_dir_deg, h.wind_dir_deg)) AS same_bytes
FROM isd f JOIN heap.isd h USING (station, observed_at);

-- jsonb stores an offset in place of every 32nd length, so the objects have up to 40 keys.
CREATE TABLE groups AS
SELECT row_number() OVER (ORDER BY kind, number) AS place, kind || number AS key,
	   fields || number AS body
FROM (VALUES ('AA', 4, '01,0012,9,'), ('AL', 4, '06,003,9,'), ('AW', 7, '10,'),
			 ('GA', 6, '04,1,+00600,1,06,'), ('KA', 4, '240,M,+0123,'), ('MV', 7, '02,'),
			 ('MW', 7, '61,'), ('OC', 1, '0087,')) AS kinds (kind, count, fields),
	 generate_series(1, count) AS number;
CREATE TABLE objects AS
SELECT timestamptz '2001-01-01' + size * interval '1 hour' AS observed_at,
	   jsonb_object_agg(key, body) AS parsed,
	   string_agg(key || replace(body, ',', ''), '' ORDER BY md5(key)) AS tail
FROM generate_series(1, 40) AS size JOIN groups ON place <= size GROUP BY size;
SELECT string_agg(isd_line('100010-99999', observed_at, 0, tail => 'ADD' || tail), '') AS lines
FROM objects \gset
CALL write_file('additional', :'lines');
SELECT ncdc.attach('reports', in_folder('additional'));

SELECT additional FROM reports WHERE observed_at = '2001-01-01 05:00';
SELECT count(*), count(*) FILTER (WHERE additional = parsed) AS equal,
	   count(*) FILTER (WHERE jsonb_hash(additional) = jsonb_hash(parsed)) AS same_hash,
	   count(*) FILTER (WHERE identical(additional, parsed)) AS same_bytes
FROM reports JOIN objects USING (observed_at);
SELECT count(*) FILTER (WHERE additional ->> key = body) AS found, 40 * 41 / 2 AS expected,
	   count(*) FILTER (WHERE additional ? 'ZZ9') AS absent
FROM reports, groups;
SELECT count(*) AS groups FROM (SELECT additional, count(*) FROM reports GROUP BY 1) AS each;
