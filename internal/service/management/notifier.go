package management

import (
	"slices"
	"time"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Listeners are Java code, and the events that they wait for happen while the world is stopped.
// So events are queued for a thread, which starts when the first listener or threshold is set.

// pollInterval is how often usage is compared with a threshold between collections. Nothing
// is missed: pools shrink only in collections, which compare the usage before them too.
const pollInterval = 20 * time.Millisecond

// notifier is that queue, and what decides what goes into it. Its lock comes after the heap's.
type notifier struct {
	mu       invariant.Mutex[invariant.Service]
	latest   [len(collectors)]collection
	listened []string // the collectors that have listeners
	sensors  []*sensor
	queue    []func(*thread.Thread) error
	started  bool
	thread   *thread.Thread // nil until it runs
}

// sensorKind is the field of a MemoryPoolImpl that holds a sensor.
type sensorKind string

const (
	// usageSensor triggers when usage reaches the threshold, and not again until usage has fallen below it.
	usageSensor sensorKind = "usageSensor"
	// collectionSensor triggers after each collection that leaves usage at or above the threshold.
	collectionSensor sensorKind = "gcSensor"
)

type sensor struct {
	pool      string
	kind      sensorKind
	threshold int64 // 0 is none
	on        bool
}

func (n *notifier) last(collector string) collection {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.latest[kindOf(collector)]
}

// post needs the lock.
func (n *notifier) post(notify func(*thread.Thread) error) {
	n.queue = append(n.queue, notify)
	if n.thread != nil {
		n.thread.Signal()
	}
}

// startNotifier needs the lock.
func (b *Beans) startNotifier() {
	if !b.notifier.started {
		b.notifier.started = true
		b.serve("Notification Thread", b.notify)
	}
}

func (b *Beans) setNotificationEnabled(_ *thread.Thread, a args) (value, error) {
	n, collector := &b.notifier, b.nameOf(a)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listened = slices.DeleteFunc(n.listened, func(name string) bool { return name == collector })
	if a.Bool(2) {
		n.listened = append(n.listened, collector)
		b.startNotifier()
	}
	return 0, nil
}

func (b *Beans) setThreshold(kind sensorKind) thread.Native {
	return func(_ *thread.Thread, a args) (value, error) {
		n, pool, now := &b.notifier, b.nameOf(a), b.levels()
		n.mu.Lock()
		defer n.mu.Unlock()
		i := slices.IndexFunc(n.sensors, func(s *sensor) bool { return s.pool == pool && s.kind == kind })
		if i < 0 {
			i, n.sensors = len(n.sensors), append(n.sensors, &sensor{pool: pool, kind: kind})
		}
		n.sensors[i].threshold = a.Long(3)
		b.senseUsage(now)
		n.post(func(*thread.Thread) error { return nil }) // for the thread to start or stop polling
		b.startNotifier()
		return 0, nil
	}
}

func (b *Beans) noteCollection(c *collection) {
	n := &b.notifier
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.latest[c.Kind] = *c; c.Kind != gc.Cycle { // that began too long ago
		b.senseUsage(c.before)
	}
	b.senseUsage(c.after)
	for _, s := range n.sensors {
		if s.kind == collectionSensor && slices.Contains(poolsOf(c.collector()), s.pool) {
			b.sense(s, c.after)
		}
	}
	if slices.Contains(n.listened, c.collector()) {
		n.post(func(t *thread.Thread) error { return b.announceCollection(t, c) })
	}
}

// senseUsage needs the lock. It reports whether any pool has a usage threshold.
func (b *Beans) senseUsage(l levels) (watched bool) {
	for _, s := range b.notifier.sensors {
		if s.kind == usageSensor {
			b.sense(s, l)
			watched = watched || s.threshold > 0
		}
	}
	return watched
}

func (b *Beans) sense(s *sensor, l levels) {
	u, wasOn := b.usageOf(s.pool, l), s.on
	on := s.threshold > 0 && u.used >= s.threshold
	s.on = on
	if on == wasOn && (!on || s.kind == usageSensor) {
		return
	}
	b.notifier.post(func(t *thread.Thread) (err error) {
		pool, _ := b.singleton(s.pool, model.Null)
		build, object := b.Build(t), t.Hold(b.Get(pool, string(s.kind)).Ref())
		if on {
			_, err = build.Result(build.Call(object, "trigger", "(ILjava/lang/management/MemoryUsage;)V", model.Int(1), b.newUsage(build, u)))
		} else {
			_, err = build.Result(build.Call(object, "clear", "()V"))
		}
		return err
	})
}

// notify is the body of the notification thread.
func (b *Beans) notify(t *thread.Thread) {
	n := &b.notifier
	hasMail := func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return len(n.queue) > 0
	}
	for {
		now, pause := b.levels(), thread.Forever
		n.mu.Lock()
		if b.senseUsage(now) {
			pause = pollInterval
		}
		mail := n.queue
		n.queue, n.thread = nil, t
		n.mu.Unlock()
		for _, deliver := range mail {
			scope := t.OpenScope()
			_ = deliver(t) // as on HotSpot, a listener's exception has nowhere to go
			t.Catch()
			t.CloseScope(scope)
		}
		t.Pause(pause, hasMail)
	}
}
