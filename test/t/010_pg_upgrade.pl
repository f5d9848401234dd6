# pg_upgrade carries summaries over.  No worker may write to either cluster while it runs.
use strict;
use warnings;

use NcdcNode;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes ();

my $old = NcdcNode->launch('old');
my $new = NcdcNode->launch('new');
my $folder = new_folder(a => report(1950, 10));

$old->sql("CREATE EXTENSION ncdc_fdw; SELECT ncdc.summarize(ncdc.attach('t', '$folder'), '0.05 s')");
$old->becomes('SELECT year FROM t_yearly', '1950', 'the old cluster has a summary');
$_->stop for $old, $new;
my $stopped_at = Time::HiRes::time;

# pg_upgrade writes to the current folder.
chdir $new->basedir or die "could not change folder: $!";
command_ok(
	[
		'pg_upgrade', '--no-sync', '-b', $old->config_data('--bindir'),
		'-d', $old->data_dir, '-D', $new->data_dir,
		'-s', $new->host, '-p', $old->port, '-P', $new->port
	],
	'pg_upgrade succeeds');
chdir $ENV{TESTDIR} or die "could not change folder: $!";

$old->adjust_conf('postgresql.conf', 'shared_preload_libraries', q{''});
$old->start;
is($old->sql("SELECT count(*) FROM ncdc.refreshes WHERE finished_at > to_timestamp($stopped_at)"),
	'0', 'the old cluster was left as it was');

$new->start;
write_file("$folder/b", report(1951, 11));
$new->becomes(q{SELECT string_agg(year::text, ' ' ORDER BY year) FROM t_yearly},
	'1950 1951', 'the schedule goes on in the new one');
is($new->sql(q{DROP FOREIGN TABLE t; SELECT to_regclass('t_yearly') IS NULL}),
	't', 'and the summary still goes with its source');

done_testing();
