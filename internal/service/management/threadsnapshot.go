package management

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// threadSnapshot is the class from which the JDK writes the dumps that include virtual threads.
const threadSnapshot = "jdk/internal/vm/ThreadSnapshot"

// The ordinals of its BlockerLockType.
const (
	parkBlocker = iota
	waitingToLock
	waitingOn
)

// takeThreadSnapshot is ThreadSnapshot.create. It returns null for a thread that has ended.
func (b *Beans) takeThreadSnapshot(t *thread.Thread, a args) (_ value, err error) {
	var s *snapshot
	var name, carrier model.Handle
	t.StopTheWorld(func() {
		o, object := b.newSnapshotter(t, scope{depth: -1, monitors: true, unhidden: true}), a.Ref(0)
		name = o.hold(b.Space.Known.NameOfThread(object))
		if b.Space.ClassOf(object).Name() == "java/lang/VirtualThread" {
			carrier = o.hold(b.Get(object, "carrierThread").Ref())
			s, err = o.observeVirtual(object, carrier.Get())
		} else if other := b.Threads.Of(object); other != nil {
			s = o.observe(other)
		}
	})
	if s == nil || err != nil {
		return model.Null.Value(), err
	}
	build := b.Build(t)
	var locks []vm.Fields
	for depth, f := range s.frames {
		for _, monitor := range f.locks {
			locks = append(locks, vm.Fields{"depth": value(depth), "obj": monitor})
		}
	}
	// This gives the elements the short form that they have in an exception's trace.
	trace := newStackTrace(build, s.frames)
	build.Make(func() (model.Ref, error) {
		const elements = "[Ljava/lang/StackTraceElement;"
		_, err := b.Classes.CallStatic(t, "java/lang/StackTraceElement", "of", "("+elements+")"+elements, trace)
		return model.Null, err
	})
	blockerType := waitingOn
	if s.isParked() {
		blockerType = parkBlocker
	} else if s.status == thread.Blocked {
		blockerType = waitingToLock
	} else if !s.inWait {
		s.lock = 0
	}
	const lockClass = threadSnapshot + "$ThreadLock"
	return build.Result(build.Object(threadSnapshot, vm.Fields{
		"name": name, "threadStatus": model.Int(int32(s.status)), "carrierThread": carrier, "stackTrace": trace,
		"locks":              build.Array(lockClass, len(locks), func(i int) model.Handle { return build.Object(lockClass, locks[i]) }),
		"blockerTypeOrdinal": value(blockerType), "blockerObject": s.lock,
	}))
}

func (o *snapshotter) observeVirtual(object, carrier model.Ref) (s *snapshot, err error) {
	if carrier != model.Null {
		if other := o.Threads.Of(carrier); other != nil && other.Object() == object && other.CarriesVirtual() {
			return o.observeOn(other, object), nil
		}
	}
	status, continuation := virtualStatus(o.Get(object, "state").Int()), o.Get(object, "cont").Ref()
	if status == thread.Terminated {
		return nil, nil
	}
	describe := func(frames []thread.Frame) {
		for len(frames) > 0 && frames[0].Method().Class().Name() == "jdk/internal/vm/Continuation" {
			frames = frames[1:]
		}
		s = o.describe(object, status, nil, slices.Values(frames))
	}
	if o.Get(continuation, "tail").Ref() == model.Null { // it is yet to run
		describe(nil)
	} else {
		err = o.Engine.InspectFrozen(o.t, continuation, describe)
	}
	return s, err
}

// virtualStatus translates VirtualThread.state, for a thread that is not mounted.
func virtualStatus(state int32) thread.Status {
	const parked, timedParked, blocked, waiting, timedWaiting, terminated, suspended = 4, 7, 13, 16, 18, 99, 1 << 8
	switch state &^ suspended {
	case parked:
		return thread.Parked
	case timedParked:
		return thread.TimedParked
	case blocked:
		return thread.Blocked
	case waiting:
		return thread.Waiting
	case timedWaiting:
		return thread.TimedWaiting
	case terminated:
		return thread.Terminated
	}
	return thread.Runnable
}
