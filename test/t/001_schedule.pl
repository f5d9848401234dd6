# The preloaded worker fills summaries, keeps their schedules in every database, and backs off.
use strict;
use warnings;

use NcdcNode;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = NcdcNode->launch('main');
my $folder = new_folder(a => report(1950, 10));
my $years = q{SELECT string_agg(year || ':' || max_temp_c, ' ' ORDER BY year) FROM t_yearly};
my @databases = qw(one two three four);

for my $database (@databases)
{
	$node->add_database($database);
	my (undef, $summary, $messages) =
	  $node->psql($database, "SELECT ncdc.summarize(ncdc.attach('t', '$folder'), '0.3 s')");
	is("$summary$messages", 't_yearly', "$database: summarize returns without a warning");
}
$node->becomes($years, '1950:10.0', "$_: the worker fills the summary", $_) for @databases;

write_file("$folder/b", report(1951, -3));
$node->becomes($years, '1950:10.0 1951:-3.0', "$_: and keeps it current", $_) for @databases;

$node->sql('ALTER DATABASE two RENAME TO renamed; DROP DATABASE three');
$node->sql('CREATE DATABASE copied TEMPLATE four');
unlink "$folder/a";
$node->becomes($years, '1951:-3.0', "the schedule goes on in a $_ database", $_)
  for qw(renamed copied);
$node->sql("DROP DATABASE $_") for qw(one renamed four copied);

$node->sql(
	qq{CREATE EXTENSION ncdc_fdw;
	   SELECT ncdc.summarize(ncdc.attach('on_request', '$folder'), NULL);
	   BEGIN;
	   SELECT ncdc.summarize(ncdc.attach('undone', '$folder'));
	   ROLLBACK;
	   SELECT ncdc.summarize(ncdc.attach('t', '$folder'))});
$node->becomes(
	q{SELECT string_agg(source || ' ' || state, ', ' ORDER BY source) FROM ncdc.summaries},
	'on_request pending, t ok',
	'an hourly summary is filled at once, but not one on request or one that was rolled back');
$node->becomes(
	q{SELECT string_agg(backend_type, ',') FROM pg_stat_activity
	  WHERE backend_type LIKE 'ncdc_fdw%' AND (datid IS NOT NULL OR wait_event = 'Extension')},
	'ncdc_fdw launcher',
	'only the launcher stays, asleep and in no database');

write_file("$folder/c", report(1952, 7));
$node->sql(q{SELECT ncdc.summarize('t', '0.05 s')});
$node->becomes($years, '1951:-3.0 1952:7.0', 'a new schedule starts at once');

write_file("$folder/d", report(1953, 1), "cut short\n");
$node->becomes(q{SELECT count(*) >= 4 FROM ncdc.refreshes WHERE state = 'failed'},
	't', 'a refresh that fails is tried again');
like(
	$node->sql(q{SELECT last_error FROM ncdc.summaries WHERE source = 't'::regclass}),
	qr{\Q$folder\E/d", line 2},
	'the status names the cause');
is( $node->sql(
		q{SELECT bool_and(pause >= interval '0.05 s' * 2 ^ (attempt - 1))
		  FROM (SELECT started_at - lag(finished_at) OVER w AS pause, row_number() OVER w AS attempt
				FROM ncdc.refreshes WHERE state = 'failed'
				WINDOW w AS (ORDER BY finished_at)) AS failures}),
	't',
	'the pause doubles after each failure');
is($node->sql($years), '1951:-3.0 1952:7.0', 'the last result stays');

$node->sql("SELECT ncdc.summarize(ncdc.attach('other', '$folder/c'))");
$node->becomes('SELECT year FROM other_yearly', '1952', 'other summaries are not held up');

write_file("$folder/d", report(1953, 1));
$node->becomes(q{SELECT state, last_error FROM ncdc.summaries WHERE source = 't'::regclass},
	'ok|', 'a mended file clears the error');

# As after many failures, the next attempt is minutes away, and the launcher has had time to learn it.
write_file("$folder/d", report(1953, 1), "cut short\n");
$node->sql(q{UPDATE ncdc.states SET failures = 20 WHERE source = 't'::regclass})
  until $node->sql(q{SELECT next_refresh_at > now() + '5 min' FROM ncdc.summaries
					 WHERE source = 't'::regclass}) eq 't';
sleep 2;
unlink "$folder/d";
$node->sql(q{SELECT ncdc.refresh('t')});
unlink "$folder/b";
$node->becomes($years, '1952:7.0', 'a refresh on request ends the pause');

$node->sql("SELECT ncdc.cache(ncdc.attach('both_kinds', '$folder/c'), every => '1 day')");
$node->becomes('SELECT state FROM ncdc.caches', 'ok', 'a cache needs no summary');
$node->sql(q{SELECT ncdc.unsummarize(source) FROM ncdc.summaries});
sleep 1;
$node->sql(q{SELECT ncdc.summarize('both_kinds', NULL)});
$node->becomes('SELECT year FROM both_kinds_yearly', '1952', 'its schedule serves one on request');

$node->add_database('odd');
$node->sql(
	q{ALTER DATABASE odd SET default_transaction_read_only = on;
	  ALTER DATABASE odd SET default_transaction_isolation = serializable;
	  ALTER DATABASE odd SET datestyle = 'SQL, DMY';
	  ALTER DATABASE odd SET row_security = off});
$node->sql("BEGIN READ WRITE; SELECT ncdc.summarize(ncdc.attach('t', '$folder/c')); COMMIT", 'odd');
$node->becomes('SELECT max_date FROM t_yearly',
	'01/06/1952', "a database's own settings do not stop the worker", 'odd');

unlike(
	slurp_file($node->logfile),
	qr/PANIC|by signal|WARNING|deadlock/,
	'the log has no crash or warning');

done_testing();
