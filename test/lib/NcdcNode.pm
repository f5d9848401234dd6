# A test server with the extension, and the files and waits that the tests of its worker share.
package NcdcNode;

use strict;
use warnings;
use parent 'PostgreSQL::Test::Cluster';

use Cwd qw(abs_path);
use Exporter qw(import);
use IO::Compress::Gzip qw(gzip);
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep);

our @EXPORT = qw(new_folder write_file report endless_folder);

# Options: preload (true by default), settings, and init, a list for the method of that name.
sub launch
{
	my ($class, $name, %options) = @_;
	my $node = bless PostgreSQL::Test::Cluster->new($name), $class;

	$node->init(@{ $options{init} // [] });
	$node->append_conf('postgresql.conf', "shared_preload_libraries = 'ncdc_fdw'")
	  if $options{preload} // 1;
	$node->append_conf('postgresql.conf',
		"restart_after_crash = on\nlog_statement = none\n" . ($options{settings} // ''));
	$node->start;
	return $node;
}

sub sql
{
	my ($node, $sql, $database) = @_;

	return $node->safe_psql($database // 'postgres', $sql);
}

sub add_database
{
	my ($node, $database) = @_;

	$node->sql("CREATE DATABASE $database");
	$node->sql('CREATE EXTENSION ncdc_fdw', $database);
	return;
}

# Passes when the query gives the expected text.  The server may be down meanwhile.
sub becomes
{
	my ($node, $query, $expected, $name, $database) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	my $got;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	while (1)
	{
		(undef, $got) = $node->psql($database // 'postgres', $query);
		last if $got eq $expected || time > $deadline;
		sleep 0.05;
	}
	return is($got, $expected, $name);
}

# The process id of the 'launcher' or of a 'refresh' worker that meets the condition.
sub await_process
{
	my ($node, $kind, $condition) = @_;
	my $query = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'ncdc_fdw $kind' AND "
	  . ($condition // 'true');

	$node->poll_query_until('postgres', "SELECT EXISTS ($query)") or die "no $kind came";
	return $node->sql($query);
}

# Stops refreshes in their last step, which alone writes the history, until the session quits.
# This locks its index, since a lock on the table would stop them before they start.
sub hold_refreshes
{
	my ($node) = @_;
	my $session = $node->background_psql('postgres');

	$session->query_safe(
		'BEGIN; ALTER INDEX ncdc.history_source_finished_at_idx SET TABLESPACE pg_default');
	return $session;
}

sub await_held_worker
{
	my ($node) = @_;

	return $node->await_process('refresh', "wait_event = 'relation'");
}

# Replaces the file in one step, so that no refresh sees half of it.
sub write_file
{
	my ($path, @content) = @_;

	open my $file, '>:raw', "$path.tmp" or die "could not write $path: $!";
	print $file @content;
	close $file or die "could not write $path: $!";
	rename "$path.tmp", $path or die "could not rename $path: $!";
	return;
}

# Takes pairs of a file's name and its content.
sub new_folder
{
	my (%files) = @_;
	my $folder = abs_path(PostgreSQL::Test::Utils::tempdir);

	write_file("$folder/$_", $files{$_}) for keys %files;
	return $folder;
}

# An ISD line of the first of June.
sub report
{
	my ($year, $degrees) = @_;

	return sprintf(
		'000054321099999%04d060112004+47250+008500FM-15+043299999V020'
		  . "2701N004610150019N016000199%+05d1-00151102041\n",
		$year, $degrees * 10);
}

# Words, more than any test waits for, in enough files to keep parallel workers busy.
sub endless_folder
{
	my $text = join(' ', 'a' .. 'z', "\n") x 100_000;

	gzip(\$text, \my $member) or die 'could not compress';
	return new_folder(map { ("$_.gz" => $member x 400) } 1 .. 4);
}

1;
