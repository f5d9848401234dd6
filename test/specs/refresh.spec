# Refreshes of one summary take turns with each other and with DDL.  Readers never wait.

setup
{
	CREATE EXTENSION ncdc_fdw;
	CREATE FUNCTION words_file() RETURNS text
		RETURN current_setting('data_directory') || '/ncdc_fdw_words.txt';
	CREATE PROCEDURE write_words(words text) LANGUAGE plpgsql AS
		$$ BEGIN EXECUTE format('COPY (SELECT %L) TO %L', words, words_file()); END $$;
	CREATE PROCEDURE await_worker(expected text) LANGUAGE plpgsql AS $$
	BEGIN
		WHILE NOT EXISTS (SELECT FROM t_counts WHERE word = expected) LOOP
			PERFORM pg_sleep(0.01);
		END LOOP;
	END $$;
	CALL write_words('old old');
	DO $$ BEGIN PERFORM ncdc.summarize(ncdc.attach('t', words_file(), 'words'), NULL); END $$;
	DO $$ BEGIN PERFORM ncdc.refresh('t'); END $$;
	CALL write_words('new new new');
}

teardown
{
	SET client_min_messages = warning;
	DROP EXTENSION IF EXISTS ncdc_fdw CASCADE;
	DROP ROUTINE words_file, write_words, await_worker;
}

session a
setup				{ SET client_min_messages = error; BEGIN; }
step a_refresh		{ SELECT files_read, files_unchanged FROM ncdc.refresh('t'); }
step a_schedule		{ SELECT ncdc.summarize('t', '0.05 s'); }
step a_on_request	{ SELECT ncdc.summarize('t', NULL); }
step a_regroup		{ SELECT ncdc.summarize('t', NULL, group_by => ARRAY['file']); }
step a_unsummarize	{ SELECT FROM ncdc.unsummarize('t'); }
step a_drop			{ DROP FOREIGN TABLE t; }
step a_alter		{ ALTER FOREIGN TABLE t OPTIONS (ADD on_error 'ignore'); }
step a_query		{ SELECT count(*) FROM t; }
step a_lock		{ LOCK t_counts IN ACCESS SHARE MODE; }
step a_commit		{ COMMIT; }
step a_rollback		{ ROLLBACK; }

session b
setup				{ SET client_min_messages = error; }
step b_snapshot		{ BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t_counts; }
step b_refresh		{ SELECT files_read, files_unchanged FROM ncdc.refresh('t'); }
step b_schedule		{ SELECT ncdc.summarize('t', '0.05 s'); }
step b_drop			{ DROP FOREIGN TABLE t; }
step b_drop_all		{ DROP EXTENSION ncdc_fdw CASCADE; }
step b_read			{ TABLE t_counts; SELECT word, count(*) FROM t GROUP BY word; }
step b_old_snapshot	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; }
step b_regroup		{ SELECT ncdc.summarize('t', NULL, group_by => ARRAY['file']); }
step b_drop_summary	{ DROP TABLE t_counts; }
step b_reindex		{ REINDEX TABLE ncdc.file_index; }
step b_commit		{ COMMIT; }

session reader
step summary		{ SELECT word, occurrences FROM t_counts; }
step source			{ SELECT word, count(*) FROM t GROUP BY word; }
step state			{ SELECT state FROM ncdc.summaries; }
step rewrite		{ CALL write_words('newest'); }
step await_new		{ CALL await_worker('new'); }
step await_newest	{ CALL await_worker('newest'); }
step index_rows		{ SELECT count(*) FROM ncdc.file_index; }
step traces			{ SELECT (SELECT count(*) FROM ncdc.schedules) + (SELECT count(*) FROM ncdc.states)
							 + (SELECT count(*) FROM ncdc.history) AS traces; }
step unsummarize	{ SELECT FROM ncdc.unsummarize('t'); }
step summarize		{ SELECT FROM ncdc.summarize('t', NULL), ncdc.refresh('t'); }

# Until the commit, readers have the old summary and the new files.
permutation a_refresh summary source state a_commit summary
permutation b_snapshot a_refresh a_commit b_read b_commit

# The second refresh waits, and then reads only what the first has left.
permutation a_refresh b_refresh a_commit summary
permutation a_refresh b_refresh a_rollback summary

# One whose snapshot is older than the last refresh fails, and doubles nothing.
permutation b_snapshot a_refresh a_commit b_refresh b_commit summary

# The worker starts at commit, and takes turns with a refresh on request.
permutation a_schedule summary a_commit await_new summary
permutation b_schedule await_new a_refresh rewrite summary a_commit await_newest summary

# DDL waits for a refresh, and leaves nothing of it.
permutation a_refresh b_drop a_commit index_rows
permutation a_refresh b_drop_all a_commit

# A refresh waits for DDL, and follows it.
permutation a_alter b_refresh a_commit summary
permutation a_regroup b_refresh a_commit summary
permutation a_on_request b_refresh a_regroup a_commit summary
permutation a_on_request b_refresh a_refresh a_commit summary
permutation a_unsummarize b_refresh a_commit index_rows
permutation a_unsummarize b_refresh a_rollback summary
permutation a_drop b_refresh a_rollback summary

# An old snapshot hides nothing from a drop, and a refresh under one says what has happened.
permutation unsummarize b_old_snapshot summarize b_drop b_commit traces index_rows
permutation b_old_snapshot unsummarize b_refresh b_commit
permutation b_old_snapshot unsummarize summarize b_refresh b_commit

# No deadlock: a query keeps no lock on the index, and no call holds one lock while it awaits the other.
permutation a_query b_reindex a_refresh a_commit
permutation a_lock b_regroup a_on_request a_refresh a_commit
permutation a_on_request b_regroup a_regroup a_commit
permutation a_on_request b_drop_summary a_refresh a_commit traces
