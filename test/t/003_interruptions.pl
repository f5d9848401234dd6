# Whatever ends a refresh, the last complete summary stays and the next refresh is right.
use strict;
use warnings;

use IO::Compress::Gzip qw(gzip);
use NcdcNode;
use Test::More;

my $node = NcdcNode->launch('main', settings => 'max_parallel_workers_per_gather = 0');
my $folder = new_folder(a => report(1950, 0));
my $summary = 'SELECT year, max_temp_c FROM t_yearly';

$node->sql(
	"CREATE EXTENSION ncdc_fdw; SELECT ncdc.summarize(ncdc.attach('t', '$folder'), '0.2 s')");
$node->becomes($summary, '1950|0.0', 'the first refresh');

sub signal_launcher
{
	my ($function) = @_;

	return $node->sql("SELECT $function(" . $node->await_process('launcher') . ')');
}

my @interruptions = (
	[ 'a cancelled worker', sub { $node->sql("SELECT pg_cancel_backend($_[0])") } ],
	[ 'a terminated worker', sub { $node->sql("SELECT pg_terminate_backend($_[0])") } ],
	[ 'a terminated launcher', sub { signal_launcher('pg_terminate_backend') } ],
	[ 'a restart', sub { $node->restart } ],
	[ 'a killed worker', sub { kill 'KILL', $_[0] } ],
	[ 'a killed launcher', sub { kill 'KILL', $node->await_process('launcher') } ],
	[ 'a crash', sub { $node->stop('immediate'); $node->start } ]);
my $degrees = 0;

for (@interruptions)
{
	my ($name, $interrupt) = @$_;
	my $hold = $node->hold_refreshes;
	my $worker = $node->await_held_worker;

	write_file("$folder/a", report(1950, $degrees + 1));
	is($node->sql("$summary; SELECT state FROM ncdc.summaries"),
		"1950|$degrees.0\nrunning", "$name: readers see the last result meanwhile");
	my $since = $node->sql('SELECT now()');
	$interrupt->($worker);
	$node->becomes(
		"SELECT count(*) FROM pg_stat_activity WHERE pid = $worker AND xact_start < '$since'",
		'0', "$name: the refresh ends");
	$hold->{run}->kill_kill;

	$degrees++;
	$node->becomes($summary, "1950|$degrees.0", "$name: the next refresh is right");
	is($node->sql("SELECT count(*) FROM ncdc.refreshes WHERE finished_at > '$since' AND error <> ''"),
		'1', "$name: the history has the failure");
}

my $launcher = $node->await_process('launcher');
signal_launcher('pg_cancel_backend');
write_file("$folder/a", report(1950, 30));
$node->becomes($summary, '1950|30.0', 'the schedule outlives a cancelled launcher');
is($node->await_process('launcher'), $launcher, 'which goes on');
$node->sql('DROP FOREIGN TABLE t');

# Stored without compression, four of these are as much as a refresh reads between commits.
my $text = report(1960, 5) x 125_000;
gzip(\$text, \my $packed, Level => 0) or die 'could not compress';
$folder = new_folder(map { ("$_.gz" => $packed) } 1 .. 6);
my $hold = $node->hold_refreshes;
$node->sql("SELECT ncdc.summarize(ncdc.attach('large', '$folder'), '0.2 s')");
my $worker = $node->await_held_worker;
is($node->sql('SELECT count(*) FROM large_yearly'), '0', 'a first refresh shows no partial result');
kill 'KILL', $worker;
$hold->{run}->kill_kill;
$node->becomes(
	q{SELECT files_read, files_unchanged FROM ncdc.refreshes WHERE state = 'ok'
	  ORDER BY finished_at LIMIT 1},
	'0|6', 'after a crash it goes on from the files that it had finished');
is($node->sql('SELECT year, readings FROM large_yearly'), '1960|750000', 'and counts each once');

done_testing();
