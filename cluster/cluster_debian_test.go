//go:build debian

package cluster

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	protocluster "github.com/asynkron/protoactor-go/cluster"

	"github.com/troupe-vm/troupe/actors"
)

func startEtcd(t *testing.T) (address string) {
	t.Helper()
	address, peer := unusedAddress(), "http://"+unusedAddress()
	etcd := &process{Cmd: exec.Command("etcd", "--data-dir", t.TempDir(), "--listen-client-urls", "http://"+address, "--advertise-client-urls", "http://"+address,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)}
	if err := etcd.Start(); err != nil {
		t.Fatal("this test needs Debian's etcd-server:", err)
	}
	t.Cleanup(etcd.kill)
	eventually(t, "etcd listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address
}

// load calls Service.square with ever new numbers, and checks each result.
type load struct {
	t       *testing.T
	vms     Kind
	members map[string]*process // by name
	journal string
	last    atomic.Int64

	mu       sync.Mutex
	outcomes map[int64]outcome
	answers  map[string]int // by member
}

func startLoad(t *testing.T, names ...string) (l *load, stop func()) {
	etcd := startEtcd(t)
	l = &load{t: t, members: map[string]*process{}, journal: filepath.Join(t.TempDir(), "journal"), outcomes: map[int64]outcome{}, answers: map[string]int{}}
	must(0, os.WriteFile(l.journal, nil, 0o600))
	for _, name := range names {
		l.members[name] = startRole(t, "member", classes, etcd, name)
	}
	l.vms = start(t, Config{Etcd: []string{etcd}}).Kind(kind)
	l.awaitMembers(len(names))
	var stopped atomic.Bool
	var workers sync.WaitGroup
	for worker := range 16 {
		workers.Go(func() {
			for i := 0; !stopped.Load(); i++ {
				key := ""
				if worker%2 == 1 {
					key = fmt.Sprint(i % 50)
				}
				l.square(l.vms, key, false)
			}
		})
	}
	stop = func() { stopped.Store(true); workers.Wait() }
	t.Cleanup(stop)
	l.awaitAnswers(names...)
	return l, stop
}

func (l *load) awaitMembers(n int) {
	l.t.Helper()
	eventually(l.t, fmt.Sprint("there are ", n, " members"), func() bool { return len(l.vms.Members()) == n })
}

// square has no deadline, so a request that got no answer would hang the test.
func (l *load) square(vms Kind, key string, blocks bool) outcome {
	n := l.last.Add(1)
	o := got(vms.Request(l.t.Context(), &actors.CallStatic{Class: "Service", Method: "square", Args: []any{l.journal, n, blocks}, Key: key}))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcomes[n] = o
	if text, ok := o.value.(string); ok {
		_, member, _ := strings.Cut(text, " ")
		l.answers[member]++
	}
	return o
}

// awaitAnswers waits until each member has answered some more.
func (l *load) awaitAnswers(names ...string) {
	l.t.Helper()
	l.mu.Lock()
	clear(l.answers)
	l.mu.Unlock()
	eventually(l.t, fmt.Sprint(names, " have answered"), func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return !slices.ContainsFunc(names, func(name string) bool { return l.answers[name] < 200 })
	})
}

// blockOn starts a call that does not end on a member, and returns a function that waits for its result.
func (l *load) blockOn(name string) func() outcome {
	vm, result := l.vms.At(l.members[name].address), make(chan outcome, 1)
	go func() { result <- l.square(vm, "", true) }()
	eventually(l.t, "the call blocks", func() bool {
		dump, _ := ask(l.t, vm, &actors.DumpThreads{}).value.(string)
		return strings.Contains(dump, "Semaphore.acquireUninterruptibly")
	})
	return func() outcome { return <-result }
}

// check compares the results with what the members have noted, and returns how many requests have failed.
func (l *load) check() (failed int) {
	t, ranOn := l.t, map[int64]string{}
	for line := range strings.Lines(string(must(os.ReadFile(l.journal)))) {
		var n int64
		var member string
		must(fmt.Sscan(line, &n, &member))
		if ranOn[n] != "" {
			t.Errorf("request %d has run on %s and on %s", n, ranOn[n], member)
		}
		ranOn[n] = member
	}
	got(int64(len(l.outcomes)), nil).is(t, l.last.Load())
	for n, o := range l.outcomes {
		if errors.Is(o.err, ErrDisconnected) {
			failed++
		} else {
			o.is(t, fmt.Sprint(n*n, " ", ranOn[n]))
		}
	}
	t.Logf("%d requests, %d of which were cut off", len(l.outcomes), failed)
	return failed
}

func (l *load) owners() map[string]any {
	owners := map[string]any{}
	for i := range 60 {
		owners[fmt.Sprint(i)] = ask(l.t, l.vms, &actors.CallStatic{Class: "Service", Method: "name", Key: fmt.Sprint(i)}).value
	}
	return owners
}

func TestDebianMemberIsKilledUnderLoad(t *testing.T) {
	l, stop := startLoad(t, "a", "b", "c")
	before, blocked := l.owners(), l.blockOn("b")
	counter := ask(t, l.vms.At(l.members["b"].address), newCounter(0)).handle(t)
	l.members["b"].kill()
	blocked().failsWith(t, ErrDisconnected)
	ask(t, l.vms, on(counter, "next")).failsWith(t, ErrStale)
	for key, owner := range l.owners() {
		if owner != before[key] && before[key] != "b" || owner != "a" && owner != "c" {
			t.Errorf("the key %s has moved from %v to %v", key, before[key], owner)
		}
	}
	l.awaitMembers(2)
	l.awaitAnswers("a", "c")
	stop()
	// Each worker has one request at a time, and sends no other to a member whose connection has broken.
	if failed := l.check(); failed > 16+1 {
		t.Errorf("%d requests have failed", failed)
	}
}

func TestDebianMemberFreezesAndComesBack(t *testing.T) {
	l, stop := startLoad(t, "a", "b")
	blocked := l.blockOn("b")
	must(0, l.members["b"].Process.Signal(syscall.SIGSTOP))
	blocked().failsWith(t, ErrDisconnected)
	l.awaitAnswers("a")
	must(0, l.members["b"].Process.Signal(syscall.SIGCONT))
	l.awaitMembers(2)
	l.awaitAnswers("a", "b")
	stop()
	l.check()
}

func TestDebianMemberLeavesWithNoFailure(t *testing.T) {
	l, stop := startLoad(t, "a", "b")
	must(0, l.members["b"].input.Close())
	got(0, l.members["b"].Wait()).is(t, 0)
	l.awaitMembers(1)
	l.awaitAnswers("a")
	stop()
	got(l.check(), nil).is(t, 0)
	ask(t, l.vms.node.Kind("absent"), static("enter")).fails(t, `no member has the kind "absent"`)

	// The library's own context would send this three times.
	c := l.vms.node.Cluster()
	reply := must(c.Request("identity", kind, static("block"), protocluster.WithTimeout(time.Second), protocluster.WithRetryCount(3)))
	got(0, reply.(*actors.Result).Err).fails(t, "deadline exceeded")
	ask(t, l.vms, static("open")).is(t, nil)
	got(c.Request("identity", kind, static("entries"))).is(t, &actors.Result{Value: int32(1)})
	got(c.Get("identity", kind).GetAddress(), nil).is(t, l.members["a"].address)
}

func TestDebianExample(t *testing.T) {
	program := filepath.Join(t.TempDir(), "primes")
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", program, "../examples/primes").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	etcd := "-etcd=" + startEtcd(t)
	member := startProcess(t, exec.Command(program, etcd, "-serve"))
	out, err := exec.Command(program, etcd, "-count=100").CombinedOutput()
	if err != nil || strings.Count(string(out), "\n") != 100 || !strings.Contains(string(out), "10^100 + 267 is prime\n") {
		t.Errorf("%v\n%s", err, out)
	}
	must(0, member.Process.Signal(syscall.SIGTERM))
	got(0, member.Wait()).is(t, 0)
}
