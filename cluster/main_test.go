package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
)

const (
	kind = "service"
	// roleVariable has the test binary act as another process: see playRole.
	roleVariable = "TROUPE_CLUSTER_TEST_ROLE"
)

// classes holds what testdata compiles to.
var classes string

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		playRole(role, os.Args[1:])
		return
	}
	classes = must(os.MkdirTemp("", "troupe-cluster"))
	if err := jdktest.Javac(must(jdk.Find()), "-d", classes, "testdata/Service.java", "testdata/Unlisted.java"); err != nil {
		panic(err)
	}
	status := faulttest.Main(m)
	_ = os.RemoveAll(classes)
	os.Exit(status)
}

// playRole starts a node, prints its address, and closes it when its input ends.
func playRole(role string, args []string) {
	ctx, config := context.Background(), Config{Logger: slog.New(slog.DiscardHandler)}
	if role == "member" {
		classes, config.Etcd = args[0], args[1:2]
		config.VMs = service(troupe.WithOptions("-Dname=" + args[2]))
	}
	node := must(Start(ctx, config))
	var held any
	if role == "holder" {
		held = must(node.Kind(kind).At(args[0]).Request(ctx, newCounter(0)))
	}
	fmt.Println(node.Address())
	must(io.Copy(io.Discard, os.Stdin))
	fmt.Fprint(io.Discard, held)
	must(0, node.Close(ctx))
}

type process struct {
	*exec.Cmd
	input   io.Closer
	address string
}

func startRole(t *testing.T, role string, args ...string) *process {
	t.Helper()
	cmd := exec.Command(must(os.Executable()), args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return startProcess(t, cmd)
}

// startProcess waits for a line that ends with an address.
func startProcess(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	cmd.Stderr = os.Stderr
	p, output := &process{Cmd: cmd, input: must(cmd.StdinPipe())}, must(cmd.StdoutPipe())
	must(0, cmd.Start())
	t.Cleanup(p.kill)
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("%v has not started: %v", cmd, err)
	}
	p.address = strings.TrimSpace(line[strings.LastIndex(line, " ")+1:])
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	_ = p.Wait()
}

func service(options ...troupe.Option) []VM {
	return []VM{{
		Kind: kind, Classes: []string{"Service", "Service$Counter", "java.util.function.Function"},
		Options: append(options, troupe.WithClassPath(classes), troupe.WithMaxHeap(256<<20)),
	}}
}

func start(t *testing.T, c Config) *Node {
	t.Helper()
	c.Logger = slog.New(slog.DiscardHandler)
	n, err := Start(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { got(0, n.Close(limited(t, time.Minute))).is(t, 0) })
	return n
}

// pair starts a member and a caller that have no etcd.
func pair(t *testing.T, options ...troupe.Option) (member *Node, vm Kind) {
	t.Helper()
	member = start(t, Config{VMs: service(options...)})
	return member, start(t, Config{}).Kind(kind).At(member.Address())
}

func limited(t *testing.T, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), limit)
	t.Cleanup(cancel)
	return ctx
}

func static(method string, args ...any) *actors.CallStatic {
	return &actors.CallStatic{Class: "Service", Method: method, Args: args}
}

func newCounter(start int) *actors.NewObject {
	return &actors.NewObject{Class: "Service$Counter", Args: []any{start}}
}

func on(target actors.Handle, method string, args ...any) *actors.Call {
	return &actors.Call{Target: target, Method: method, Args: args}
}

func ask(t *testing.T, vm Kind, request any) outcome {
	return got(vm.Request(limited(t, time.Minute), request))
}

// begin makes a request that has no deadline, and returns a function that waits for its result.
func begin(t *testing.T, vm Kind, request any) func() outcome {
	future := vm.node.System().Root.RequestFuture(vm.PID(), request, time.Minute)
	return func() outcome {
		t.Helper()
		reply, err := future.Result()
		if err != nil {
			t.Fatal(err)
		}
		return got(reply.(*actors.Result).Value, reply.(*actors.Result).Err)
	}
}

// awaitValue repeats a request until it has a certain result.
func awaitValue(t *testing.T, vm Kind, request, want any) {
	t.Helper()
	eventually(t, fmt.Sprintf("%+v gives %v", request, want), func() bool { return ask(t, vm, request).value == want })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func unusedAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

type outcome struct {
	value any
	err   error
}

func got[T any](value T, err error) outcome { return outcome{value, err} }

func (o outcome) is(t *testing.T, want any) {
	t.Helper()
	if o.err != nil || !reflect.DeepEqual(o.value, want) {
		t.Errorf("got %#v, %+v; want %#v", o.value, o.err, want)
	}
}

func (o outcome) handle(t *testing.T) *Handle {
	t.Helper()
	h, _ := o.value.(*Handle)
	if h == nil {
		t.Fatalf("got %#v, %+v; want a handle", o.value, o.err)
	}
	return h
}

func (o outcome) fails(t *testing.T, part string) {
	t.Helper()
	if o.err == nil || !strings.Contains(o.err.Error(), part) {
		t.Errorf("got %#v, %v; want an error with %q", o.value, o.err, part)
	}
}

func (o outcome) failsWith(t *testing.T, want error) {
	t.Helper()
	if !errors.Is(o.err, want) {
		t.Errorf("got %#v, %v; want %v", o.value, o.err, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
