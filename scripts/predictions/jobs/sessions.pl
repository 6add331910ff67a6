# Groups a log's requests by visitor, and prints the commonest steps from one page to the next.
use strict;
use warnings;

my %visits;
while (<>) {
    my ($address, $time, $page, $bytes) = split;
    push @{ $visits{$address} }, { time => $time, page => $page, bytes => $bytes };
}
my %steps;
for my $requests (values %visits) {
    my @pages = map { $_->{page} } sort { $a->{time} <=> $b->{time} } @$requests;
    $steps{"$pages[$_ - 1] $pages[$_]"}++ for 1 .. $#pages;
}
my @repeated = sort { $steps{$b} <=> $steps{$a} } grep { $steps{$_} > 1 } keys %steps;
print "$steps{$_} $_\n" for splice @repeated, 0, 10;
