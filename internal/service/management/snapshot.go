package management

import (
	"iter"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A snapshot is one Java thread at a moment when the world was stopped.
type snapshot struct {
	object model.Handle
	status thread.Status
	frames []frame
	// lock is the monitor that it is blocked or waiting on, or what it is parked for.
	lock, owner model.Handle
	// inWait says that it has released lock in Object.wait. The frames still list it.
	inWait bool
	// unframed are monitors that none of the frames holds, such as those entered through JNI.
	unframed      []model.Handle
	synchronizers []model.Handle
}

type frame struct {
	method  *model.Method
	version uint16 // of its body, which a redefinition may free once the world goes on
	bci     int32
	locks   []model.Handle // innermost first
}

func (f *frame) body() *model.Body { return f.method.BodyOf(f.version) }

func (s *snapshot) isParked() bool {
	return s.status == thread.Parked || s.status == thread.TimedParked
}

// monitors yields those that the thread owns, each with the depth of its frame or -1.
func (s *snapshot) monitors(yield func(int, model.Handle) bool) {
	for depth, f := range s.frames {
		for _, lock := range f.locks {
			if (!s.inWait || lock != s.lock) && !yield(depth, lock) {
				return
			}
		}
	}
	for _, lock := range s.unframed {
		if !yield(-1, lock) {
			return
		}
	}
}

// scope says how much a snapshot holds.
type scope struct {
	depth                   int // of the stack; negative for all
	monitors, synchronizers bool
	// unhidden leaves out the frames that an exception's trace would.
	unhidden bool
}

// A snapshotter takes snapshots during one stop of the world. An object has one handle in all of them, which is t's.
type snapshotter struct {
	*Beans
	scope
	t          *thread.Thread
	held       map[model.Ref]model.Handle
	contention map[*thread.Thread]thread.Awaited
	inflated   []model.Ref
	owned      map[model.Ref][]model.Ref // the synchronizers of each java.lang.Thread
}

func (b *Beans) newSnapshotter(t *thread.Thread, s scope) *snapshotter {
	o := &snapshotter{b, s, t, map[model.Ref]model.Handle{model.Null: 0}, b.Threads.Contention(), slices.Collect(b.Threads.Inflated), map[model.Ref][]model.Ref{}}
	if ownable := b.ownable(); ownable != nil && s.synchronizers {
		owner := ownable.Field(exclusiveOwner)
		for object := range b.Heap.Objects {
			if ownable.IsInstance(object) && owner.Get(object).Ref() != model.Null {
				o.owned[owner.Get(object).Ref()] = append(o.owned[owner.Get(object).Ref()], object)
			}
		}
	}
	return o
}

func (o *snapshotter) hold(object model.Ref) model.Handle {
	h, known := o.held[object]
	if !known {
		h = o.t.Hold(object)
		o.held[object] = h
	}
	return h
}

// observe returns the snapshot of a platform thread, without any virtual thread that it carries.
func (o *snapshotter) observe(other *thread.Thread) *snapshot {
	s := o.observeOn(other, other.Carrier())
	if !o.monitors {
		return s
	}
	for _, object := range o.inflated {
		if o.t.Owns(other.Carrier(), other, object) && !slices.ContainsFunc(s.frames, func(f frame) bool { return slices.Contains(f.locks, o.hold(object)) }) {
			s.unframed = append(s.unframed, o.hold(object))
		}
	}
	return s
}

// observeOn returns the snapshot of carrier's own java.lang.Thread, or of the virtual thread that it carries.
func (o *snapshotter) observeOn(carrier *thread.Thread, object model.Ref) *snapshot {
	virtual := object != carrier.Carrier()
	s := o.describe(object, o.statusOf(carrier), carrier, func(yield func(thread.Frame) bool) {
		for f := carrier.TopOf(virtual); f.Body != nil && (!virtual || !carrier.IsCarriers(f)) && yield(f); {
			f = carrier.Caller(f)
		}
	})
	if !virtual && carrier.Object() != object {
		s.status, s.lock, s.owner = thread.Waiting, o.hold(carrier.Object()), o.hold(carrier.Object()) // as HotSpot has it
	} else if owner := o.contention[carrier].Owner; owner != nil && owner != carrier {
		s.owner = o.hold(owner.Object())
	}
	return s
}

// describe is given a nil carrier for a virtual thread that is unmounted.
func (o *snapshotter) describe(object model.Ref, status thread.Status, carrier *thread.Thread, frames iter.Seq[thread.Frame]) *snapshot {
	s := &snapshot{object: o.hold(object), status: status}
	lock, _ := o.t.HeldUpAt(object, carrier)
	if s.isParked() {
		lock = o.parkBlocker(object)
		s.owner = o.hold(o.ownerOfSynchronizer(lock))
	}
	s.lock = o.hold(lock)
	for _, synchronizer := range o.owned[object] {
		s.synchronizers = append(s.synchronizers, o.hold(synchronizer))
	}
	for f := range frames {
		m := f.Method()
		if len(s.frames) == o.depth {
			break
		}
		if m.Linker != 0 || f.Body.Failure() != nil || m.SwitchesStacks() || o.unhidden && m.Has(model.Hidden) {
			continue
		}
		if len(s.frames) == 0 && m.Class() == o.Space.Known.Object && m.Name() == "wait0" {
			s.inWait = true
		}
		if m.Class().LoaderData().Unloadable() {
			o.hold(m.Class().Mirror())
		}
		s.frames = append(s.frames, frame{m, f.Body.Version, f.BCI(), o.locksOf(f, s, carrier)})
	}
	return s
}

func (o *snapshotter) locksOf(f thread.Frame, s *snapshot, carrier *thread.Thread) (locks []model.Handle) {
	if !o.monitors {
		return nil
	}
	for _, object := range o.Engine.Locks(f) {
		if object != model.Null && (s.inWait && object == s.lock.Get() || o.t.Owns(s.object.Get(), carrier, object)) {
			locks = append(locks, o.hold(object))
		}
	}
	return locks
}

func (b *Beans) statusOf(t *thread.Thread) thread.Status {
	known := &b.Space.Known
	return thread.Status(t.Carrier().Ref(known.ThreadHolder).Int(known.HolderStatus))
}

func isInC(t *thread.Thread) bool { return t.Context.Native.JavaSP != layout.NotInC }
