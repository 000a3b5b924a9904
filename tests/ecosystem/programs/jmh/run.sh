# JMH's lock is a file in the temporary directory, which another run may hold.
java -Djava.io.tmpdir="$PWD" -cp "$CP" org.openjdk.jmh.Main -foe true -prof gc -prof cl -prof comp -prof stack -rf csv -rff results.csv | tee jmh.log >&2
grep -E '^# (Benchmark|Blackhole mode):' jmh.log

# Times differ. Each must be there, and the bytes that a call allocates must be those of its array, to within its header.
awk -F, '
	$1 ~ /^"bench[^:]*$/ { print $1, $2, $3, ($5 > 0 ? "has a score in" : "has no score in"), $7 }
	$1 ~ /consumed:gc.alloc.rate.norm/ { print $1, ($5 >= 24 && $5 < 40 ? "two longs" : $5) }
	$1 ~ /returned:gc.alloc.rate.norm/ { print $1, ($5 >= 4000 && $5 < 4400 ? "a thousand ints" : $5) }' results.csv
