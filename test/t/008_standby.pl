# A standby reads summaries and uses the index.  Its worker starts at promotion.
use strict;
use warnings;

use NcdcNode;
use Test::More;

my $primary = NcdcNode->launch('primary', init => [ allows_streaming => 1 ]);
my $folder = new_folder(a => report(1950, 10), b => report(1951, 11));

$primary->sql(
	"CREATE EXTENSION ncdc_fdw; SELECT ncdc.summarize(ncdc.attach('t', '$folder'), '0.2 s')");
$primary->backup('base');
my $standby = bless PostgreSQL::Test::Cluster->new('standby'), 'NcdcNode';
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

write_file("$folder/c", report(1952, 12));
$standby->becomes('SELECT max(year) FROM t_yearly', '1952', 'refreshes reach the standby');
$primary->stop;

write_file("$folder/a", report(1950, 40));
like(
	$standby->sql('EXPLAIN (ANALYZE) SELECT max(temp_c) FROM t'),
	qr/Files Read: 1\n.*Files From Summary: 2\n/s,
	'a query there uses the index');
is($standby->sql('SELECT max(temp_c) FROM t'), '40.0', 'and is not stale');
is($standby->sql(q{SELECT count(*) FROM pg_stat_activity WHERE backend_type LIKE 'ncdc_fdw%'}),
	'0', 'no worker runs there');

for my $function (qw(summarize refresh unsummarize))
{
	my (undef, undef, $error) = $standby->psql('postgres', "SELECT ncdc.$function('t')");
	like($error, qr/cannot execute ncdc.$function\(\) during recovery/, "$function is refused");
}

$standby->promote;
$standby->becomes('SELECT max(max_temp_c) FROM t_yearly', '40.0', 'promotion starts the worker');

done_testing();
