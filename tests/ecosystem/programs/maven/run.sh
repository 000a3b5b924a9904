cp -R "$SRC/pom.xml" "$SRC/src" .
"$OUT/maven/bin/mvn" --batch-mode --offline verify | tee build.log >&2
grep -E 'Tests run:|BUILD' build.log | sed 's/, Time elapsed: [^ ]* s//'
LC_ALL=C sort target/site/jacoco/jacoco.csv
jar --list --file target/maven-1.jar | LC_ALL=C sort
sha256sum target/classes/billing/*
