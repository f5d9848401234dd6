# Schedules come back from a dump with no extra steps, while the worker runs.  The index does not.
use strict;
use warnings;

use NcdcNode;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = NcdcNode->launch('main');
my $folder = new_folder(a => report(1950, 10), b => report(1951, 11));
my $dumps = PostgreSQL::Test::Utils::tempdir;
my $settings = q{SELECT source, summary, every, group_by, relowner::regrole, relacl
				 FROM ncdc.summaries JOIN pg_class ON oid = summary ORDER BY source::text};

$node->add_database('original');
$node->sql(
	qq{CREATE ROLE alice; CREATE ROLE bob; CREATE SCHEMA "it's";
	   SELECT ncdc.attach('"it''s".t', '$folder'), ncdc.attach('on_request', '$folder');
	   ALTER FOREIGN TABLE "it's".t OWNER TO alice; GRANT USAGE ON SCHEMA "it's" TO alice;
	   SELECT ncdc.summarize('"it''s".t', '1 day', group_by => '{station}');
	   SELECT ncdc.cache('on_request', '{year}', NULL);
	   SELECT ncdc.summarize('on_request', NULL), ncdc.refresh('on_request');
	   GRANT SELECT ON "it's".t_yearly TO bob},
	'original');
$node->becomes(q{SELECT bool_and(state = 'ok') FROM ncdc.summaries}, 't', 'filled', 'original');

local $ENV{PGPORT} = $node->port;
command_ok([ 'pg_dump', '-f', "$dumps/plain", 'original' ], 'plain dump');
command_ok([ 'pg_dump', '--inserts', '-f', "$dumps/inserts", 'original' ], 'dump with INSERT');
command_ok([ 'pg_dump', '-Fd', '-j2', '-f', "$dumps/folder", 'original' ], 'parallel dump');
unlike(slurp_file("$dumps/plain"), qr/file_index/, 'the index is not dumped');
write_file("$folder/c", report(1952, 12));

# A restore may load the schedules long before the summaries' rows.
my $slow = slurp_file("$dumps/plain");
$slow =~ s/^(COPY ncdc\.schedules .*?^\\\.\n)//ms or die 'the dump has no schedules';
my $schedules = $1;
$slow =~ s/^(?=COPY )/${schedules}SELECT pg_catalog.pg_sleep(1.5);\n/m;
write_file("$dumps/slow", $slow);

my @psql = qw(psql -X -q -v ON_ERROR_STOP=1);
my @pg_restore = qw(pg_restore --exit-on-error);
my %restores = (
	plain => [ @psql, '-f', "$dumps/plain" ],
	inserts => [ @psql, '-f', "$dumps/inserts" ],
	slow => [ @psql, '-f', "$dumps/slow" ],
	one_transaction => [ @pg_restore, '-1', "$dumps/folder" ],
	parallel => [ @pg_restore, '-j4', "$dumps/folder" ],
	over_a_copy => [ @pg_restore, '--clean', "$dumps/folder" ]);

for my $database (sort keys %restores)
{
	$node->sql("CREATE DATABASE $database" . ($database eq 'over_a_copy' ? ' TEMPLATE original' : ''));
	command_ok([ @{ $restores{$database} }, '-d', $database ], "$database: restored");
	is($node->sql($settings, $database), $node->sql($settings, 'original'), "$database: settings");
	$node->becomes(q{SELECT string_agg(year::text, ' ' ORDER BY year) FROM "it's".t_yearly},
		'1950 1951 1952', "$database: the worker refreshes, and no row is doubled", $database);
	is($node->sql('SELECT count(*) FROM on_request_yearly', $database),
		'2', "$database: a summary on request keeps its rows");
	is( $node->sql(
			q{DROP FOREIGN TABLE on_request; SELECT to_regclass('on_request_yearly') IS NULL},
			$database),
		't',
		"$database: and still goes with its source");
}

my $years = q{SELECT string_agg(year::text, ' ' ORDER BY year) FROM "it's".t_yearly};

sub restore
{
	my ($database, @options) = @_;

	command_ok([ 'pg_dump', @options, '-f', "$dumps/$database", 'original' ], "$database: dumped");
	$node->sql("CREATE DATABASE $database");
	command_ok([ @psql, '-f', "$dumps/$database", $database ], "$database: restored");
	return;
}

restore('no_source', '-T', 'on_request');
restore('no_summary', '-T', 'on_request_yearly');
for my $database (qw(no_source no_summary))
{
	is($node->sql('SELECT source FROM ncdc.schedules', $database),
		q{"it's".t}, "$database: the other schedule is kept");
	$node->becomes($years, '1950 1951 1952', "$database: and runs", $database);
}
is($node->sql('SELECT source, columns FROM ncdc.caches', 'no_summary'),
	'on_request|{year}', 'a cache returns without the summary of its source');
restore('no_schema', '-N', q{"it's"});
is($node->sql('SELECT source FROM ncdc.summaries', 'no_schema'), 'on_request', 'also without a schema');

restore('no_data', '-s');
$node->sql(
	q{SELECT ncdc.summarize('"it''s".t', group_by => '{month}'), ncdc.summarize('on_request')},
	'no_data');
$node->becomes($years, '1950 1951 1952', 'summarize takes up a restored summary', 'no_data');
is( $node->sql(q{SELECT to_jsonb(t) ? 'station', month, has_table_privilege('bob', tableoid, 'SELECT')
				 FROM "it's".t_yearly t LIMIT 1}, 'no_data'),
	'f|6|t', 'with its new keys and its old grants');

restore('no_triggers', '-s');
command_ok([ @pg_restore, '-a', '--disable-triggers', '-d', 'no_triggers', "$dumps/folder" ],
	'data restored with triggers disabled');
$node->becomes($years, '1950 1951 1952', 'the schedule starts', 'no_triggers');
is( $node->sql(
		q{DROP FOREIGN TABLE on_request;
		  SELECT to_regclass('on_request_yearly') IS NULL, bool_and(tgenabled = 'A')
		  FROM pg_trigger WHERE tgrelid IN ('ncdc.schedules'::regclass, 'ncdc.cache_schedules'::regclass)},
		'no_triggers'),
	't|t', 'a summary goes with its source, and the triggers are as they were');

done_testing();
