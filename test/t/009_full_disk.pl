# A refresh that cannot write keeps the last summary.  A limit on file size stands in for a full disk.
use strict;
use warnings;

use NcdcNode;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'needs prlimit' if !run_log([ 'prlimit', '--version' ]);

# Segments of the write-ahead log must stay below the limit.
my $node = NcdcNode->launch(
	'main',
	init => [ extra => ['--wal-segsize=1'] ],
	settings => 'max_parallel_workers_per_gather = 0');
my ($postmaster) = slurp_file($node->data_dir . '/postmaster.pid') =~ /^(\d+)/;

# Only processes that start later inherit the limit.
sub limit_file_size
{
	system_or_bail('prlimit', "--pid=$postmaster", "--fsize=$_[0]:");
	return;
}

$node->sql('CREATE EXTENSION ncdc_fdw');
for my $case ([ '64kB', qr/pgsql_tmp|temporary file/ ], [ '64MB', qr/could not extend file/ ])
{
	my ($work_mem, $error) = @$case;
	my $folder = new_folder(a => "old words\n");

	$node->sql("ALTER DATABASE postgres SET work_mem = '$work_mem'");
	$node->sql("SELECT ncdc.summarize(ncdc.attach('t', '$folder', 'words'), '0.2 s')");
	$node->becomes('SELECT count(*) FROM t_counts', '2', "$work_mem: the first refresh");

	limit_file_size(2 * 1024 * 1024);
	write_file("$folder/b", map { "a-rather-long-word-$_\n" } 1 .. 150_000);
	$node->becomes('SELECT state FROM ncdc.summaries', 'failed', "$work_mem: the next one fails");
	like($node->sql('SELECT last_error FROM ncdc.summaries'), $error, "$work_mem: and says why");
	is($node->sql('SELECT count(*) FROM t_counts; SELECT count(*) FROM t'),
		"2\n150002", "$work_mem: the summary stays, and queries are right");

	limit_file_size('unlimited');
	$node->becomes('SELECT count(*), sum(occurrences) FROM t_counts',
		'150002|150002', "$work_mem: with room, the next refresh is right");
	$node->sql('DROP FOREIGN TABLE t');
	is($node->sql('SELECT count(*) FROM pg_ls_tmpdir()'), '0', "$work_mem: no file is left");
	$node->sql('VACUUM FULL ncdc.file_index');
}

done_testing();
