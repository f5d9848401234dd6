# When a concurrent update makes PostgreSQL check a row again, a subquery's pushed aggregate
# is computed anew, for the row as it is now.

setup
{
	CREATE EXTENSION ncdc_fdw;
	DO $$
	DECLARE
		path text := current_setting('data_directory') || '/ncdc_fdw_recheck.txt';
	BEGIN
		EXECUTE format('COPY (SELECT %L) TO %L', 'rain rain snow snow snow', path);
		PERFORM ncdc.attach('t', path, 'words');
	END $$;
	CREATE TABLE wanted AS SELECT 'rain' AS word, 0::bigint AS found;
}

teardown
{
	SET client_min_messages = warning;
	DROP TABLE wanted;
	DROP EXTENSION ncdc_fdw CASCADE;
}

session a
setup			{ BEGIN; }
step a_touch	{ UPDATE wanted SET found = -1; }
step a_change	{ UPDATE wanted SET word = 'snow'; }
step a_commit	{ COMMIT; }

session b
step b_update	{ UPDATE wanted w SET found = (SELECT count(*) FROM t WHERE word = w.word) RETURNING *; }
step b_lock		{ SELECT word, (SELECT count(*) FROM t WHERE word = w.word) FROM wanted w FOR UPDATE; }
step b_join		{ UPDATE wanted w SET found = n FROM (SELECT word, count(*) AS n FROM t GROUP BY 1) c WHERE c.word = w.word RETURNING w.*; }

permutation a_touch b_update a_commit
permutation a_change b_update a_commit
permutation a_change b_lock a_commit
permutation a_touch b_join a_commit
