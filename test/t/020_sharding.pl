# Runs the recipe of docs/several-machines.md, as the page has it, on a coordinator and two nodes.
use strict;
use warnings;

use List::Util qw(max min sum);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my @stations = ('990001-99999', '990002-99999');
my %years_on = (node1 => [ 1997 .. 2000 ], node2 => [ 1999 .. 2002 ]);

# Each report is [station, year, month, day, time, tenths of a degree].
srand(1);
my @reports;
for my $year (1997 .. 2002)
{
	for my $station (@stations)
	{
		push @reports, map { [ $station, $year, $_, 15, 1200, int(rand 700) - 300 ] } 1 .. 12;
	}
}

# This one is in a file of 1999, which both nodes have, and belongs to 2000.
push @reports, [ $stations[0], 1999, 12, 31, 2400, 450 ];

sub year_of { return $_[0][1] + ($_[0][4] == 2400); }

sub tenths
{
	my ($wanted) = @_;
	return map { $_->[5] } grep { $wanted->($_) } @reports;
}

sub extremes { return sprintf '%.1f|%.1f', max(@_) / 10, min(@_) / 10; }

sub year_row
{
	my ($year) = @_;
	return "$year|" . extremes(tenths(sub { year_of($_[0]) == $year }));
}

# Of positive numbers, rounded half up as numeric is.
sub mean { return sprintf '%.2f', int(10 * sum(@_) / @_ + 0.5) / 100; }

sub write_files
{
	my ($folder, @years) = @_;
	for my $report (@reports)
	{
		my ($station, $year, @rest) = @$report;
		next unless grep { $_ == $year } @years;
		append_to_file(
			"$folder/$station-$year",
			sprintf("0000%s%d%02d%02d%04d4+50000+010000FM-12+010099999V020"
				  . "2701N00301220001CN0100001N9%+05d1+99999101321\n",
				$station =~ s/-//r, $year, @rest));
	}
	return;
}

my (%servers, %folders);
for my $name (qw(node1 node2 coordinator))
{
	my $server = $servers{$name} = PostgreSQL::Test::Cluster->new($name);
	$server->init;
	if ($years_on{$name})
	{
		write_files($folders{$name} = PostgreSQL::Test::Utils::tempdir, @{ $years_on{$name} });

		# The log then shows each plan that the coordinator asks for.
		$server->append_conf(
			'postgresql.conf', q{
			shared_preload_libraries = 'ncdc_fdw, auto_explain'
			auto_explain.log_min_duration = 0
			auto_explain.log_analyze = on
			min_parallel_table_scan_size = 0});
	}
	$server->start;
	$server->safe_psql('postgres', 'CREATE DATABASE weather');
}
my @nodes = @servers{qw(node1 node2)};

sub ask { return $servers{coordinator}->safe_psql('weather', $_[0]); }

# Each example says in its first line where it runs. Those that only select are kept for later.
my @queries;
for my $sql (slurp_file('docs/several-machines.md') =~ /```sql\n(.*?)```/gs)
{
	$sql =~ s/^-- On (?:the )?(each node|\w+)\n// or die "an example names no server: $sql";
	my @names = $1 eq 'each node' ? qw(node1 node2) : ($1);
	if ($names[0] eq 'coordinator' && $sql =~ /^(SELECT|WITH)/)
	{
		push @queries, $sql;
		next;
	}
	$sql =~ s{host '(\w+)\.example'}
		{sprintf "host '%s', port '%d'", $servers{$1}->host, $servers{$1}->port}ge;
	$servers{$_}->safe_psql('weather', $sql =~ s{/data/noaa}{$folders{$_}}r) for @names;
}
is(scalar @queries, 3, 'the page has the three queries that are checked below');
my ($by_year, $by_station, $of_summaries) = @queries;

for my $node (@nodes)
{
	$node->poll_query_until('weather', "SELECT state = 'ok' FROM ncdc.summaries")
	  or die 'the worker did not fill the summary';
}

my $all_years = join "\n", map { year_row($_) } 1997 .. 2002;
sub sorted { return join "\n", sort split /\n/, $_[0]; }

is(sorted(ask($by_year)), $all_years, 'each year comes once, with its extremes');
is( ask($by_station),
	join(
		"\n",
		map {
			my $station = $_;
			"$station|" . mean(tenths(sub { $_[0][0] eq $station }))
		} @stations),
	'means by station combine');
my @everything = tenths(sub { 1 });
is(ask($of_summaries), extremes(@everything) . '|' . mean(@everything), 'summaries combine');

for my $query ($by_year, $by_station)
{
	my $plan = ask("EXPLAIN (COSTS OFF) $query");
	is(scalar(() = $plan =~ /Async Foreign Scan\n +Relations: Aggregate on/g),
		2, 'both nodes are asked for the whole aggregate at once');
}

# Without the index, the nodes have files to share among workers.
$_->safe_psql('weather', 'ALTER ROLE reader SET ncdc_fdw.use_summaries = off') for @nodes;
my @offsets = map { -s $_->logfile } @nodes;
is(sorted(ask($by_year)), $all_years, 'the files give what the index gave');
for my $i (0, 1)
{
	like(
		slurp_file($nodes[$i]->logfile, $offsets[$i]),
		qr/Pushed Aggregate: max\(temp_c\), min\(temp_c\) by year\n\s+Workers Launched: [1-9]/,
		$nodes[$i]->name . ' aggregates in the parser, in parallel');
}

$servers{node2}->stop;
for my $query ($by_year, $of_summaries)
{
	my (undef, $rows, $error) = $servers{coordinator}->psql('weather', $query);
	like($error, qr/ERROR:  could not connect to server "node2"/, 'a node that is down is named');
	is($rows, '', 'and there is no partial answer');
}
is(ask('SELECT year, max(temp_c), min(temp_c) FROM isd WHERE year = 1998 GROUP BY year'),
	year_row(1998), 'the years of the other node can still be read');

done_testing();
