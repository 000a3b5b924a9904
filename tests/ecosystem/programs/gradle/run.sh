. "$SRC/daemon.sh"
make_project 1

# Prints the results of tests and the count of tasks. How the rest of the log is laid out depends on timing.
build() { gradle "$@" | grep -E '^TellerTest|^    org|actionable tasks'; }

build test jacocoTestReport jar
cat module1/build/reports/jacoco/test/jacocoTestReport.csv
sha256sum module1/build/libs/module1.jar

# The same daemon compiles a change, and reports the test that this breaks.
sed -i 's/overdrawn: /refused: /' module1/src/main/java/bank/Teller.java
build test || echo "status $?"
gradle --status | grep -c IDLE
