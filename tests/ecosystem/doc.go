// Package ecosystem runs current releases of large Java programs on Troupe and on HotSpot, with
// their stock flags, and checks that standard output and exit status are the same. It needs mvn with
// a way to Maven Central, pip, curl, ip, leave to make a user namespace, and a conda client for Gradle.
// Run it with make test-ecosystem.
//
// Each program runs three times: on HotSpot, on Troupe with an empty shared class cache, and on Troupe
// with the cache that this has left. HotSpot's run must print something and exit with 0. The dynamic
// linker logs what each process loads, and a run on Troupe fails if any process has loaded HotSpot.
//
// # Adding a program
//
// Make the directory programs/NAME, and add a row to docs/compatibility.md.
//
//	pom.xml      the dependencies, if any, with exact versions
//	src/         Java sources, if any, which are compiled with -parameters -proc:full into $OUT/app.jar
//	resources/   other files for that jar, if any
//	build.sh     further steps, if any. It runs last, in $OUT, on HotSpot
//	run.sh       the test
//
// A change to any of the first four builds the program again. Other files are left to the scripts.
//
// Bash runs the scripts with -euo pipefail, and run.sh starts in an empty directory. It must print only
// what is the same on every run, so logs go to standard error or to a file. Servers listen on 127.0.0.1,
// on a port that the system picks. The scripts see what common.sh defines:
//
//	$JAVA_HOME               the JDK, or a home from troupe jdk. Its bin is first in $PATH
//	$SRC, $OUT               programs/NAME, and build/ecosystem/NAME, which run.sh must not change
//	$LIBS, $CP               the class path of the dependencies, and that with app.jar in front
//	artifact ID              prints the path of one dependency, such as an agent
//	await PID FILE PATTERN   waits for a line in a server's log, and prints the pattern's first group
//	stop PID                 ends a server with SIGTERM, and waits for it
//	private_network          gives the script a network of its own, with only loopback. Call it first
//	$VM_FLAGS                is empty, except under tests/bench
//
// The test ends what is left of the script's process group. The script must stop a daemon that leaves the group.
//
// # Running some of them
//
//	make test-ecosystem TESTFLAGS='-run Ecosystem/lucene'
//	make test-ecosystem TESTFLAGS='-run Ecosystem/lucene/first'
//
// To run one by hand, on any Java home:
//
//	tests/ecosystem/build lucene
//	cd "$(mktemp -d)" && JAVA_HOME=~/troupe-jdk ~/troupe/tests/ecosystem/run lucene
package ecosystem
