package supervisor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// simulation is the real supervisor and loader actors, with threads that only pretend to run Java.
type simulation struct {
	*testing.T
	system  *System
	group   *thread.Group
	threads sync.WaitGroup

	inJava     atomic.Int32 // threads between two safepoints
	stopped    atomic.Bool
	stops      atomic.Int32
	handshakes atomic.Int32
	defining   [3]atomic.Bool
}

func simulate(t *testing.T, trace *logging.Log) *simulation {
	space, err := model.NewSpace(mem.PageSize, 0)
	if err != nil {
		t.Fatal(err)
	}
	r := &simulation{T: t}
	r.system = Start(trace, func(reason any, stack []byte) { t.Errorf("an actor failed: %v\n%s", reason, stack) })
	r.group = thread.NewGroup(space, r.system)
	watchdog := time.AfterFunc(time.Minute, func() { panic(t.Name() + ": a request never ended") })
	t.Cleanup(func() {
		r.threads.Wait()
		watchdog.Stop()
		_ = space.Close()
	})
	return r
}

// attach runs body on a new thread, until it returns or the VM ends.
func (r *simulation) attach(daemon bool, body func(*thread.Thread)) {
	t, err := r.group.NewThread(0)
	if err != nil {
		r.Error(err)
		return
	}
	r.system.Attach(t)
	r.system.Started(t, daemon, func(*thread.Thread) string { return "worker" })
	r.threads.Go(func() {
		defer func() {
			if reason := recover(); reason != nil && reason != any(thread.ErrStopped) {
				panic(reason)
			}
			t.Retire()
			t.ReleaseAccess()
			r.system.Detach(t)
		}()
		t.AcquireAccess()
		body(t)
	})
}

// java runs up to a safepoint, which it takes only if its poll has been raised.
func (r *simulation) java(t *thread.Thread, random *rand.Rand) {
	r.inJava.Add(1)
	t.Context.Value++ // which a handshake must never see changing
	if r.stopped.Load() {
		r.Error("a thread runs during a stop")
	}
	if random.IntN(4) == 0 {
		runtime.Gosched()
	}
	t.Context.Value++
	r.inJava.Add(-1)
	if t.Context.Limit.Load() == layout.PollLimit {
		t.Poll()
	}
}

func (r *simulation) stop(t *thread.Thread, meanwhile func()) {
	t.StopTheWorld(func() {
		if r.stopped.Swap(true) || r.inJava.Load() != 0 {
			r.Error("exclusive access is granted while another thread runs")
		}
		meanwhile()
		r.stops.Add(1)
		r.stopped.Store(false)
	})
}

// handshake looks at some of the threads, which may be ending, or doing the same to t.
func (r *simulation) handshake(t *thread.Thread, random *rand.Rand) {
	targets := slices.DeleteFunc(slices.Collect(r.group.All()), func(*thread.Thread) bool { return random.IntN(2) == 0 })
	targets = targets[:min(len(targets), 8)] // few enough that the world goes on
	var ran atomic.Int32
	count := t.HandshakeAll(targets, "a test", func(target *thread.Thread) {
		before := target.Context.Value
		runtime.Gosched()
		if before%2 != 0 || target.Context.Value != before || r.stopped.Load() {
			r.Error("a handshake runs while its target does, or during a stop")
		}
		ran.Add(1)
	})
	if count != int(ran.Load()) {
		r.Errorf("%d operations ran, and %d were reported", ran.Load(), count)
	}
	r.handshakes.Add(ran.Load())
}

// define claims a name, and perhaps more while it holds that one, in any order.
func (r *simulation) define(t *thread.Thread, random *rand.Rand) {
	n := random.IntN(len(r.defining))
	if !r.system.Claim(t, nil, fmt.Sprint(n)) {
		return
	}
	if r.defining[n].Swap(true) {
		r.Error("two threads hold one claim")
	}
	r.java(t, random)
	if random.IntN(2) == 0 {
		r.define(t, random)
	}
	r.defining[n].Store(false)
	r.system.Release(nil, fmt.Sprint(n))
}

// randomMoves makes that many random moves, or goes on for good if moves is negative.
func (r *simulation) randomMoves(seed uint64, moves int) func(*thread.Thread) {
	return func(t *thread.Thread) {
		random := rand.New(rand.NewPCG(seed, 0))
		for ; moves != 0; moves-- {
			r.java(t, random)
			switch random.IntN(12) {
			case 0, 1:
				t.Blocking(runtime.Gosched) // a native call
			case 2:
				t.Blocking(func() {})
			case 3:
				r.define(t, random)
			case 4:
				r.stop(t, runtime.Gosched)
			case 5:
				r.stop(t, func() { t.StopTheWorld(func() {}) })
			case 6:
				r.attach(moves < 0 || random.IntN(2) == 0, r.randomMoves(random.Uint64(), random.IntN(5)))
			case 7:
				t.Signal() // every wait must cope with one that is not meant for it
			case 8, 9:
				r.handshake(t, random)
			}
		}
	}
}

// shutDown waits for the threads that are no daemons, and then stops the world for good.
func (r *simulation) shutDown(t *thread.Thread) {
	r.system.AwaitLastThread(t)
	r.stop(t, func() {
		r.group.Close()
		for other := range r.group.All() {
			other.Signal()
		}
		panic(thread.ErrStopped)
	})
}

func TestStopsUnderStress(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := simulate(t, nil)
			var finished atomic.Int32
			const workers = 4
			for n := range uint64(workers) {
				r.attach(false, func(self *thread.Thread) {
					r.randomMoves(seed<<8|n, 300)(self)
					finished.Add(1)
				})
			}
			r.attach(true, r.randomMoves(seed<<8|workers, -1))
			r.attach(true, func(self *thread.Thread) { // it comes to a safepoint only when it is told to
				for random := rand.New(rand.NewPCG(seed, 1)); ; {
					r.java(self, random)
				}
			})
			r.attach(true, r.shutDown)
			r.threads.Wait()
			if finished.Load() != workers || r.stops.Load() == 0 || r.handshakes.Load() == 0 {
				t.Errorf("the VM ended with %d workers finished, after %d stops and %d handshakes", finished.Load(), r.stops.Load(), r.handshakes.Load())
			}
		})
	}
}

func TestHandshakeWithManyThreadsReachesEach(t *testing.T) {
	const sleepers = 40
	r := simulate(t, nil)
	var attached, release sync.WaitGroup
	attached.Add(sleepers)
	release.Add(1)
	for range sleepers {
		r.attach(true, func(self *thread.Thread) {
			attached.Done()
			self.Blocking(release.Wait)
		})
	}
	attached.Wait()
	r.attach(true, func(self *thread.Thread) {
		defer release.Done()
		reached := map[*thread.Thread]bool{}
		count := self.HandshakeAll(slices.Collect(r.group.All()), "a test", func(target *thread.Thread) { reached[target] = true })
		if count != sleepers+1 || len(reached) != count {
			t.Errorf("%d operations ran, on %d threads", count, len(reached))
		}
	})
}

func TestOneOfTwoCrossedClaimsIsCircular(t *testing.T) {
	r := simulate(t, nil)
	var holding sync.WaitGroup
	var refused atomic.Int32
	holding.Add(2)
	for own, other := range map[string]string{"A": "B", "B": "A"} {
		r.attach(true, func(self *thread.Thread) {
			if !r.system.Claim(self, nil, own) || r.system.Claim(self, nil, own) {
				t.Error("a free name must be granted, but only once")
			}
			holding.Done()
			self.Blocking(holding.Wait)
			if r.system.Claim(self, nil, other) {
				r.system.Release(nil, other)
			} else {
				refused.Add(1)
			}
			r.system.Release(nil, own)
		})
	}
	r.threads.Wait()
	if refused.Load() != 1 {
		t.Errorf("%d claims were refused", refused.Load())
	}
}

func TestTraceNamesEachMessage(t *testing.T) {
	var trace bytes.Buffer
	rule, _ := logging.ParseRule("actors", "", "none", "")
	log, err := logging.Settings{Rules: []logging.Rule{rule}}.Open(&trace, nil)
	if err != nil {
		t.Fatal(err)
	}
	r := simulate(t, log)
	r.attach(true, func(self *thread.Thread) {
		r.system.Claim(self, nil, "p/A")
		r.system.Release(nil, "p/A")
		self.StopTheWorld(func() {})
		other, err := r.group.NewThread(0)
		if err != nil {
			t.Error(err)
			return
		}
		r.system.Attach(other)
		self.Handshake(other, "a stack trace", func(*thread.Thread) {})
	})
	r.threads.Wait()
	var got []string
	for line := range bytes.Lines(trace.Bytes()) {
		var entry struct{ To, About, Message string }
		if err := json.Unmarshal(line, &entry); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		if first := entry.Message[:1]; first == strings.ToLower(first) { // the rest are protoactor's own
			got = append(got, strings.TrimSpace(entry.To+" "+entry.Message+" "+entry.About))
		}
	}
	want := []string{
		"supervisor attach thread-1",
		"supervisor/thread-1.1 attached",
		`supervisor started thread-1 "worker" daemon`,
		"supervisor/loader claim thread-1 p/A",
		"supervisor/loader publish p/A",
		"supervisor requestExclusive thread-1",
		"supervisor/thread-1.1 grant",
		"supervisor releaseExclusive thread-1",
		"supervisor attach thread-2",
		"supervisor/thread-2.1 attached",
		"supervisor handshake thread-2, for thread-1: a stack trace",
		"supervisor/thread-2.1 handshake thread-2, for thread-1: a stack trace",
		"supervisor detach thread-1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}
