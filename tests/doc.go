// Package tests runs bin/troupe from the outside, beside the JDK's own java,
// and checks that standard output and exit status are the same.
//
// # Adding a test
//
// Put Name.java, with the main class Name, in a directory of programs/. It runs
// in an empty directory, by default and in one other mode: interpreted, compiled at first
// call, under GC stress or optimized early. With -programs.all it runs in each. It must print
// something, and only what Java specifies: no addresses, timings or identity hashes. A
// directory's programs are compiled together, so their top-level classes need distinct names.
//
// The comment lines that open the file may hold directives:
//
//	// flags: -Xmx32m       VM flags, for both VMs
//	// javac: -parameters   compiler flags
//	// exit: 3              the exit status, if it is not 0
//	// stress: 5000         allocations between collections under GC stress, if 100 is too slow
//	// vectors              also run it optimized without AVX-512
//
// # Running some of them
//
//	go test ./tests -run Programs/core/Hello
//	go test ./tests -run 'Programs/threads/.*/interpreted'
//	go test ./tests -run Launcher
//	go test ./tests -run RandomPrograms -timeout 0 -random.seed 1000 -random.count 20000
//	go test ./tests -run VectorAPI/Int256 -programs.all
//
// A test that needs more than Go, gcc and the JDK has the build tag debian, and a name that
// starts with TestDebian. Run those with make test-debian.
//
// The tests behind the build tag slow need many Debian packages, or minutes. Run them
// with make test-slow. CONTRIBUTING.md says how to run the soak for longer.
//
// TROUPE_TEST_LAUNCHER names a command to test in place of bin/troupe. Naming
// the JDK's java checks the tests themselves.
package tests
