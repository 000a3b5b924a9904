//go:build slow

package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// shell runs a script in dir, with time for a build from nothing.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	return strings.TrimSpace(vm("sh").succeed(t, invocation{args: words("-ec", script), dir: dir, env: env, longer: 15 * time.Minute}))
}

// copyCheckout makes a repository of the sources as they are now.
func copyCheckout(t *testing.T) string {
	t.Helper()
	checkout := t.TempDir()
	shell(t, "..", `git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -x -C "$TO"
		cd "$TO"
		git init -q -b main
		git add .
		git -c user.name=test -c user.email=test@example.com commit -q -m Copy`, "TO="+checkout)
	return checkout
}

// expectInstalled removes the checkout, and then runs each of its commands from bin.
func expectInstalled(t *testing.T, checkout, bin string) {
	t.Helper()
	commands, err := os.ReadDir(filepath.Join(checkout, "cmd"))
	check(t, err)
	check(t, os.RemoveAll(checkout))
	for _, command := range commands {
		vm(filepath.Join(bin, command.Name())).succeed(t, invocation{args: words("--help")})
	}
	launcher := vm(filepath.Join(bin, "troupe"))
	if got, want := launcher.succeed(t, invocation{args: words(absolute(t, whereabouts))}), "Troupe in "+jdktest.Home(t).Dir+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	home := makeHome(t, launcher, "jdk")
	check(t, os.RemoveAll(bin))
	vm(filepath.Join(home, "bin", "javac")).succeed(t, invocation{args: words("--version")})
}

func TestSlowDist(t *testing.T) {
	checkout, elsewhere := copyCheckout(t), t.TempDir()
	shell(t, checkout, `make dist && tar -xzf dist/troupe-*.tar.gz --strip-components=1 -C "$TO"`, "TO="+elsewhere)
	_, err := os.Stat(filepath.Join(elsewhere, "docs", "options.md"))
	check(t, err)
	expectInstalled(t, checkout, filepath.Join(elsewhere, "bin"))
}

// Git fetches the module from the copy, and its dependencies come from this machine's module cache.
func TestSlowGoInstall(t *testing.T) {
	const module = "github.com/troupe-vm/troupe"
	checkout, bin, cache := copyCheckout(t), t.TempDir(), t.TempDir()
	shell(t, bin, "go install -trimpath -modcacherw "+module+"/cmd/...@main",
		"GOBIN="+bin, "GOMODCACHE="+cache, "GOPROXY=file://"+shell(t, bin, "go env GOMODCACHE")+"/cache/download",
		"GONOPROXY="+module, "GOSUMDB=off", "GOFLAGS=", "CGO_ENABLED=0", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	check(t, os.RemoveAll(cache))
	expectInstalled(t, checkout, bin)
}

// The project's own test asserts that it runs in a fork, on Troupe, in the new home.
func TestSlowMaven(t *testing.T) {
	home, project := makeHome(t, troupe(t), "jdk"), t.TempDir()
	check(t, os.CopyFS(project, os.DirFS("testdata/maven")))
	start := time.Now()
	log := shell(t, project, `cp -RL /usr/share/maven-repo repository || true # it has links to packages that are not installed
		mvn --offline --batch-mode --show-version -Dmaven.repo.local=repository package`, "JAVA_HOME="+home)
	t.Logf("built in %v", time.Since(start).Round(time.Second))
	if !strings.Contains(log, "runtime: "+home) || !strings.Contains(log, "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0") {
		t.Error(log)
	}
	if got := shell(t, project, `"$JAVA_HOME/bin/java" -cp target/greeting-1.jar example.Greeting you`, "JAVA_HOME="+home); got != "Hello, you" {
		t.Errorf("the jar printed %q", got)
	}
}
