export CGO_ENABLED := 0

# Starts a recipe line that needs a JDK 25.
with_jdk = TROUPE_JAVA_HOME=$$(scripts/jdk-home) && export TROUPE_JAVA_HOME &&

# For example: make test PACKAGES=./tests TESTFLAGS='-run Programs/core'
PACKAGES ?= ./...
TESTFLAGS ?=

.PHONY: build run test lint clean

# Puts every command in bin/.
build:
	go build -o bin/ ./cmd/...

# Runs the example program.
run: build
	@$(with_jdk) "$$TROUPE_JAVA_HOME/bin/javac" -d build/hello examples/hello/Hello.java && \
		echo 'bin/troupe -cp build/hello Hello' && bin/troupe -cp build/hello Hello

test:
	$(with_jdk) go test $(TESTFLAGS) $(PACKAGES)

lint:
	go vet $(PACKAGES)
	scripts/golangci-lint run $(PACKAGES)

clean:
	rm -rf bin build dist
