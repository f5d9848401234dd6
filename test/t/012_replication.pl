# A subscription to all tables keeps applying, and is the only writer of the summaries that it copies.
use strict;
use warnings;

use NcdcNode;
use PostgreSQL::Test::Utils;
use Test::More;

my $publisher = NcdcNode->launch('publisher', init => [ allows_streaming => 'logical' ]);
my $subscriber = NcdcNode->launch('subscriber', settings => 'wal_retrieve_retry_interval = 50ms');
my $folder = new_folder(a => report(1950, 10));
my $schema = PostgreSQL::Test::Utils::tempdir . '/schema';
my $years = q{SELECT string_agg(year || ':' || readings, ' ' ORDER BY year) FROM t_yearly};
my $traces = q{
	SELECT (SELECT count(*) FROM ncdc.sources) + (SELECT count(*) FROM ncdc.states)
		 + (SELECT count(*) FROM ncdc.history) + (SELECT count(*) FROM ncdc.file_index)};

$publisher->sql(
	qq{CREATE EXTENSION ncdc_fdw; CREATE TABLE orders (id int PRIMARY KEY);
	   SELECT ncdc.summarize(ncdc.attach(name, '$folder'), '0.2 s') FROM unnest('{t,u}'::text[]) name;
	   SELECT ncdc.cache('t', every => NULL), ncdc.cache('u');
	   CREATE UNIQUE INDEX ON t_yearly (year)});
$publisher->becomes($years, '1950:1', 'the publisher has a summary');

# The subscriber has u's summary, but not u.
command_ok([ 'pg_dump', '-s', '-T', 'u', '-f', $schema, $publisher->connstr('postgres') ], 'dumped');
$subscriber->sql(slurp_file($schema));
$publisher->sql('CREATE PUBLICATION everything FOR ALL TABLES');
my $connection = $publisher->connstr . ' dbname=postgres';
$subscriber->sql("CREATE SUBSCRIPTION s CONNECTION '$connection' PUBLICATION everything");
$subscriber->becomes(q{SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel},
	't', 'the first copy ends');

write_file("$folder/b", report(1950, 11), report(1951, 12));
$publisher->sql(q{SELECT ncdc.summarize('u', '1 s'), ncdc.refresh('t'); INSERT INTO orders VALUES (1)});
$subscriber->becomes('TABLE orders', '1', 'changes are applied');
is($subscriber->sql($years), '1950:2 1951:1', 'those of the summary too');
is($subscriber->sql($traces), '0', "but none of the publisher's schedules, states or index");

$publisher->sql(q{SELECT ncdc.summarize('t', NULL)});
write_file("$folder/c", report(1952, 13));
$subscriber->sql(q{SELECT ncdc.summarize('t', NULL), ncdc.refresh('t')});
is($subscriber->sql($years), '1950:2 1951:1', "the subscriber's own refresh leaves the rows alone");
like(
	$subscriber->sql('EXPLAIN (ANALYZE) SELECT max(temp_c) FROM t'),
	qr/Files From Summary: 3/, 'and gives it an index');

$publisher->sql(q{SELECT ncdc.refresh('t'), ncdc.unsummarize('u'); INSERT INTO orders VALUES (2)});
$subscriber->becomes('SELECT max(id) FROM orders', '2', 'changes are still applied');
is($subscriber->sql($years), '1950:2 1951:1 1952:1', 'and no row is doubled');
unlike(slurp_file($subscriber->logfile), qr/ERROR/, 'the subscriber logged no error');

write_file("$folder/d", report(1953, 14));
$subscriber->sql(q{SELECT ncdc.refresh('t'); DROP SUBSCRIPTION s; SELECT ncdc.refresh('t')});
is($subscriber->sql($years), '1950:2 1951:1 1952:1 1953:1', 'without the subscription it writes');

done_testing();
