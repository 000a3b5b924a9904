package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
)

func fileArgument(t *testing.T, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a file")
	check(t, os.WriteFile(path, []byte(contents), 0o600))
	return "file:" + path
}

func TestListeners(t *testing.T) {
	classes := jdktest.Compile(t, "testdata/Listeners.java")
	payload, note := fileArgument(t, "\x00\xff\x02"), fileArgument(t, "a\x00,😀\r\n")
	args := strings.Join([]string{"text:café", payload, note, "random:0", "thread", "seq", "random:5", "text:hi"}, ",")
	eachVia(t, func(t *testing.T, options string) {
		const feed = "--threads 2 --rate 5000 --target Listeners$Feed.onMessage --setup open --check isNext --teardown close"
		r := load(t, report.StatusPassed, options+feed+" --vm-option -Xcheck:jni", "--classpath", classes, "--args", args)
		r.expect(t, "no complaint from -Xcheck:jni", !strings.Contains(r.output, "WARNING"))
		for _, run := range r.Runs {
			r.says(t, fmt.Sprintf("closed after %d calls", run.Calls))
			r.expect(t, "checked calls", run.Wrong != nil && run.Calls > 0)
		}
		const made = "--threads 2 --attach each-call --target Listeners$Made.accept --setup make --check sawAll"
		load(t, report.StatusPassed, options+made, "--classpath", classes)
	})
}

func TestListenerVerdicts(t *testing.T) {
	classes := jdktest.Compile(t, "testdata/Listeners.java")
	for _, c := range []struct {
		words, says string
		status      report.Status
	}{
		{"Feed.on(java.lang.String)", "ok", report.StatusPassed},
		{"Feed.on(byte[],int) --args random:1000,999", "wrong arguments", report.StatusFailed},
		{"Feed.join --args random:20000000,random:20000000 --vm-option -Xmx32m --vm-option -XX:MaxDirectMemorySize=64m", "OutOfMemoryError", report.StatusFailed},
		{"Feed.on", "choose from on(String), on(byte[],int)", report.StatusUsage},
		{"Feed.echo --check isEcho --args text:", "ok", report.StatusPassed},
		{"Feed.echo --via ffm", "needs --via jni", report.StatusUsage},
		{"Feed.echo --args seq", "want text:TEXT", report.StatusUsage},
		{"Feed.echo --args file:absent", "no such file", report.StatusUsage},
		{"Feed.echo --args file:/dev/zero", "up to 64 MiB", report.StatusUsage},
		{"Feed.echo --args text:\xff", "must be UTF-8", report.StatusUsage},
		{"Made.accept", "needs an object", report.StatusUsage},
		{"Made.accept --setup nothing", "nothing returned null", report.StatusFailed},
		{"Refusing.on", "the constructor of Listeners$Refusing threw", report.StatusFailed},
	} {
		t.Run(strings.ToValidUTF8(c.words, "?"), func(t *testing.T) {
			t.Parallel()
			load(t, c.status, "--via jni --threads 1"+brief+"--target Listeners$"+c.words, "--classpath", classes).says(t, c.says)
		})
	}
}
