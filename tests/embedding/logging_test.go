package embedding

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe"
)

type requestKey struct{}

// logbook is a slog.Handler that keeps each record as a line, and the last error.
type logbook struct {
	slog.Handler
	level slog.LevelVar

	mu    sync.Mutex
	lines []string
	err   error
}

func (l *logbook) Enabled(ctx context.Context, level slog.Level) bool {
	if ctx.Value(requestKey{}) == "panic" {
		panic("no level")
	}
	return level >= l.level.Level() || ctx.Value(requestKey{}) == "verbose"
}

func (l *logbook) Handle(ctx context.Context, r slog.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	line := fmt.Sprint(r.Level, " ", r.Message)
	for attr := range r.Attrs {
		if err, ok := attr.Value.Any().(error); ok && attr.Key == "error" {
			l.err = err
		} else {
			line += " " + attr.String()
		}
	}
	if request := ctx.Value(requestKey{}); request != nil {
		line += fmt.Sprint(" for ", request)
	}
	l.lines = append(l.lines, line)
	return nil
}

// has checks the lines since its last call.
func (l *logbook) has(t *testing.T, want ...string) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	got(l.lines, nil).is(t, want)
	l.lines = nil
}

// newLoggingVM fails the test if the VM writes to its console.
func newLoggingVM(t *testing.T, flags ...string) (*troupe.VM, *logbook) {
	t.Helper()
	var console bytes.Buffer
	t.Cleanup(func() { got(console.String(), nil).is(t, "") })
	log := new(logbook)
	return newVM(t, troupe.WithLogger(nil), troupe.WithLogger(log), troupe.WithStderr(&console), troupe.WithOptions(flags...)), log
}

func TestLoggers(t *testing.T) {
	platform := []string{"DEBUG-8 ALL", "DEBUG-4 TRACE", "DEBUG DEBUG", "INFO INFO", "WARN WARNING", "ERROR ERROR"}
	for name, c := range map[string]struct {
		class, logger string
		flags, levels []string
	}{
		"System.Logger":     {"Logged$Platform", "platform", nil, platform},
		"only java.base":    {"Logged$Platform", "platform", []string{"--limit-modules=java.base"}, platform},
		"java.util.logging": {"Logged$Util", "util", nil, []string{"DEBUG-8 FINEST", "DEBUG-4 FINER", "DEBUG FINE", "DEBUG CONFIG", "INFO INFO", "WARN WARNING", "ERROR SEVERE"}},
	} {
		t.Run(name, func(t *testing.T) {
			vm, log := newLoggingVM(t, c.flags...)
			named := func(lines ...string) (all []string) {
				for _, line := range lines {
					all = append(all, line+" logger="+c.logger)
				}
				return all
			}
			got(vm.CallStatic(background, c.class, "messages")).is(t, nil)
			log.has(t, named("INFO Ann has 2 cafés", "INFO bad {0", "INFO ", "INFO bonjour Bob")...)

			got(vm.CallStatic(background, c.class, "fail")).is(t, nil)
			log.has(t, named("ERROR failed")...)
			got(0, log.err).throws(t, "java.lang.IllegalStateException")
			got(0, log.err).fails(t, "outer\n\tat Logged.failure(", "Caused by: java.io.IOException: inner")

			got(vm.CallStatic(background, c.class, "debug")).is(t, int32(0))
			log.has(t)
			for i, ctx := range []context.Context{background, t.Context()} {
				got(vm.CallStatic(context.WithValue(ctx, requestKey{}, "verbose"), c.class, "debug")).is(t, int32(i+1))
				log.has(t, fmt.Sprintf("DEBUG evaluation %d logger=%s for verbose", i+1, c.logger))
			}
			got(vm.CallStatic(context.WithValue(background, requestKey{}, "panic"), c.class, "fail")).fails(t, "panic: no level")

			log.level.Set(slog.LevelDebug - 8)
			got(vm.CallStatic(background, c.class, "levels")).is(t, nil)
			log.has(t, named(c.levels...)...)
		})
	}
}

func TestLoggingOutlivesScopesAndCalls(t *testing.T) {
	vm, log := newLoggingVM(t)
	got(0, vm.Do(context.WithValue(t.Context(), requestKey{}, "a scope"), func(ctx context.Context) error {
		_, err := vm.CallStatic(ctx, "Logged$Util", "fail")
		return err
	})).is(t, 0)
	log.has(t, "ERROR failed logger=util for a scope")
	got(vm.CallStatic(context.WithValue(background, requestKey{}, "a call"), "Logged$Util", "failOnNewThread")).is(t, nil)
	log.has(t, "ERROR failed logger=util")
}

func TestTheJDKLogsToTheHost(t *testing.T) {
	vm, log := newLoggingVM(t)
	log.level.Set(slog.LevelDebug)
	got(vm.CallStatic(background, "java.lang.System", "exit", 3)).exits(t, 3)
	log.has(t, "DEBUG Runtime.exit() called with status: 3 logger=java.lang.Runtime")
}

func TestLoggingKeepsItsConfiguration(t *testing.T) {
	vm, log := newLoggingVM(t)
	got(vm.CallStatic(background, "Logged$Util", "configured")).is(t, int32(2))
	log.has(t, "INFO for both logger=loud.child", "INFO global logger=global")

	got(troupe.New(t.Context(), troupe.WithLogger(log), troupe.WithOptions("-Djava.util.logging.manager=Other"))).fails(t, "WithLogger", "only one manager", "Other")
}

func TestLoggingThatAnAgentHasStarted(t *testing.T) {
	var archive bytes.Buffer
	jar, path := zip.NewWriter(&archive), filepath.Join(t.TempDir(), "agent.jar")
	_, err := io.WriteString(must(jar.Create("META-INF/MANIFEST.MF")), "Premain-Class: Logged$Util\r\n")
	if err = errors.Join(err, jar.Close()); err != nil || os.WriteFile(path, archive.Bytes(), 0o644) != nil {
		t.Fatal("cannot write", path, err)
	}
	vm, log := newLoggingVM(t, "-javaagent:"+path)
	got(vm.CallStatic(background, "Logged$Util", "levels")).is(t, nil)
	log.has(t, "INFO INFO logger=util", "WARN WARNING logger=util", "ERROR SEVERE logger=util")
}

func TestJSONLogHasTheStack(t *testing.T) {
	var out bytes.Buffer
	vm := newVM(t, troupe.WithLogger(slog.NewJSONHandler(&out, nil)))
	got(vm.CallStatic(background, "Logged$Platform", "fail")).is(t, nil)
	if !strings.Contains(out.String(), `"msg":"failed","logger":"platform","error":"java.lang.IllegalStateException: outer\n\tat Logged.failure(`) {
		t.Errorf("the log is %s", &out)
	}
}

func BenchmarkLogging(b *testing.B) {
	for _, level := range []slog.Level{slog.LevelInfo, slog.LevelDebug} {
		b.Run("a debug message at "+level.String(), func(b *testing.B) {
			vm := newVM(b, troupe.WithLogger(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{Level: level})))
			b.ResetTimer()
			got(vm.CallStatic(background, "Logged$Platform", "repeat", b.N)).is(b, nil)
		})
	}
}
