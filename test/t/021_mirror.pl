# A mirror across a crash, in a server whose environment names a proxy. All is on 127.0.0.1.
use strict;
use warnings;

use IO::Socket::INET;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $mirrors = PostgreSQL::Test::Utils::tempdir();
my $requests = PostgreSQL::Test::Utils::tempdir() . '/requests';
append_to_file($requests, '');
my $listener = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 8) or die $!;
my $url = 'http://127.0.0.1:' . $listener->sockport;

# Alters a download behind the server's back, as a power cut could: the stamp will not show it.
sub spoil_download
{
	my $part;
	select undef, undef, undef, 0.02 until ($part) = grep { -s } glob "$mirrors/*/*/*/*/*.part";
	open my $file, '+<', $part or die $!;
	print $file '20170101 7';
	close $file;
}

# It sends half of /slow at the first request, and keeps that connection open.
my $store = fork // die $!;
if ($store == 0)
{
	my ($stalled, $spoilt);
	while (my $client = $listener->accept)
	{
		my ($target) = <$client> =~ /^GET (\S+)/;
		1 while <$client> =~ /\S/;
		append_to_file($requests, "$target\n");
		print $client "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 22\r\n\r\n";
		print $client "20170101 1\n";
		next if $target eq '/slow' && !$stalled && ($stalled = $client);
		spoil_download() if $target eq '/spoilt' && !$spoilt++;
		print $client "20170102 2\n";
	}
}
END { kill 'KILL', $store if $store; }

# A request to a proxy would name the whole address.
local @ENV{qw(http_proxy all_proxy no_proxy)} = ($url, $url, '');
my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "ncdc_fdw.directory = '$mirrors'");
$node->start;
$node->safe_psql(
	'postgres', "CREATE EXTENSION ncdc_fdw;
	SELECT ncdc.attach('t', '$url/{quick,slow}', 'readings', '{\"max_age\": \"1 day\"}')");

my $query = 'SELECT count(*), sum(temp_c) FROM t';
my $reader = IPC::Run::start([ 'psql', '-X', '-d', $node->connstr('postgres'), '-c', $query ],
	'>&', \my $output);
$node->poll_query_until('postgres',
	'SELECT files_done = 1 AND bytes_done = 33 AND bytes_total = 44 FROM ncdc.progress')
  or die 'the download did not get half way';
$node->stop('immediate');
$reader->finish;
$node->start;

is($node->safe_psql('postgres', $query), '4|6', 'the half of a file does not count');
$node->safe_psql('postgres',
	"SELECT ncdc.attach('u', '$url/spoilt', 'readings', '{\"max_age\": \"1 day\"}')");
is($node->safe_psql('postgres', 'SELECT sum(temp_c) FROM u'), '9', 'a copy was spoilt');
$node->restart;
is($node->safe_psql('postgres', 'SELECT sum(temp_c) FROM u'), '3', 'a restart finds that out');
is($node->safe_psql('postgres', $query), '4|6', 'the copies outlast a restart');
is( join(' ', sort split /\n/, slurp_file($requests)),
	'/quick /slow /slow /spoilt /spoilt',
	'only the unfinished and the spoilt file were fetched again, and none through the proxy');

done_testing();
