# A session's locks on summaries hold up neither other summaries nor DDL.
use strict;
use warnings;

use NcdcNode;
use Test::More;

my $node = NcdcNode->launch('main');
my $folder = new_folder(a => report(1950, 10));
my $other = new_folder(a => report(1950, 10));

$node->add_database($_) for qw(stuck free);
$node->sql("SELECT ncdc.summarize(ncdc.attach('$_', '$folder'), '0.1 s')", 'stuck') for qw(a b c);
$node->sql("SELECT ncdc.summarize(ncdc.attach('w', '$other'), '0.1 s')", $_) for qw(stuck free);
$node->becomes(q{SELECT count(refreshed_at) FROM ncdc.summaries}, '4', 'filled', 'stuck');

my $session = $node->background_psql('stuck');
$session->query_safe('BEGIN; SELECT FROM a_yearly, b_yearly, c_yearly FOR KEY SHARE');
write_file("$folder/a", report(1951, 10));
$node->becomes(
	q{SELECT count(*) FROM ncdc.summaries WHERE last_error LIKE 'another session holds a lock%'},
	'3', 'the status names the cause', 'stuck');

write_file("$other/a", report(1960, 10));
$node->becomes('SELECT year FROM w_yearly', '1960', "$_: other summaries go on", $_)
  for qw(stuck free);
is($node->psql('stuck', q{SET lock_timeout = '30 s'; ALTER FOREIGN TABLE a OPTIONS (quality 'all')}),
	0, 'and so does DDL on the source');

$session->query_safe('COMMIT');
$session->quit;
$node->becomes('SELECT a.year, b.year, c.year FROM a_yearly a, b_yearly b, c_yearly c',
	'1951|1951|1951', 'the refreshes succeed once the locks are free', 'stuck');

done_testing();
