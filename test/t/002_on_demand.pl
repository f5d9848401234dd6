# Without shared_preload_libraries the worker starts on demand, and says when it has stopped.
use strict;
use warnings;

use NcdcNode;
use Test::More;

my $node = NcdcNode->launch('main', preload => 0);
my $folder = new_folder(a => report(1950, 10));
my $processes = q{SELECT count(*) FROM pg_stat_activity WHERE backend_type LIKE 'ncdc_fdw%'};
my $latest = 'SELECT max(year) FROM t_yearly';

$node->sql('CREATE EXTENSION ncdc_fdw');
$node->add_database('second');
for my $database (qw(postgres second))
{
	my (undef, undef, $warning) =
	  $node->psql($database, "SELECT ncdc.summarize(ncdc.attach('t', '$folder'), '0.2 s')");
	like($warning, qr/WARNING.*restart.*shared_preload_libraries/s, "$database: summarize warns");
	$node->becomes($latest, '1950', "$database: the worker fills the summary", $database);
}

$node->sql('SELECT pg_terminate_backend(' . $node->await_process('launcher') . ', 60000)');
write_file("$folder/b", report(1951, 11));
$node->becomes($latest, '1951', "$_: the schedule outlives a terminated launcher", $_)
  for qw(postgres second);

my $hold = $node->hold_refreshes;
$node->await_held_worker;
$node->stop('immediate');
$hold->{run}->kill_kill;
$node->start;
like(
	$node->sql('SELECT state, last_error FROM ncdc.summaries'),
	qr/^(?!running).*shared_preload_libraries/,
	'after a restart in mid-refresh the status says that the schedule has stopped');
is($node->sql($processes), '0', 'and so it has');

write_file("$folder/c", report(1952, 12));
$node->sql(q{SELECT ncdc.refresh('t')});
$node->becomes($latest, '1952', 'one refresh takes up the schedules of all databases', 'second');

$node->sql(q{SELECT ncdc.unsummarize('t')}, $_) for qw(postgres second);
$node->becomes($processes, '0', 'the launcher ends with the last schedule');

$node->sql(q{SELECT ncdc.summarize('t')});
$node->becomes($latest, '1952', 'and starts again with the next');

done_testing();
