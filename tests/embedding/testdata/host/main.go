// Host is a Go program that embeds VMs and watches its own process. It imports only the public API.
//
// Usage: host [-vms n] [-masked library] classes scenario
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe"
)

var (
	vms    = flag.Int("vms", 200, "how many VMs to start in turn")
	masked = flag.String("masked", "", "the library built from masked.c")
	ctx    = context.Background()
)

func main() {
	flag.Parse()
	log.SetFlags(log.Lshortfile)
	map[string]func(){
		"turns": inTurn, "together": together, "goroutines": manyGoroutines, "sqlite": sqliteInTurn,
		"threads": threadsWithoutEnd, "signals": signals, "faults": faults, "idle": idle,
	}[flag.Arg(1)]()
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		_ = log.Output(2, fmt.Sprintf(format, args...))
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	expect(err == nil, "%+v", err)
	return value
}

func start(options ...troupe.Option) *troupe.VM {
	return must(troupe.New(ctx, append(options, troupe.WithClassPath(flag.Arg(0)), troupe.WithMaxHeap(32<<20))...))
}

// live is the life of an untidy VM, which ends by Close or by System.exit.
func live(n int) {
	var out bytes.Buffer
	stdin, unwritten := must2(os.Pipe())
	defer stdin.Close()
	defer unwritten.Close()
	stdin.Fd() // which makes it blocking
	vm := start(troupe.WithStdout(&out), troupe.WithStderr(&out), troupe.WithStdin(stdin), troupe.WithOptions(fmt.Sprint("-Dn=", n)))
	expect(must(vm.CallStatic(ctx, "App", "next")) == int32(1), "VM %d shares its statics", n)
	expect(must(vm.CallStatic(ctx, "java.lang.System", "getProperty", "n")) == fmt.Sprint(n), "VM %d shares its properties", n)
	must(0, vm.RunMain(ctx, "App", fmt.Sprint(n)))
	must(vm.CallStatic(ctx, "App", "litter", filepath.Join(flag.Arg(0), "App.class")))
	if n%2 == 1 {
		_, err := vm.CallStatic(ctx, "java.lang.System", "exit", n)
		exit, _ := errors.AsType[*troupe.ExitError](err)
		expect(exit != nil && exit.Code == n, "VM %d: %v", n, err)
	}
	must(0, vm.Close(ctx))
	expect(out.String() == fmt.Sprint(n), "VM %d has printed %q", n, out.String())
}

func must2[A, B any](a A, b B, err error) (A, B) { return must(a, err), b }

// warmUp is how many VMs come before the process is first measured.
const warmUp = 10

func inTurn() {
	for n := range min(warmUp, *vms) {
		live(n)
	}
	if *vms <= warmUp {
		return
	}
	before := measure()
	for n := warmUp; n < *vms; n++ {
		live(n)
	}
	staysFlat(before, measure())
}

func together() {
	const atOnce = 8
	round := func() {
		var all sync.WaitGroup
		for n := range atOnce {
			all.Go(func() { live(n) })
		}
		all.Wait()
	}
	round()
	if *vms <= warmUp {
		return
	}
	round()
	before := measure()
	for range max(*vms/atOnce/2, 1) {
		round()
	}
	staysFlat(before, measure())
}

func manyGoroutines() {
	const goroutines, calls, poolSize = 1000, 20, 8
	vm := start(troupe.WithPoolSize(poolSize))
	defer vm.Close(ctx)
	add := must(troupe.Func2[int, int, int](ctx, vm, "App", "add"))
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	before := status("Threads:")
	var all sync.WaitGroup
	for g := range goroutines {
		all.Go(func() {
			ctx := []context.Context{ctx, cancellable}[g%2]
			must(vm.CallStatic(ctx, "App", "sleep", 1))
			for i := range calls {
				expect(must(add(ctx, g, i)) == g+i, "%d + %d", g, i)
				expect(must(vm.CallStatic(ctx, "App", "greet", fmt.Sprint(g))) == fmt.Sprint("Hello, ", g), "greet %d", g)
				must(vm.CallStatic(ctx, "App", "next"))
			}
			if g%100 == 0 {
				must(0, vm.Collect(ctx))
			}
		})
	}
	all.Wait()
	expect(must(vm.GetStatic(ctx, "App", "counter")) == int32(goroutines*calls), "calls have been lost")
	after := status("Threads:") // Go keeps every OS thread that it has needed
	fmt.Printf("OS threads: %d before, %d after\n", before, after)
	expect(after <= before+2*poolSize+2*runtime.GOMAXPROCS(0), "too many OS threads")
}

// sqliteInTurn needs Debian's libxerial-sqlite-jdbc-java and libxerial-sqlite-jdbc-jni.
func sqliteInTurn() {
	dir := must(os.MkdirTemp("", "troupe-sqlite"))
	defer os.RemoveAll(dir)
	object := func(value any, err error) *troupe.Object { return must(value, err).(*troupe.Object) }
	for rows := range int32(2) {
		vm := start(troupe.WithClassPath("/usr/share/java/sqlite-jdbc.jar"),
			troupe.WithOptions("--enable-native-access=ALL-UNNAMED", "-Djava.library.path=/usr/lib/x86_64-linux-gnu/jni"))
		connection := object(vm.CallStatic(ctx, "java.sql.DriverManager", "getConnection", "jdbc:sqlite:"+dir+"/db"))
		statement := object(connection.Call(ctx, "createStatement"))
		must(statement.Call(ctx, "executeUpdate", "create table if not exists t (word); insert into t values ('é')"))
		result := object(statement.Call(ctx, "executeQuery", "select count(*), max(word) from t"))
		expect(must(result.Call(ctx, "next")) == true, "no row")
		expect(must(result.Call(ctx, "getInt", 1)) == rows+1 && must(result.Call(ctx, "getString", 2)) == "é", "wrong row")
		must(connection.Call(ctx, "close"))
		must(0, vm.Close(ctx))
	}
}

func threadsWithoutEnd() {
	if *vms < 200 {
		debug.SetMaxThreads(1000) // a host's own limit counts, and is reached sooner
	}
	other := start()
	defer other.Close(ctx)
	before := measure()
	vm := start()
	_, err := vm.CallStatic(ctx, "App", "startThreadsWithoutEnd")
	exception, _ := errors.AsType[*troupe.Exception](err)
	expect(exception != nil && exception.InstanceOf("java.lang.OutOfMemoryError"), "%v", err)
	fmt.Printf("after %d threads: %v\n", must(vm.GetStatic(ctx, "App", "counter")), err)
	must(other.CallStatic(ctx, "App", "disturb", 1))
	must(0, exec.Command("true").Run())
	must(0, vm.Close(ctx))
	const kept = 100
	for deadline := time.Now().Add(time.Minute); status("Threads:") > before.threads+kept; time.Sleep(10 * time.Millisecond) {
		expect(time.Now().Before(deadline), "%d OS threads remain", status("Threads:"))
	}
}

func signals() {
	received := make(chan os.Signal, 1024)
	kinds := []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1}
	for _, kind := range append(kinds, syscall.SIGCHLD) {
		signal.Notify(received, kind)
	}
	await := func(kind os.Signal) {
		for timeout := time.After(time.Minute); ; {
			select {
			case got := <-received:
				if got == kind {
					return
				}
			case <-timeout:
				expect(false, "no %v has come", kind)
			}
		}
	}
	behave := func() {
		expect(recovers(nil), "a nil dereference has not panicked")
		for _, kind := range kinds {
			must(0, syscall.Kill(os.Getpid(), kind))
			await(kind)
		}
		expect(string(must(exec.Command("echo", "child").Output())) == "child\n", "wrong output")
		await(syscall.SIGCHLD)
	}

	procs, vm := runtime.GOMAXPROCS(0), start()
	var finished atomic.Bool
	go func() {
		defer finished.Store(true)
		const rounds = 30
		expect(must(vm.CallStatic(ctx, "App", "disturb", rounds)) == int32(rounds*1000), "exceptions have been lost")
	}()
	for !finished.Load() {
		behave()
	}
	expect(vm.Err() == nil, "a signal has ended the VM: %v", vm.Err())
	must(0, vm.Close(ctx))
	behave()
	expect(runtime.GOMAXPROCS(0) == procs && debug.SetMaxThreads(10_000) == 10_000, "a setting of Go's runtime has changed")
}

// faults has Go and optimized Java code take SIGSEGV side by side.
func faults() {
	var compiler bytes.Buffer
	vm := start(troupe.WithStderr(&compiler),
		troupe.WithOptions("--enable-native-access=ALL-UNNAMED", "-Xjit:count=2,optlevel=hot,limit={Faults.use*},verbose"))
	var finished atomic.Bool
	var host sync.WaitGroup
	host.Go(func() {
		for ; !finished.Load(); time.Sleep(100 * time.Microsecond) {
			expect(recovers(nil), "a nil dereference has not panicked")
		}
	})
	object := must(vm.NewObject(ctx, "Faults"))
	fault := func(ctx context.Context, method string, usual any) {
		for range 100 {
			must(vm.CallStatic(ctx, "Faults", method, usual))
		}
		_, err := vm.CallStatic(ctx, "Faults", method, nil)
		exception, _ := errors.AsType[*troupe.Exception](err)
		expect(exception != nil && exception.ClassName == "java.lang.NullPointerException", "%s: %v", method, err)
		expect(recovers(nil), "a nil dereference has not panicked after %s", method)
	}
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	fault(ctx, "useField", object)
	fault(cancellable, "useLength", []int32{})
	must(vm.CallStatic(ctx, "java.lang.System", "load", *masked))
	expect(must(vm.CallStatic(ctx, "Faults", "onMaskedThread", object)) == int32(1), "the C thread has not had one exception")
	must(0, vm.Close(ctx))
	finished.Store(true)
	host.Wait()
	expect(recovers(nil), "a nil dereference has not panicked after Close")
	for _, method := range []string{"useField", "useLength", "useInC"} {
		expect(strings.Contains(compiler.String(), "a wrong guess at Faults."+method), "%s was not optimized:\n%s", method, &compiler)
	}
}

func recovers(p *int) (recovered bool) {
	defer func() { recovered = recover() != nil }()
	return *p < 0
}

// idle reports what a VM costs once it has made a call.
func idle() {
	const count = 10
	first := start()
	defer first.Close(ctx)
	before := measure()
	for range count {
		vm := start()
		defer vm.Close(ctx)
		must(vm.CallStatic(ctx, "App", "next"))
	}
	after := measure()
	fmt.Printf("each idle VM: %d KiB private, %d KiB resident with shared file pages, %d mappings, %d descriptors, %d goroutines\n",
		(after.private-before.private)/count, (after.resident-before.resident)/count, (after.mappings-before.mappings)/count,
		(after.descriptors-before.descriptors)/count, (after.goroutines-before.goroutines)/count)
}
