package tests

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

func TestDiagnostics(t *testing.T) {
	t.Parallel()
	sources, err := filepath.Glob("testdata/diagnostics/*.java")
	check(t, err)
	internals := words("--add-exports=jdk.internal.jvmstat/sun.jvmstat.monitor=ALL-UNNAMED", "--add-exports=jdk.attach/sun.tools.attach=ALL-UNNAMED")
	classes := workspace{t, t.TempDir()}
	classes.compile(".", slices.Concat(internals, sources)...)
	path := words("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classes.dir)
	withAgent := func(t *testing.T, args ...[]string) invocation {
		w := workspace{t, t.TempDir()}
		w.write("agent.jar", jar(t, "Agent-Class: Patient\r\nPremain-Class: Patient\r\nCan-Retransform-Classes: true\r\n", "empty", ""))
		return invocation{dir: w.dir, args: slices.Concat(args...)}
	}
	patient := func(t *testing.T, how string, flags ...string) *conversation {
		c := troupe(t).converse(t, slices.Concat(flags, path, words("Patient", how))...)
		c.hear("ready")
		return c
	}

	// The operator runs on HotSpot, and launches the VM under test.
	t.Run("attach", func(t *testing.T) {
		t.Parallel()
		want := reference(t, withAgent(t, internals, path, words("Operator", string(hotspot(t)), "-XX:TieredStopAtLevel=1")), 0)
		if report := hotspot(t).run(t, withAgent(t, internals, path, words("Operator", string(troupe(t))))).mismatch(want); report != "" {
			t.Error(report)
		}
	})
	t.Run("beans", func(t *testing.T) {
		t.Parallel()
		include := filepath.Join(jdktest.Home(t).Dir, "include")
		late := gatetest.Compile(t, "testdata/diagnostics/late.c", "-I"+include, "-I"+filepath.Join(include, "linux"))
		program := words("-Xmx128m", "-Dlate="+late, "-Djdk.attach.allowAttachSelf", "-Dcom.sun.management.jmxremote", "-Djava.rmi.server.hostname=127.0.0.1", "Introspection")
		want := reference(t, withAgent(t, path, program), 0)
		for _, flag := range words("-Xmixed", "-XX:GCStress=20000") {
			if report := troupe(t).run(t, withAgent(t, words(flag), path, program)).mismatch(want); report != "" {
				t.Error(flag, report)
			}
		}
	})
	t.Run("out of memory", func(t *testing.T) {
		t.Parallel()
		w := workspace{t, t.TempDir()}
		flags := words("-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=heap.gz", "-XX:HeapDumpGzipLevel=1", "-Xdump:java:range=2..2,file=core.%seq")
		r := troupe(t).run(t, invocation{dir: w.dir, args: slices.Concat(flags, path, words("Patient", "greedy"))})
		r.expect(t, 0, "java.lang.OutOfMemoryError: Java heap space\nDumping heap to heap.gz ...\nHeap dump file created [", "secs]\nsurvived\nsurvived\n", "JVMDUMP010I")
		result{stdout: w.read("core.0001")}.expect(t, 0, `Dump Event "systhrow"`, "at Patient.main(")
		hotspot(t).run(t, invocation{dir: w.dir, args: slices.Concat(path, words("Hprof", "heap.gz"))}).expect(t, 0,
			"1234 samples, the first [1233, -12330000000000, 0.5], large ends 699999, main runs true, complete true")
	})
	t.Run("quit", func(t *testing.T) {
		t.Parallel()
		w := workspace{t, t.TempDir()}
		flags := words("-Xdump:java+heap:events=user,file="+w.path("dump.%seq"), "-Xdump:java:events=vmstop,file="+w.path("last"), "-XX:+PrintClassHistogram", "-XX:+PrintConcurrentLocks")
		var printed strings.Builder
		c := patient(t, "tangled", flags...)
		check(t, c.cmd.Process.Signal(syscall.SIGQUIT))
		for c.lines.Scan() && !strings.Contains(c.lines.Text(), "Heap dump written") {
			printed.WriteString(c.lines.Text() + "\n")
		}
		c.end()
		result{stdout: printed.String()}.expect(t, 0, "Found 1 deadlock.", "Locked ownable synchronizers", "Patient$Sample\n")
		result{stdout: w.read("dump.0001")}.expect(t, 0, "1LKDEADLOCK", `Owned by: "p-b"`, "(entered lock: Patient$Right@", "No stop of the world is requested", "mailbox: 0 waiting")
		result{stdout: w.read("dump.0002")[:20] + w.read("last")}.expect(t, 0, "JAVA PROFILE 1.0.2", `Dump Event "vmstop"`)
	})
	t.Run("a stop that is held up", func(t *testing.T) {
		t.Parallel()
		w := workspace{t, t.TempDir()}
		c := patient(t, "stubborn", "--enable-native-access=ALL-UNNAMED", "-XX:+StartAttachListener")
		jcmd := vm(jdktest.Home(t).Tool("jcmd"))
		for start := time.Now(); ; { // the thread may be yet to make its call
			for range 10 { // more than are served at once, as a monitor that retries would leave
				c.request("Thread.print")
			}
			jcmd.run(t, invocation{args: words("-J-Xint", strconv.Itoa(c.cmd.Process.Pid), "Dump.java", w.path("core"))}).expect(t, 0, "Dump written to")
			if strings.Contains(w.read("core"), "1XMWARNING") || time.Since(start) > timeout/2 {
				break
			}
			check(t, os.Remove(w.path("core")))
		}
		c.end()
		_, holdout, _ := strings.Cut(w.read("core"), "Held up by")
		if holdout, _, _ = strings.Cut(holdout, "\n"); !strings.Contains(holdout, `"p-stubborn"`) {
			t.Errorf("the javacore blames %q", holdout)
		}
		result{stdout: w.read("core")}.expect(t, 0, "state: has VM access", "state: waits for exclusive access", "state: stopping the world")
	})
	t.Run("a path that is not UTF-8", func(t *testing.T) {
		t.Parallel()
		c, file := patient(t, "tangled", "-XX:+StartAttachListener"), filepath.Join(t.TempDir(), "caf\xe9 é")
		reply, err := io.ReadAll(c.request("GC.heap_dump '" + file + "'"))
		check(t, err)
		if _, err := os.Stat(file); err != nil {
			t.Errorf("%v, after %q", err, reply)
		}
		c.end()
	})
	t.Run("attaching in premain", func(t *testing.T) {
		t.Parallel()
		in := withAgent(t, words("-javaagent:agent.jar=early", "-Djdk.attach.allowAttachSelf"), path, words("--dry-run", "Patient"))
		troupe(t).run(t, in).expect(t, 0, "premain sees early")
	})
	t.Run("closed to tools", func(t *testing.T) {
		t.Parallel()
		for flag, message := range map[string]string{"-XX:+DisableAttachMechanism": "does not support the attach mechanism", "-XX:-EnableDynamicAgentLoading": "is not enabled"} {
			in := withAgent(t, words(flag, "-Djdk.attach.allowAttachSelf"), path, words("Introspection", "only attach"))
			troupe(t).run(t, in).expect(t, 1, message)
		}
	})
}

// request sends a command to the socket, and returns the connection from which its reply can be read.
func (c *conversation) request(command string) net.Conn {
	c.t.Helper()
	conn, err := net.Dial("unix", c.socket())
	check(c.t, err)
	c.t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, "1\x00jcmd\x00"+command+"\x00\x00\x00")
	check(c.t, err)
	return conn
}
