# A cache survives restarts and crashes, is in no backup or dump, and leaves no orphan.
use strict;
use warnings;

use NcdcNode;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep);

my $node = NcdcNode->launch('main', init => [ allows_streaming => 1 ]);
my $folder = new_folder(a => report(1950, 10), b => report(1951, 11));
my $answer = 'SELECT count(*), max(temp_c) FROM t';
my $status = 'SELECT state, files FROM ncdc.caches';

sub files_from_cache
{
	my ($server, $database) = @_;

	return ($server->sql("EXPLAIN (ANALYZE) $answer", $database) =~ /From Cache: (\d+)/)[0];
}

sub eventually
{
	my ($condition, $name) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	sleep 0.02 until $condition->() || time > $deadline;
	return ok($condition->(), $name);
}

$node->add_database('original');
$node->sql("SELECT ncdc.cache(ncdc.attach('t', '$folder'), '{temp_c}', '0.2 s')", 'original');
$node->becomes($status, 'ok|2', 'the worker fills it', 'original');
write_file("$folder/c", report(1952, 12));
$node->becomes($status, 'ok|3', 'and keeps it current', 'original');
$node->sql("SELECT ncdc.cache('t', '{temp_c}', '1 day'), ncdc.refresh('t')", 'original');

$node->restart;
is(files_from_cache($node, 'original'), 3, 'it survives a restart');
$node->stop('immediate');
$node->start;
is(files_from_cache($node, 'original'), 3, 'and a crash');

$node->backup('base');
is_deeply([ glob $node->backup_dir . '/base/ncdc_fdw/*' ], [], 'a base backup leaves it out');
my $standby = bless PostgreSQL::Test::Cluster->new('standby'), 'NcdcNode';
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
is($standby->sql($answer, 'original'), '3|12.0', 'a standby reads the files');
like(
	($standby->psql('original', "SELECT ncdc.cache('t')"))[2],
	qr/cannot execute ncdc.cache\(\) during recovery/,
	'and refuses to cache');
$standby->promote;
$standby->sql("SELECT ncdc.refresh('t')", 'original');
is(files_from_cache($standby, 'original'), 3, 'once promoted, it fills its own');
$standby->stop;

local $ENV{PGPORT} = $node->port;
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'original' ], 'dump');
$node->sql('CREATE DATABASE restored; CREATE DATABASE copied TEMPLATE original');
command_ok([ 'pg_restore', '--exit-on-error', '-d', 'restored', $dump ], 'restore');
$node->becomes('SELECT columns, every, state, files FROM ncdc.caches',
	'{temp_c}|1 day|ok|3', 'a restored cache has its settings, and is filled', 'restored');
is($node->sql($answer, 'copied'), '3|12.0', 'a copied database reads the files');
$node->sql("SELECT ncdc.refresh('t')", 'copied');
is(files_from_cache($node, 'copied'), 3, 'until it has a cache of its own');

my $place = $node->sql('SELECT directory FROM ncdc.caches', 'copied');
$node->sql('DROP DATABASE copied');
eventually(sub { !-e $place }, 'the cache of a dropped database goes');
is(files_from_cache($node, 'original'), 3, 'and the original keeps its own');

# A fill that would take minutes, killed once it has written something.
$folder = endless_folder();
$node->sql("CREATE EXTENSION ncdc_fdw; SELECT ncdc.cache(ncdc.attach('t', '$folder', 'words'))");
$place = $node->sql('SELECT directory FROM ncdc.caches');
eventually(sub { my @packs = glob "$place/*.pack"; @packs > 1 }, 'a long fill writes packs');
my @unfinished = glob "$place/*.pack";
kill 'KILL', $node->await_process('refresh', "datname = 'postgres'");
write_file("$folder/$_.gz", "a few words\n") for 1 .. 4;
$node->becomes($status, 'ok|4', 'after a kill, the next fill ends');
is($node->sql('SELECT count(*) FROM t'), '12', 'and is right');
is_deeply([ grep { -e } @unfinished ], [], 'and no pack of the first is left');

# A limit on file size stands in for a full disk.
SKIP:
{
	skip 'needs prlimit', 3 if !run_log([ 'prlimit', '--version' ]);
	my $limited = NcdcNode->launch('limited', init => [ extra => ['--wal-segsize=1'] ]);
	my ($postmaster) = slurp_file($limited->data_dir . '/postmaster.pid') =~ /^(\d+)/;

	$folder = new_folder(a => join ' ', map { "a-rather-long-word-$_" } 1 .. 100_000);
	$limited->sql(
		"CREATE EXTENSION ncdc_fdw; SELECT ncdc.cache(ncdc.attach('t', '$folder', 'words'), NULL, NULL)");
	system_or_bail('prlimit', "--pid=$postmaster", '--fsize=2000000:');
	$limited->sql("SELECT ncdc.refresh('t')");
	like(
		$limited->sql('SELECT files, bytes < 100000, last_error FROM ncdc.caches'),
		qr/^0\|t\|.*could not be written/,
		'a write that fails leaves the file uncached, and says so');
	is($limited->sql('SELECT count(*) FROM t'), '100000', 'queries are right');
	system_or_bail('prlimit', "--pid=$postmaster", '--fsize=unlimited:');
	is($limited->sql("SELECT FROM ncdc.refresh('t'); SELECT files, last_error FROM ncdc.caches"),
		'1|', 'with room, the next refresh mends it');
}

done_testing();
