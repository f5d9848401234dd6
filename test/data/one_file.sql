\set ECHO none
-- For tests that try many small files.  It follows setup.sql.
\pset null -
\pset format unaligned
\pset footer off

-- The answer to a query on a table t over the content, or else the error.
CREATE FUNCTION answer(content bytea, query text DEFAULT 'SELECT count(*) FROM t',
					   format text DEFAULT NULL, options jsonb DEFAULT '{}') RETURNS text
LANGUAGE plpgsql SET client_min_messages = error AS $$
DECLARE
	detail text;
BEGIN
	CALL write_bytes('one/file', content);
	DROP FOREIGN TABLE IF EXISTS t;
	PERFORM ncdc.attach('t', in_folder('one/file'), format, options);
	RETURN array_to_string(rows_in('files', query), ' ');
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RETURN without_folder(concat_ws(E'\n', SQLERRM, nullif(detail, '')));
END
$$;
CREATE FUNCTION lines(VARIADIC lines text[]) RETURNS bytea
RETURN convert_to(array_to_string(lines, E'\n') || E'\n', 'UTF8');
\set ECHO all
