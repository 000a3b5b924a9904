package tests

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

const nativeSources = "testdata/native/"

// buildNative compiles a program and its C library, and returns the arguments that run it.
func buildNative(t *testing.T, main, javaSource, cSource string) []string {
	t.Helper()
	include := filepath.Join(jdktest.Home(t).Dir, "include")
	built := gatetest.Compile(t, cSource, "-I"+include, "-I"+filepath.Join(include, "linux"))
	dir := filepath.Dir(built)
	check(t, os.Rename(built, filepath.Join(dir, "libsubject.so")))
	classes := jdktest.Compile(t, javaSource, nativeSources+"Foreign.java")
	return []string{"--enable-native-access=ALL-UNNAMED", "-Djava.library.path=" + dir, "-cp", classes, main}
}

func nativeProgram(t *testing.T, name string) []string {
	t.Helper()
	return buildNative(t, name, nativeSources+name+".java", nativeSources+name+".c")
}

// sameInEveryMode compares a program with HotSpot, in the usual modes and any others.
func sameInEveryMode(t *testing.T, args []string, stress int, others ...mode) {
	t.Helper()
	vm, want := troupe(t), reference(t, invocation{args: args}, 0)
	for _, m := range append((&program{stress: stress}).modes(), others...) {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			if report := vm.run(t, invocation{args: slices.Concat(m.flags, args)}).mismatch(want); report != "" {
				t.Error(report)
			}
		})
	}
}

func TestNativeHotJNI(t *testing.T) {
	t.Parallel()
	args := nativeProgram(t, "HotJni")
	sameInEveryMode(t, append([]string{"-Dlaps=1000"}, args...), 200, mode{"checked", []string{"-Xcheck:jni"}})

	// More references than a thread has room for, and a Java stack that outlasts C's.
	got := troupe(t).run(t, invocation{args: append([]string{"-Dlaps=2500000", "-Xss64m"}, args...)})
	got.expect(t, 0, "walked 2500000", "overflow through C", "overflow, holding the lock: false")
}

func TestNativeHalfMadeObjectsAndClasses(t *testing.T) {
	t.Parallel()
	sameInEveryMode(t, nativeProgram(t, "HalfMade"), 5000)
}

func TestNativeInvocationAPI(t *testing.T) {
	t.Parallel()
	in := invocation{args: nativeProgram(t, "Invocation")}
	if report := troupe(t).run(t, in).mismatch(reference(t, in, 0)); report != "" {
		t.Error(report)
	}
}

// On HotSpot this call races with the launcher's own, so it is no reference here.
func TestNativeDestroyJavaVM(t *testing.T) {
	t.Parallel()
	troupe(t).run(t, invocation{args: nativeProgram(t, "Destroy")}).expect(t, 0, "under a frame -1\nmain ends\nhook\ndestroyed 0\n")
}

// HotSpot's compiled code keeps the old values, so it is no reference here.
func TestNativeWrittenFinals(t *testing.T) {
	t.Parallel()
	args := nativeProgram(t, "WrittenFinals")
	for _, flag := range words("-Xint", "-Xjit:optlevel=cold", "-Xjit:optlevel=hot,limit={WrittenFinals*}") {
		troupe(t).run(t, invocation{args: append(words(flag), args...)}).expect(t, 0, "6051 51051\n51053 53053\n")
	}
}

// expect checks the status, and that each text is on one of the two streams.
func (r result) expect(t *testing.T, status int, texts ...string) {
	t.Helper()
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(r.stdout+r.stderr, text) })
	if r.status != status || len(missing) > 0 {
		t.Errorf("status %d, want %d; missing %q\nstdout:\n%s\nstderr:\n%s", r.status, status, missing, head(r.stdout), head(r.stderr))
	}
}

const aborted = 134

func TestNativeCheckJNI(t *testing.T) {
	t.Parallel()
	vm, args := troupe(t), append([]string{"-Xcheck:jni"}, nativeProgram(t, "CheckJni")...)
	run := func(t *testing.T, mistake string) result {
		return vm.run(t, invocation{args: slices.Concat(args, []string{mistake})})
	}
	for _, c := range []struct {
		mistake           string
		status            int
		message, function string
	}{
		{"stale", aborted, "Bad global or local ref", "GetObjectClass"},
		{"stale result", aborted, "Bad global or local ref", "the return from mistake"},
		{"deleted local", aborted, "Bad global or local ref", "GetObjectClass"},
		{"popped", aborted, "Bad global or local ref", "GetObjectClass"},
		{"deleted global", aborted, "Bad global or local ref", "GetObjectClass"},
		{"local as global", aborted, "Invalid global JNI handle", "DeleteGlobalRef"},
		{"not a string", aborted, "non-string: a CheckJni", "GetStringLength"},
		{"not a class", aborted, "not a class", "GetMethodID"},
		{"array type", aborted, "Array element type mismatch", "GetIntArrayElements"},
		{"field type", aborted, "long CheckJni.wide", "GetIntField"},
		{"static as instance", aborted, "Wrong object class or methodID", "CallVoidMethod"},
		{"argument type", aborted, "a CheckJni for a java.lang.String", "CallStaticVoidMethod"},
		{"thread", aborted, "non-Java thread", "FindClass"},
		{"leak", 0, "exceeds capacity", "NewStringUTF"},
		{"pending", 0, "exception pending: java.lang.IllegalStateException", "FindClass"},
		{"critical", 0, "inside a critical region", "GetArrayLength"},
	} {
		t.Run(c.mistake, func(t *testing.T) {
			texts := []string{c.message, "in " + c.function}
			if c.mistake != "thread" { // which has no Java frames
				texts = append(texts, "at CheckJni.mistake(Native Method)", "at CheckJni.main(CheckJni.java:")
			}
			run(t, c.mistake).expect(t, c.status, texts...)
		})
	}
	if report := run(t, "capacity").mismatch(result{stdout: "survived\n"}); report != "" {
		t.Errorf("correct code: %s", report)
	}
}

func TestNativeUpcallEdges(t *testing.T) {
	t.Parallel()
	vm, args := troupe(t), nativeProgram(t, "Upcalls")
	for _, c := range []struct {
		edge   string
		flags  []string
		status int
		texts  []string
	}{
		{"escape", nil, 1, []string{"IllegalStateException: call 3", "at Upcalls.failAtThree"}},
		{"overflow", nil, 1, []string{"StackOverflowError"}},
		{"overflow", []string{"-Xss512m"}, 1, []string{"StackOverflowError"}},
		{"critical", nil, aborted, []string{"upcall inside a critical downcall", "at Upcalls.main"}},
		{"freed", nil, aborted, []string{"freed when its arena was closed", "at Upcalls.main"}},
		{"signal", nil, aborted, []string{"signal handler"}},
		{"JNI in a handler", nil, aborted, []string{"a signal handler has called JNI"}},
		{"no stack", nil, aborted, []string{"too little stack"}},
		{"small stack", nil, 0, []string{"sum 1000"}},
		{"join at exit", nil, 7, []string{"joined, and an upcall gives 0"}},
		{"propagate", []string{"-XX:UpcallExceptions=propagate", "-Xmx32m"}, 0, []string{
			"[call 3, runs 4, C saw 3]\ncaught inside 200\nout of memory\noverflow\n" +
				"call 3 from a pthread, runs 40, suppressed 16\nafterwards 3\n",
			"IllegalStateException: call 39",
		}},
	} {
		for _, tier := range []string{"-Xint", "-Xjit:count=0"} {
			t.Run(c.edge+tier, func(t *testing.T) {
				vm.run(t, invocation{args: slices.Concat(c.flags, []string{tier}, args, []string{c.edge})}).expect(t, c.status, c.texts...)
			})
		}
	}
	t.Run("no room", func(t *testing.T) {
		vm.run(t, invocation{args: slices.Concat(args, []string{"no room"})}).expect(t, 0, "Failed to allocate upcall stub", "afterwards 3")
	})
}

var (
	soakTime  = flag.Duration("soak.time", time.Second, "how long 256 pthreads call Java in TestNativeSoak")
	soakLives = flag.Int("soak.lives", 2000, "how many short-lived pthreads TestNativeSoak starts")
)

func TestNativeSoak(t *testing.T) {
	args := slices.Concat([]string{"-Xmx64m"}, nativeProgram(t, "Soak"), []string{fmt.Sprint(soakTime.Seconds()), fmt.Sprint(*soakLives)})
	listGoroutines := fmt.Sprintf("GODEBUG=scheddetail=1,schedtrace=%d", soakTime.Milliseconds()/10)
	got := troupe(t).run(t, invocation{args: args, env: []string{listGoroutines}, longer: 2*(*soakTime) + time.Duration(*soakLives)*5*time.Millisecond})
	got.expect(t, 0)
	// Go lists dead goroutines too, and uses them again, so the count is the most that ever ran at once.
	const mostGoroutines = 2 * 256
	goroutines := 0
	for listing := range strings.SplitSeq(got.stderr, "SCHED ") {
		goroutines = max(goroutines, strings.Count(listing, "\n  G"))
	}
	t.Logf("at most %d goroutines", goroutines)
	if goroutines == 0 || goroutines > mostGoroutines {
		t.Errorf("%d goroutines", goroutines)
	}
	t.Logf("wrong, resident KiB, mappings and OS threads after each round:\n%s", got.stdout)

	var rounds [][4]int
	for line := range strings.Lines(got.stdout) {
		var r [4]int
		if _, err := fmt.Sscan(line, &r[0], &r[1], &r[2], &r[3]); err != nil || r[0] != 0 {
			t.Fatalf("a round ends with %q", line)
		}
		rounds = append(rounds, r)
	}
	if len(rounds) < 2 {
		t.Fatal("too few rounds")
	}
	// The allowances are for the heap, and for caches that fill as the most threads at once rises.
	middle, last := rounds[len(rounds)/2], rounds[len(rounds)-1]
	for i, allowed := range [...]int{1: 64 << 10, 2: 200, 3: 32} {
		if last[i] > middle[i]+allowed {
			t.Errorf("figure %d has grown from %d to %d in the second half", i+1, middle[i], last[i])
		}
	}
}
