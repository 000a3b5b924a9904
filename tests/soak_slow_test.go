//go:build slow

package tests

import (
	"flag"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

var (
	soakDuration = flag.Duration("soak.duration", 3*time.Minute, "how long the soak lasts; at least 90s")
	soakFlags    = flag.String("soak.flags", "", "more flags for the soaked VM, with spaces between them")
)

const (
	soakRound  = 10 * time.Second
	jettyJars  = "/usr/share/java/jetty9-server.jar:/usr/share/java/jetty9-http.jar:/usr/share/java/jetty9-io.jar:/usr/share/java/jetty9-util.jar:/usr/share/java/servlet-api.jar"
	megabyte   = 1 << 20
	mostRounds = 18 // of one JIT server
	// On a busy machine, a thread that competes with 64 others may not finish a step in each round.
	stillRounds = 6
)

// A reading is taken after each round of load.
type reading struct {
	requests, upcalls, redefinitions, unloaded int
	heap, metadata, resident, files, threads   int
}

func startSoaked(t *testing.T, jitServer string) *daemon {
	t.Helper()
	s, include := buildServed(t), filepath.Join(jdktest.Home(t).Dir, "include")
	s.compile("2", "-cp", jettyJars+":"+s.path("2"), absolute(t, "testdata/soak/Soak.java"))
	s.write("agent.jar", jar(t, "Premain-Class: Soak\r\nCan-Redefine-Classes: true\r\n", "empty", ""))
	library := gatetest.Compile(t, "testdata/soak/callers.c", "-pthread", "-I"+include, "-I"+filepath.Join(include, "linux"))
	return startDaemon(t, string(troupe(t)), append(strings.Fields(*soakFlags),
		"-Xms96m", "-Xmx96m", "-Xmn24m", "-XX:+UseJITServer", "-XX:JITServerAddress="+jitServer, "-XX:ErrorFile=/dev/stderr", "--enable-native-access=ALL-UNNAMED",
		"-javaagent:"+s.path("agent.jar"), "-cp", jettyJars+":"+s.path("2"), "Soak", s.path("2/Rate.class"), s.path("3/Rate.class"), library)...)
}

// answer returns the VM's next line. The watchdog ends a VM that hangs, and so this wait.
func (d *daemon) answer() string {
	d.t.Helper()
	if !d.output.Scan() {
		d.t.Fatalf("the VM has ended or hung: %v\n%s", d.cmd.Wait(), head(d.log()))
	}
	d.watchdog.Reset(timeout)
	return d.output.Text()
}

func (d *daemon) read() (r reading) {
	d.t.Helper()
	fmt.Fprintln(d.input)
	_, err := fmt.Sscan(d.answer(), &r.requests, &r.upcalls, &r.redefinitions, &r.unloaded, &r.heap, &r.metadata)
	check(d.t, err)
	process, err := procfs.NewProc(d.cmd.Process.Pid)
	check(d.t, err)
	stat, err := process.Stat()
	check(d.t, err)
	r.resident, r.threads = stat.ResidentMemory(), stat.NumThreads
	r.files, err = process.FileDescriptorsLen()
	check(d.t, err)
	return r
}

// TestSlowSoak runs Jetty under wrk, with all that can disturb it going on at once.
// It needs Debian's libjetty9-java and wrk.
func TestSlowSoak(t *testing.T) {
	rounds := int(*soakDuration / soakRound)
	if rounds < 9 {
		t.Fatal("a soak of under 90s cannot tell growth from warming up")
	}
	address := unusedAddress(t)
	_, port, _ := net.SplitHostPort(address)
	server := startJITServer(t, "-XX:JITServerPort="+port)
	soaked := startSoaked(t, address)
	url := "http://127.0.0.1:" + soaked.answer() + "/"

	var readings []reading
	for round, life := 1, min(rounds/3, mostRounds); round <= rounds; round++ {
		said, err := exec.CommandContext(t.Context(), "wrk", "-t1", "-c16", "--timeout=10s", fmt.Sprintf("-d%.0fs", soakRound.Seconds()), url).CombinedOutput()
		r := soaked.read()
		t.Logf("%v: %+v", time.Duration(round)*soakRound, r)
		if err != nil || strings.Contains(string(said), "Socket errors") || strings.Contains(string(said), "Non-2xx") {
			t.Fatalf("wrk: %v\n%s\n%s", err, said, tail(soaked.log()))
		}
		readings = append(readings, r)
		if round > stillRounds {
			if then := readings[round-1-stillRounds]; r.requests == then.requests || r.upcalls == then.upcalls || r.redefinitions == then.redefinitions || r.unloaded == then.unloaded {
				t.Fatalf("something has stood still since %+v\n%s", then, tail(soaked.log()))
			}
		}
		server.watchdog.Reset(timeout)
		if round%life == 0 {
			if server.metric("compilations_total") == 0 {
				t.Errorf("the VM has not used this JIT server\n%s", tail(soaked.log()))
			}
			server.signal([]syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[round/life%2])
			_ = server.cmd.Wait()
			server = startJITServer(t, "-XX:JITServerPort="+port)
		}
	}
	soaked.finish(0)
	for line := range strings.Lines(soaked.log()) {
		if !strings.Contains(line, ":INFO:") && !strings.Contains(line, "JIT server") {
			t.Errorf("the VM has said: %s", line)
		}
	}
	checkFlat(t, readings)
}

// checkFlat takes the first third for warming up, and compares the lowest readings of the other two,
// since memory that is collected rises and falls.
func checkFlat(t *testing.T, readings []reading) {
	third := len(readings) / 3
	// A short soak ends while the compilers are still at work, and before the heap has touched all its pages.
	warming := 600 * megabyte / len(readings)
	for _, gauge := range []struct {
		name  string
		of    func(reading) int
		slack int
	}{
		{"the live heap", func(r reading) int { return r.heap }, megabyte},
		{"memory outside the heap", func(r reading) int { return r.metadata }, megabyte},
		{"resident memory", func(r reading) int { return r.resident }, 8*megabyte + warming},
		{"the number of open files", func(r reading) int { return r.files }, 4},
		{"the number of threads", func(r reading) int { return r.threads }, 16},
	} {
		lowest := func(some []reading) int {
			return gauge.of(slices.MinFunc(some, func(a, b reading) int { return gauge.of(a) - gauge.of(b) }))
		}
		if before, after := lowest(readings[third:2*third]), lowest(readings[len(readings)-third:]); after > before+gauge.slack {
			t.Errorf("%s has grown from %d to %d", gauge.name, before, after)
		}
	}
}
