package thread

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// world is a group of threads with blank objects to lock, and its own supervisor.
type world struct {
	*Group
	exclusive sync.Mutex
	objects   atomic.Int32
	halts     atomic.Int32
	stopped   sync.Map // of the threads to signal when the world runs again
}

const objectSize = 32

func newWorld(t *testing.T) *world {
	space, err := model.NewSpace(4<<20, 0)
	ok(err)
	ok(space.Heap.Commit())
	t.Cleanup(func() { _ = space.Close() })
	space.Known.ThreadEETop, space.Known.ThreadInterrupted, space.Known.ThreadHolder = 8, 16, 20
	w := &world{}
	w.Group = NewGroup(space, w)
	w.Spinning = options.Default().Spinning
	return w
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func (w *world) Halted(t *Thread, waiting bool) {
	if waiting {
		if w.stopped.Store(t, true); !t.IsStopped() {
			t.Signal()
		}
	}
	w.halts.Add(1)
}

func (w *world) RequestExclusive(t *Thread) {
	w.exclusive.Lock()
	for other := range w.All() {
		if other != t {
			for other.DenyAccess(); other.HasAccess(); {
				runtime.Gosched()
			}
		}
	}
	t.Grant()
}

func (w *world) SendHandshake(h *Handshake) { h.Deliver() }

func (w *world) ReleaseExclusive(*Thread) {
	for t := range w.All() {
		t.AllowAccess()
		if _, waiting := w.stopped.LoadAndDelete(t); waiting {
			t.Signal()
		}
	}
	w.exclusive.Unlock()
}

func (w *world) object() model.Ref {
	return model.Ref(w.Space.Heap.Start + mem.Addr(w.objects.Add(1))*objectSize)
}

// run gives each body a thread, and waits for them all.
func (w *world) run(t *testing.T, bodies ...func(*Thread)) {
	t.Helper()
	var threads []*Thread
	for range bodies {
		self, err := w.NewThread(0)
		ok(err)
		self.Bind(w.object())
		self.Context.Halt.Store(0)
		threads = append(threads, self)
	}
	watchdog := time.AfterFunc(time.Minute, func() { panic(t.Name() + ": a thread was never woken") })
	defer watchdog.Stop()
	var running sync.WaitGroup
	for i, self := range threads {
		running.Go(func() {
			self.AcquireAccess()
			defer self.ReleaseAccess()
			bodies[i](self)
		})
	}
	running.Wait()
	for _, self := range threads {
		self.Retire()
		ok(self.Free())
	}
}

func TestHoldsAndHashSurviveInflationAndDeflation(t *testing.T) {
	w := newWorld(t)
	w.run(t, func(self *Thread) {
		const holds = 100 // more than a lock word counts
		object := w.object()
		for range holds {
			ok(self.Lock(object))
		}
		hash, _ := self.IdentityHash(object)
		ok(self.Wait(object, time.Microsecond, nil))
		for range holds {
			self.StopTheWorld(w.DeflateMonitors)
			ok(self.Unlock(object))
		}
		for _, err := range []error{self.Unlock(object), self.Notify(object, true), self.Wait(object, Forever, nil)} {
			if !errors.Is(err, errNotOwner) {
				t.Errorf("without the lock, got %v", err)
			}
		}
		self.StopTheWorld(w.DeflateMonitors)
		if word := lockWord(object).Load(); word != uint32(hash)<<layout.LockHashShift|layout.LockHashed {
			t.Errorf("the lock word is %#x, for hash %#x", word, hash)
		}
	})
}

func TestIdleMonitorsAreBounded(t *testing.T) {
	w := newWorld(t)
	w.run(t, func(self *Thread) {
		for range 4 * mostGrowth {
			object := w.object()
			ok(errors.Join(self.LockInflated(object), self.Unlock(object)))
		}
	})
	if made := len(w.monitors.used()) + len(w.monitors.free); made > mostGrowth+1 {
		t.Errorf("%d monitors were made", made)
	}
}

func TestAHashInflatesNoLock(t *testing.T) {
	w := newWorld(t)
	w.run(t, func(self *Thread) {
		object := w.object()
		ok(errors.Join(self.Lock(object), self.Lock(object)))
		hash, err := self.IdentityHash(object)
		ok(errors.Join(err, self.Unlock(object), self.Unlock(object), self.Lock(object), self.Unlock(object)))
		if word := lockWord(object).Load(); word != uint32(hash)<<layout.LockHashShift|layout.LockHashed {
			t.Errorf("the lock word is %#x, for hash %#x", word, hash)
		}
	})
}

func TestLocksExcludeWhileTheyInflateAndDeflate(t *testing.T) {
	w := newWorld(t)
	objects := []model.Ref{w.object(), w.object()}
	var inside [2]atomic.Int32
	var seeds atomic.Uint64
	body := func(self *Thread) {
		random := rand.New(rand.NewPCG(seeds.Add(1), 0))
		for range 3000 {
			i := random.IntN(len(objects))
			ok(self.Lock(objects[i]))
			switch random.IntN(50) {
			case 0:
				ok(self.Wait(objects[i], time.Microsecond, nil))
			case 1:
				ok(self.Notify(objects[i], random.IntN(2) == 0))
			}
			if inside[i].Add(1) != 1 {
				t.Error("two threads hold one lock")
			}
			if random.IntN(10) == 0 {
				self.Blocking(runtime.Gosched)
			}
			inside[i].Add(-1)
			ok(self.Unlock(objects[i]))
			self.Poll()
			if random.IntN(100) == 0 {
				self.StopTheWorld(w.DeflateMonitors)
			}
		}
	}
	w.run(t, body, body, body, body)
	w.DeflateMonitors()
	if len(w.monitors.used()) != 0 {
		t.Errorf("%d monitors still have users", len(w.monitors.used()))
	}
}

// A thread that throws does not take the token. So if the one notification were spent
// on it, the other thread would wait for good.
func TestAnInterruptNeverSwallowsANotification(t *testing.T) {
	w := newWorld(t)
	object := w.object()
	var fickle atomic.Pointer[Thread]
	var tokens, waiting atomic.Int32
	const rounds = 300
	take := func(self *Thread) {
		ok(self.Lock(object))
		waiting.Add(1)
		if self.Wait(object, Forever, nil) == nil {
			tokens.Store(0)
		}
		waiting.Add(-1)
		ok(self.Unlock(object))
	}
	await := func(self *Thread, done func() bool) {
		for !done() {
			self.Blocking(runtime.Gosched)
		}
	}
	for range rounds {
		w.run(t, take, func(self *Thread) {
			fickle.Store(self)
			take(self)
		}, func(self *Thread) {
			await(self, func() bool { return waiting.Load() == 2 })
			ok(self.Lock(object))
			fickle.Load().Object().At(w.Space.Known.ThreadInterrupted).Atomic32().Store(1)
			fickle.Load().Interrupt()
			self.Blocking(runtime.Gosched)
			tokens.Store(1)
			ok(errors.Join(self.Notify(object, false), self.Unlock(object)))
			await(self, func() bool { return tokens.Load() == 0 })
			ok(errors.Join(self.Lock(object), self.Notify(object, true), self.Unlock(object)))
		})
	}
}

func TestASuspendedThreadPassesOnATurnThatItGetsDuringAStop(t *testing.T) {
	w := newWorld(t)
	object := w.object()
	var first, second atomic.Pointer[Thread]
	var locked atomic.Bool
	await := func(self *Thread, done func() bool) {
		self.Blocking(func() {
			for !done() {
				runtime.Gosched()
			}
		})
	}
	queued := func(who *atomic.Pointer[Thread]) func() bool {
		return func() bool { return who.Load() != nil && who.Load().isAsleep() }
	}
	w.run(t, func(self *Thread) {
		ok(self.Lock(object))
		locked.Store(true)
		await(self, queued(&second))
		first.Load().SetSuspended(true)
		self.StopTheWorld(func() {
			halts := w.halts.Load()
			ok(self.Unlock(object))
			for w.halts.Load() == halts {
				runtime.Gosched()
			}
		})
	}, func(self *Thread) {
		await(self, locked.Load)
		first.Store(self)
		ok(errors.Join(self.Lock(object), self.Unlock(object)))
	}, func(self *Thread) {
		await(self, queued(&first))
		second.Store(self)
		ok(self.Lock(object))
		first.Load().SetSuspended(false)
		ok(self.Unlock(object))
	})
}
