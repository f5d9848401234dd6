-- Each type's partial states, whose layout is private to PostgreSQL, give its own results.
\getenv top PG_ABS_SRCDIR
\i :top/test/data/setup.sql
\set isd :folder/isd

CREATE FOREIGN TABLE typed (
	station text,
	year integer,
	month integer,
	int2 smallint OPTIONS (field 'wind_dir_deg'),
	int4 integer OPTIONS (field 'wind_dir_deg'),
	int8 bigint OPTIONS (field 'wind_dir_deg'),
	whole numeric OPTIONS (field 'wind_dir_deg'),
	tenths numeric OPTIONS (field 'temp_c'),
	wider numeric(30, 21) OPTIONS (field 'temp_c')
) SERVER ncdc OPTIONS (format 'isd', path :'isd');
CREATE TABLE heap.typed AS
SELECT station, year, month, wind_dir_deg::int2 AS int2, wind_dir_deg::int4 AS int4,
	   wind_dir_deg::int8 AS int8, wind_dir_deg AS whole, temp_c AS tenths,
	   temp_c::numeric(30, 21) AS wider
FROM heap.isd;

CREATE FUNCTION tools.half_of(month integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE
AS $$ BEGIN RETURN month / 6; END $$;

-- Some groups have only NULLs, and a user's function as a key has PostgreSQL merge several states.
SELECT name, shape, compare.*
FROM unnest('{int2, int4, int8, int2::int8, int4::numeric, whole, tenths, wider, tenths / 7}'::text[]) AS name,
	 unnest(ARRAY['', 'WHERE year = 1900', 'GROUP BY station, year, month',
				  'GROUP BY half_of(month)']) AS shape,
	 compare(format('SELECT count(%1$s), min(%1$s), max(%1$s), sum(%1$s), avg(%1$s), stddev(%1$s) FROM typed %2$s',
					name, shape));

-- Sums of every sign and length, with zero digits at either end.  Each day has three readings.
CREATE TABLE heap.sums AS
SELECT (date '2000-01-01' + (row_number() OVER (ORDER BY sign, digits, shift) - 1)::integer / 3)::text AS day,
	   trim_scale(sign * digits * 0.000001 * 10::numeric ^ shift) AS temp_c
FROM unnest('{1, -1}'::integer[]) AS sign, unnest('{0, 1, 5, 9998, 10001}'::integer[]) AS digits,
	 generate_series(0, 6) AS shift;
SELECT string_agg(format(E'%s %s\n', replace(day, '-', ''), temp_c), '') AS lines FROM heap.sums \gset
CALL write_file('sums', :'lines');
SELECT ncdc.attach('sums', in_folder('sums'), 'readings');
SELECT * FROM compare('SELECT day, sum(temp_c), avg(temp_c), min(temp_c) FROM sums GROUP BY day');
SELECT * FROM compare('SELECT avg(temp_c), sum(temp_c) FROM sums GROUP BY left(day, 9)');

-- sum and avg share the state of whichever comes first.
SELECT * FROM compare('SELECT avg(temp_c), sum(temp_c) FROM sums GROUP BY day');
SELECT * FROM compare('SELECT avg(temp_c) FILTER (WHERE temp_c > 0), sum(temp_c) FILTER (WHERE temp_c > 0)
					   FROM sums GROUP BY day');
