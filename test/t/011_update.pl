# What release 1.0.0 stored works after ALTER EXTENSION UPDATE, and after its dump is restored.
use strict;
use warnings;

use NcdcNode;
use PostgreSQL::Test::Utils;
use Test::More;

my $release = $ENV{NCDC_OLD_RELEASE}
  or plan skip_all => 'scripts/test builds release 1.0.0 from the history, and there is none';

ok( slurp_file('sql/ncdc_fdw--1.0.0.sql') eq slurp_file("$release/sql/ncdc_fdw--1.0.0.sql"),
	'the script of 1.0.0 is the released one');

# The server tries a library's bare name first, so this link stands in for the new library.
my ($libraries) = run_command([ 'pg_config', '--pkglibdir' ]);
my $old_library = "$libraries/ncdc_fdw";
symlink "$release/ncdc_fdw.so", $old_library or die "could not link $old_library: $!";
END { unlink $old_library if $old_library }

my $node = NcdcNode->launch('main');
my $weather = new_folder(a => report(1950, 10), b => report(1951, 11));
my $trips = new_folder('a.csv' => "tripduration,starttime\n"
	  . join('', map { "$_,2015-06-17 08:00:00\n" } 70, 80, 600));
my $days = new_folder(a => "20170930 30.6\n20170930 10.4\n");
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
local $ENV{PGPORT} = $node->port;

$node->sql('CREATE ROLE alice; CREATE ROLE bob; CREATE DATABASE updated');
$node->sql(<<~"SQL", 'updated');
	CREATE EXTENSION ncdc_fdw VERSION '1.0.0';
	CREATE SCHEMA "it's" AUTHORIZATION alice;
	GRANT USAGE ON SCHEMA "it's" TO bob;
	SELECT ncdc.attach('isd', '$weather', options => '{"timezone": "Europe/Zurich"}'),
		   ncdc.attach('by_date', '$weather'), ncdc.attach('"it''s".trips', '$trips'),
		   ncdc.attach('days', '$days'), ncdc.attach('words', '$days', 'words'),
		   ncdc.attach('dropped', '$weather'), ncdc.attach('checked', '$weather');
	CREATE TABLE parted (year int, temp_c numeric) PARTITION BY RANGE (year);
	CREATE FOREIGN TABLE part PARTITION OF parted FOR VALUES FROM (1900) TO (2000)
		SERVER ncdc OPTIONS (format 'isd', path '$weather');
	ALTER FOREIGN TABLE "it's".trips OWNER TO alice;

	SELECT ncdc.create_views('isd');
	SELECT ncdc.summarize('isd', '1 day', group_by => '{station}'),
		   ncdc.summarize('by_date', '1 day', group_by => '{date}'),
		   ncdc.summarize('"it''s".trips', NULL, bucket_s => 300),
		   ncdc.summarize('part', NULL, group_by => '{report_type,temp_c}'),
		   ncdc.summarize('days', NULL), ncdc.summarize('words', NULL),
		   ncdc.summarize('dropped', NULL), ncdc.summarize('checked', NULL);
	SELECT ncdc.refresh(source) FROM ncdc.summaries;
	CREATE UNIQUE INDEX ON isd_yearly (year);
	ALTER TABLE checked_yearly ADD CHECK (year > 0);

	CREATE VIEW my_reports AS SELECT * FROM isd;
	CREATE VIEW my_hours AS SELECT * FROM isd_hourly;
	CREATE VIEW my_days AS SELECT * FROM isd_daily;
	CREATE VIEW my_years AS SELECT * FROM isd_yearly;
	CREATE VIEW my_status AS SELECT * FROM ncdc.summaries;
	CREATE VIEW my_history AS SELECT * FROM ncdc.refreshes;
	CREATE MATERIALIZED VIEW my_buckets AS SELECT * FROM "it's".trips_durations;
	GRANT SELECT ON isd, isd_hourly, isd_daily, isd_yearly, "it's".trips_durations, my_years TO bob;
	SQL

my $catalog = q{
	SELECT source, summary, every, bucket_s, group_by, relowner::regrole, relacl
	FROM my_status JOIN pg_class ON oid = summary WHERE source::text <> 'dropped'
	ORDER BY source::text};
my $settings = $node->sql($catalog, 'updated');
my %answers = (
	'SELECT year, temp_c FROM my_reports WHERE year < 1952 ORDER BY 1' => "1950|10.0\n1951|11.0",
	'SELECT max(temp_c) FROM parted WHERE year = 1950' => '10.0',
	'SELECT local_time, temp_c, reports FROM my_hours WHERE year = 1950' =>
	  '1950-06-01 13:00:00|10.0|1',
	'SELECT date, high_c FROM my_days WHERE year = 1951' => '1951-06-01|11.0',
	'SELECT date, max_temp_c FROM by_date_yearly WHERE year = 1950' => '1950-06-01|10.0',
	'SELECT report_type, readings FROM part_yearly WHERE temp_c = 11' => 'FM-15|1',
	'SELECT day, avg_temp_c = 20.5 FROM days_daily' => '2017-09-30|t',
	q{SELECT occurrences FROM words_counts WHERE word = '20170930'} => '2',
	'SET ROLE bob; SELECT station, max_temp_c FROM my_years WHERE year = 1951' =>
	  '543210-99999|11.0',
	'SET ROLE bob; SELECT max(temp_c) FROM isd_hourly WHERE year < 1952' => '11.0',
	'SET ROLE bob; SELECT min(low_c) FROM isd_daily' => '10.0',
	q{SET ROLE bob; SELECT label, trips FROM "it's".trips_durations ORDER BY from_s} =>
	  "0-5 min|2\n10-15 min|1");

sub check_answers
{
	my ($database, $when) = @_;

	is($node->sql($_, $database), $answers{$_}, "$when: $_") for sort keys %answers;
	is($node->sql($catalog, $database), $settings, "$when: settings, owners and grants");
	return;
}

check_answers('updated', '1.0.0');
command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'updated' ], 'a dump of 1.0.0');

# A server that does not preload the library is not restarted, and its sessions keep the old one.
my $lazy = NcdcNode->launch('lazy', preload => 0);
$lazy->sql(
	qq{CREATE EXTENSION ncdc_fdw VERSION '1.0.0';
	   SELECT ncdc.summarize(ncdc.attach('t', '$weather'), '1 day'); SELECT ncdc.refresh('t')});
my $old_session = $lazy->background_psql('postgres');
$old_session->query_safe('SELECT max(temp_c) FROM t');

$node->stop;
unlink $old_library;
write_file("$weather/c", report(1952, 12));
$node->start;

$lazy->sql('ALTER EXTENSION ncdc_fdw UPDATE');
$lazy->becomes('SELECT max(date) FROM t_yearly', '1952-01-01', 'an update without a restart');
is($old_session->query_safe('SELECT max(temp_c) FROM t'), '12.0', 'leaves older sessions right');
$old_session->quit;

for my $query (
	'SELECT count(*) FROM isd', 'TABLE my_days', 'ANALYZE isd', q{SELECT ncdc.check('isd')},
	map { "SELECT ncdc.$_('isd')" } qw(refresh summarize unsummarize))
{
	my (undef, undef, $error) = $node->psql('updated', $query);
	like($error, qr/run ALTER EXTENSION ncdc_fdw UPDATE/, "before the update: $query");
}
is($node->sql('SELECT max(year) FROM isd_yearly', 'updated'), '1951', 'summaries can be read');
is($node->psql('updated', 'DROP FOREIGN TABLE dropped; ALTER TABLE parted ALTER year SET STATISTICS 5'),
	0, 'and DDL goes on');
command_ok([ 'pg_dump', '-f', "$dump.between", 'updated' ], 'and so do dumps');

my (undef, undef, $messages) = $node->psql('updated', 'ALTER EXTENSION ncdc_fdw UPDATE');
like($messages, qr/\A[^\n]*WARNING: +the summary of public.checked [^\n]*check constraint[^\n]*\nHINT[^\n]*\z/,
	'the update names the one summary that no refresh accepts');
is($node->sql(q{SELECT count(total_s) FROM "it's".trips_durations}, 'updated'),
	'0', 'a summary on request has its new columns, empty');

$node->sql('CREATE DATABASE restored');
command_ok([ 'pg_restore', '--exit-on-error', '-d', 'restored', $dump ], 'the dump is restored');
$node->sql('DROP FOREIGN TABLE dropped', 'restored');

for my $database (qw(updated restored))
{
	check_answers($database, $database);
	$node->becomes(
		q{SELECT string_agg(concat_ws(':', year, date, max_temp_c), ' ' ORDER BY year) FROM isd_yearly},
		'1950:1950-01-01:10.0 1951:1951-01-01:11.0 1952:1952-01-01:12.0',
		"$database: the worker fills new rows and columns", $database);
	$node->sql(
		q{ALTER TABLE checked_yearly DROP CONSTRAINT checked_yearly_year_check;
		  SELECT ncdc.refresh(source) FROM ncdc.summaries;
		  SELECT ncdc.create_views('isd');
		  REFRESH MATERIALIZED VIEW my_buckets}, $database);
	check_answers($database, "$database and refreshed");
	is($node->sql(q{SELECT total_s FROM "it's".trips_durations ORDER BY from_s}, $database),
		"150\n600", "$database: a refresh fills total_s");
	like(
		$node->sql('EXPLAIN (ANALYZE) SELECT max(temp_c) FROM isd', $database),
		qr/Files From Summary: 3/, "$database: queries use the new index");
	is( $node->sql(
			q{SELECT days, avg_temp_c = 11, max_high_c, max_high_date FROM isd_yearly WHERE year = 1951;
			  SELECT count(*) FROM isd_monthly;
			  ALTER FOREIGN TABLE isd ADD has_ceiling boolean;
			  SELECT ncdc.median(temp_c), bool_and(has_ceiling) FROM isd;
			  SET ROLE bob; SELECT count(*) > 0 FROM ncdc.datasets}, $database),
		"1|t|11.0|1951-06-01\n3\n11|t\nt", "$database: new columns, views and functions");

	$node->sql(q{SELECT ncdc.cache('isd'), ncdc.cache('"it''s".trips')}, $database);
	$node->becomes(q{SELECT string_agg(state || ' ' || files, ', ' ORDER BY files) FROM ncdc.caches},
		'ok 1, ok 3', "$database: old tables can be cached", $database);
	like(
		$node->sql('EXPLAIN (ANALYZE) TABLE my_days', $database),
		qr/Files From Cache: 3/, "$database: and old views use the cache");
	check_answers($database, "$database and cached");
	is($node->sql('SELECT count(*) FROM my_history WHERE error IS NOT NULL', $database),
		'0', "$database: no refresh failed");
	is( $node->sql(
			q{DROP FOREIGN TABLE days; SELECT to_regclass('days_daily') IS NULL,
				(SELECT count(*) FROM ncdc.schedules), (SELECT count(*) FROM ncdc.states)}, $database),
		't|6|6', "$database: a summary goes with its source");
}

my $installation = q{
	SELECT concat_ws(' ', pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
		(SELECT pg_get_functiondef(oid) || coalesce(proacl::text, '') FROM pg_proc
		 WHERE (tableoid, oid) = (classid, objid) AND prokind <> 'a'),
		(SELECT concat_ws(' ', evtevent, evtenabled, evttags) FROM pg_event_trigger
		 WHERE (tableoid, oid) = (classid, objid)),
		(SELECT concat_ws(' ', relacl, reloptions, relreplident, pg_get_viewdef(c.oid),
			ARRAY(SELECT (attname, atttypid::regtype, attnotnull, atthasdef, attstorage)
				  FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum),
			ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = c.oid ORDER BY 1),
			ARRAY(SELECT pg_get_triggerdef(oid) || tgenabled::text FROM pg_trigger
				  WHERE tgrelid = c.oid ORDER BY 1))
		 FROM pg_class c WHERE (tableoid, oid) = (classid, objid)))
	FROM pg_depend JOIN pg_extension e ON refobjid = e.oid AND extname = 'ncdc_fdw'
	WHERE deptype = 'e'
	UNION ALL
	SELECT concat_ws(' ', extversion, extconfig::regclass[], extcondition) FROM pg_extension
	ORDER BY 1};
$node->add_database('fresh');
is($node->sql($installation, 'updated'), $node->sql($installation, 'fresh'),
	'an updated installation equals a fresh one');

unlike(slurp_file($node->logfile), qr/PANIC|by signal/, 'no process crashed');

done_testing();
