# A summary follows what happens to its source, while the worker refreshes it without pause.
use strict;
use warnings;

use NcdcNode;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = NcdcNode->launch('main');
my $folder = new_folder(a => report(1950, 10));
my $elsewhere = new_folder(a => report(1980, 20));
my $traces = q{
	SELECT (SELECT count(*) FROM ncdc.schedules) + (SELECT count(*) FROM ncdc.states)
		 + (SELECT count(*) FROM ncdc.history) + (SELECT count(*) FROM ncdc.file_index)
		 + (SELECT count(*) FROM pg_class WHERE relname LIKE '%\_yearly')};

sub start_afresh
{
	my ($every) = @_;

	$node->sql(
		qq{DROP SCHEMA IF EXISTS s CASCADE; CREATE SCHEMA s;
		   SELECT ncdc.summarize(ncdc.attach('s.t', '$folder'), '$every')});
	$node->poll_query_until('postgres', 'SELECT count(*) = 1 FROM s.t_yearly') or die 'not filled';
	return;
}

$node->sql('CREATE EXTENSION ncdc_fdw; CREATE ROLE alice; CREATE ROLE bob');

start_afresh('0.01 s');
$node->sql(
	'CREATE SCHEMA moved; ALTER FOREIGN TABLE s.t RENAME TO u; ALTER TABLE s.u SET SCHEMA moved');
is($node->sql('SELECT source, summary FROM ncdc.summaries'),
	'moved.u|s.t_yearly', "a renamed source's summary keeps its name");
$node->sql('ALTER TABLE s.t_yearly RENAME TO my_yearly');
write_file("$folder/a", report(1951, 10));
$node->becomes('SELECT year FROM s.my_yearly', '1951', 'and is refreshed under any name');
$node->sql('DROP SCHEMA moved CASCADE');
is($node->sql($traces), '0', 'it goes with its source');

start_afresh('1 day');
$node->sql("ALTER FOREIGN TABLE s.t OPTIONS (SET path '$elsewhere')");
$node->becomes('SELECT year FROM s.t_yearly', '1980', 'new options take effect at once');
$node->sql('ALTER FOREIGN TABLE s.t DROP temp_c');
is($node->sql(q{SELECT files_read FROM ncdc.refresh('s.t'); SELECT max_temp_c FROM s.t_yearly}),
	"0\n20.0", 'a dropped column changes nothing');

my $owner = q{SELECT relowner::regrole FROM pg_class WHERE relname = 't_yearly'};
start_afresh('0.01 s');
$node->sql('GRANT ALL ON SCHEMA s TO alice, bob; ALTER FOREIGN TABLE s.t OWNER TO alice');
is($node->sql($owner), 'alice', 'the summary goes to the new owner');
$node->sql('REASSIGN OWNED BY alice TO bob; DROP OWNED BY alice; DROP ROLE alice');
is($node->sql($owner), 'bob', 'also by REASSIGN OWNED');
write_file("$folder/a", report(1952, 10));
$node->becomes('SELECT year FROM s.t_yearly', '1952', 'an owner who cannot log in is served');
$node->sql('DROP OWNED BY bob');
is($node->sql($traces), '0', 'DROP OWNED leaves nothing');

for my $statement (
	'DROP FOREIGN TABLE s.t',
	'DROP TABLE s.t_yearly',
	'DROP SERVER ncdc CASCADE',
	q{SELECT ncdc.unsummarize('s.t')},
	'SET session_replication_role = replica; DROP FOREIGN TABLE s.t',
	'DROP EXTENSION ncdc_fdw CASCADE; CREATE EXTENSION ncdc_fdw')
{
	start_afresh('0.01 s');
	my $since = $node->sql("BEGIN; $statement; ROLLBACK; SELECT now()");
	$node->becomes("SELECT refreshed_at > '$since' FROM ncdc.summaries",
		't', "rolled back: $statement");
	$node->sql($statement);
	is($node->sql($traces), '0', "nothing is left: $statement");
}

# DROP EXTENSION locks the extension's tables one by one, in an order of its own.
start_afresh('0.001 s');
my (undef, undef, $deadlock) = $node->psql('postgres', <<~'SQL' x 150);
	BEGIN; LOCK ncdc.states; SELECT pg_sleep(0.003); LOCK ncdc.file_index, ncdc.schedules; COMMIT;
	SELECT pg_sleep(random() / 50);
	SQL
is($deadlock, '', 'the worker holds none of its tables while it waits for another');

start_afresh('1 day');
$node->sql('CREATE VIEW s.report AS TABLE s.t_yearly');
for my $statement ('DROP FOREIGN TABLE s.t', q{SELECT ncdc.unsummarize('s.t')})
{
	my (undef, undef, $error) = $node->psql('postgres', $statement);
	like($error, qr/view s.report depends/, "a view on the summary stops $statement");
}

unlike(slurp_file($node->logfile), qr/PANIC|by signal|WARNING|deadlock/, 'the log is clean');

done_testing();
