export CGO_ENABLED := 0

# Starts a recipe line that needs a JDK 25.
with_jdk = TROUPE_JAVA_HOME=$$(scripts/jdk-home) && export TROUPE_JAVA_HOME &&

# For example: make test PACKAGES=./tests TESTFLAGS='-run Programs/core'
PACKAGES ?= ./...
TESTFLAGS ?=
DIST ?= dist
# For example: make bench BENCHFLAGS='-quick peak'
BENCHFLAGS ?=

.PHONY: build run test test-debian test-race test-invariants test-all test-slow test-ecosystem test-jcstress bench bench-jitserver lint dist clean

# Puts every command in bin/, with libjvm.so if there is a C compiler.
build:
	go build -o bin/ ./cmd/...
	@if command -v $$(go env CC | cut -d' ' -f1) >/dev/null; then echo scripts/build-libjvm bin && scripts/build-libjvm bin; \
	else rm -f bin/libjvm.so; echo "bin/libjvm.so is left out, since there is no $$(go env CC). C programs, jlink and jpackage need it." >&2; fi

# Runs the example program, in which C threads call Java.
run: example = bin/troupe --enable-native-access=ALL-UNNAMED examples/upcalls/Upcalls.java
run: build
	@$(with_jdk) echo '$(example)' && $(example)

test:
	$(with_jdk) go test -timeout 30m $(TESTFLAGS) $(PACKAGES)

# The tests that need the Debian packages which .ci/run installs. They have the build tag debian, and Debian in their names.
test-debian:
	$(with_jdk) go test -tags debian -timeout 30m -run Debian $(TESTFLAGS) $(PACKAGES)

# Embeds VMs in a host that is built with -race.
test-race:
	$(with_jdk) go test -timeout 60m ./tests/embedding -run '^TestHost$$/race' -racehost $(TESTFLAGS)

# Runs a sample of the tests on a VM that checks VM access, stops of the world and the lock order.
INVARIANT_TESTS ?= Programs/(threads|vthreads|link)//default|Agent|Diagnostics|Redefine/standard|NativeHotJNI/default
test-invariants:
	$(with_jdk) go test -tags invariants -timeout 30m ./internal/invariant ./actors/...
	$(with_jdk) go test -tags invariants -timeout 30m -run '$(INVARIANT_TESTS)' $(TESTFLAGS) ./tests

# What make test only samples: each program in every mode, and a host that is built with -race.
test-all: test-race
	$(with_jdk) go test -timeout 60m ./tests -run Programs -programs.all

# Maven, Debian's Java programs, go install, loading times and a short soak. docs/compatibility.md lists the packages.
test-slow:
	$(with_jdk) go test -tags slow -timeout 60m -run Slow -v $(TESTFLAGS) ./tests ./cmd/troupe-bind

# Current releases of large programs from Maven Central, on both VMs. go doc ./tests/ecosystem says how to add one.
test-ecosystem:
	$(with_jdk) go test -tags ecosystem -count 1 -timeout 0 -v $(TESTFLAGS) ./tests/ecosystem

# Tests the memory model in each tier. It needs two idle cores. The time is in milliseconds, for one test in one mode.
JCSTRESS_TIME ?= 600
JCSTRESS_TESTS ?= .
test-jcstress: build
	tests/ecosystem/build jcstress
	rm -rf build/jcstress
	$(with_jdk) bin/troupe jdk build/jcstress/jdk
	cd build/jcstress && JAVA_HOME=$$PWD/jdk ../../tests/ecosystem/run jcstress stress.sh '$(JCSTRESS_TIME)' '$(JCSTRESS_TESTS)'

# Times Troupe beside HotSpot, and writes the ratios to build/bench. tests/bench/README.md gives the method.
bench: build
	$(with_jdk) go run ./tests/bench $(BENCHFLAGS)

# Compares a JIT server's client with a VM that optimizes for itself. For example: make bench-jitserver FIGURES=cpu
FIGURES ?= peak,cpu,cache,trips
bench-jitserver: build
	$(with_jdk) go run ./tests/bench -jitserver $(FIGURES) $(BENCHFLAGS)

lint:
	go vet -tags debian,ecosystem $(PACKAGES)
	scripts/golangci-lint run $(PACKAGES)

# Packs the commands, libjvm.so and the manual into one archive in $(DIST).
dist:
	scripts/dist '$(DIST)'

clean:
	rm -rf bin build dist
