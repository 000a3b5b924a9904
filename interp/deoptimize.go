package interp

import (
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Deoptimization replaces one frame of optimized code with the interpreter frames that the
// program would have had without optimization, so that the interpreter can carry on from there.
//
// # Why
//
// The optimizer speculates. It leaves out branches that have never run, inlines a method that no
// class overrides yet, and removes objects that never escape. It also has no code for rare events,
// such as a handler that has never run. All of that is safe only because optimized code can stop at any
// safepoint and hand its work to the interpreter. Baseline code never needs this: its frames
// already have the interpreter's layout, so changing tier is only a change of program counter.
//
// # When
//
// There are four ways in. They differ in what becomes of the machine code.
//
//   - An uncommon trap: a guard finds that a guess was wrong. The code exits to serveSafepoint,
//     and the frame is deoptimized at once. Compiler.UncommonTrap counts the trap in the profile, so
//     that the next compilation does not guess so again, and stops new calls from entering the
//     code. Other frames in that code run on, as its guards still protect them.
//   - Invalidation: something that the code relies on without a guard (a model.Dependency)
//     stops being true, for example because a new class overrides an inlined method. With the world
//     stopped, the JIT marks the code invalid and patches the instruction after each of its calls. It
//     searches no stack. Each frame is deoptimized lazily: in returnToInvalid when its callee
//     returns, or in serveSafepoint if it was the top frame and had stopped there. If the callee
//     throws instead, a frame with a handler is deoptimized to run that, and one without is just popped.
//   - A rare event: the code must throw (framemap.Deoptimize), an exception has found a handler
//     that was not compiled (unwind), or a virtual thread must wait for a monitor. The code stays in use.
//   - A request: a debugger is watching the thread, or Thread.DeoptRequests has grown. The code stays in use.
//
// # What the compiler records
//
// For each safepoint the compiler leaves a framemap.Safepoint. It has one scope for the compiled
// method and one for each method inlined at that point. A scope names a body and an instruction, and
// gives each live slot a source: a location in the frame, a constant, a root, or a virtual object.
// Registers count as locations, because the exit stub saves them below the frame. A virtual object
// is one whose allocation was removed. The map lists its class, its fields' sources and its locks.
//
// # Example
//
//	static int run(int n) { return scale(new Point(n, 7), n) + n; }
//	static int scale(Point p, int k) { if (k < 0) return -p.x; return p.y * k; }
//
// While k has never been negative, run compiles to "guard n >= 0; return 7*n + n", with no call and
// no Point. If n is in rbx, the map at the guard says:
//
//	scope run,   in its call of scale:  n = rbx
//	scope scale, at the test k < 0:     p = virtual object 0, k = rbx
//	virtual object 0, a Point:          x = rbx, y = constant 7
//
// Now run(-3) fails the guard, and deoptimize takes three steps.
//
//  1. It reads every source into Go's memory, here -3 and 7. This must come first, because the
//     new frames overwrite the old one and its saved registers.
//  2. It writes one interpreter frame for each scope, outermost first. The outermost keeps the
//     frame pointer and return address of the optimized frame, so its caller notices nothing. Each
//     of the others is linked as if the interpreter had called it. The stack has room, because the
//     optimized code checked for framemap.Map.Room on entry. Slots for virtual objects are left null.
//  3. It materializes the virtual objects: it allocates them all, fills in their fields, takes the
//     locks that the code had elided, and stores them in their slots. This must come last, because
//     allocating can start a collection, which has to walk valid frames. Until then the
//     references that go in the fields are kept in handles. A removed box, such as an Integer,
//     comes from valueOf's cache if that has its value, so that == still holds. Locks on real objects
//     need nothing: they are recorded in the objects, and stay held.
//
//	before                          after
//	| caller                 |      | caller                       |
//	| run, optimized         |      | run:   n = -3                |
//	| saved rbx = -3         |      | scale: p, k = -3             |   p -> new Point(-3, 7)
//
// The interpreter then executes the innermost scope's instruction, which has had no effect yet. Here it
// tests k, takes the branch that was left out, and returns 3 to run's new frame. Only an instruction that
// has already completed is stepped over: a call that has returned, or a lock or unlock that the runtime has done.
// If the method stays hot, it is optimized again with the new profile.
//
// If the heap has no room in step 3, the frames cannot continue. Their locks are released, and
// OutOfMemoryError is thrown from the outermost one, past all of their handlers.

// returnToInvalid moves a compiled frame to the interpreter as its callee returns, because its
// code is invalid or a debugger is watching. It stores the result, and steps over the call.
func (a *activation) returnToInvalid(fp, sp, pc mem.Addr, result uint64) {
	t, code := a.t, a.Space.Code.Find(pc)
	defer t.CloseScope(t.OpenScope())
	if code.Frames != nil {
		fp = sp.Plus(code.Frames.FrameSize)
	} else if in := code.Body.Instr(code.IndexAt(pc)); in.Op != ir.LinkToNative { // C keeps the frame register
		fp = sp.Plus(-in.B - layout.SlotSize)
	}
	t.Context.FP, t.Context.PC = uint64(fp), uint64(pc)
	f := t.Top()
	var object model.Handle
	if layout.KindOf(classfile.Result(f.Body.Descriptors()(f.Instr().Pool))) == layout.Ref {
		object = t.Hold(t.Widen(layout.NarrowRef(result)))
	}
	f, err := a.popTo(f)
	if object != 0 {
		result = uint64(object.Get().Narrow())
	}
	if t.Context.Exception != 0 { // from an upcall, under a downcall
		err = model.ErrPending
	}
	a.next = interpreter
	if err != nil {
		a.unwind(err)
		return
	}
	*f.Slot(f.Instr().A) = result
	_ = a.advance()
}

// read returns a value from the optimized frame at fp. A virtual object reads as null.
func (a *activation) read(fp mem.Addr, s framemap.Source) model.Value {
	bits := uint64(uint32(s.N)) | uint64(s.High)<<32
	switch s.Where {
	case framemap.InRoot:
		return model.Root(a.Space.At(layout.Offset(s.N))).Value()
	case framemap.InFrame:
		bits = frame(fp).bits(s.N) + uint64(s.High)
	case framemap.Virtual:
		return model.Null.Value()
	}
	if s.Kind.Slots() == 1 {
		bits = uint64(uint32(bits))
	}
	return model.FromSlot(a.Space.Base, bits, s.Kind)
}

// deoptimize replaces an optimized frame with interpreter frames, from its outermost scope down
// to f, which becomes the top. Scopes inside f are dropped, as when an exception has left them. If
// the virtual objects do not fit in the heap, only an empty outermost frame is left, to throw from.
func (a *activation) deoptimize(f thread.Frame) (top thread.Frame, err error) {
	const usualDepth, usualValues = 8, 48 // so that they stay on Go's stack
	scopes, values := make([]*framemap.Scope, 0, usualDepth), make([]model.Value, 0, usualValues)
	for s := f.Scope(); s != nil; s = s.Outer {
		scopes = append(scopes, s)
	}
	slices.Reverse(scopes)
	for _, s := range scopes {
		for _, v := range s.Values {
			values = append(values, a.read(f.FP, v.Source))
		}
	}
	saved := a.saveVirtualState(f)

	var outermost thread.Frame
	for i, s := range scopes {
		next := thread.FrameAt(a.Space.BodyAt(s.Body), f.FP, s.Index)
		if i == 0 {
			outermost = next
		} else {
			next.FP = top.FP.Plus(top.Instr().B)
			*next.Slot(layout.FrameReturn), *next.Slot(layout.FrameCaller) = 0, uint64(uint32(top.Body.InstrAt(top.Index)))
		}
		top = next
		clearSlots(top)
		for _, v := range s.Values {
			*top.Slot(v.At), values = values[0].Slot(v.Kind), values[1:]
			if v.Where == framemap.Virtual {
				saved.slots = append(saved.slots, virtualSlot{top.Slot(v.At), v.N})
			}
		}
		a.t.SetTop(top)
	}
	if !a.materialize(f.Safepoint.Objects, saved) {
		for f := top; ; f = a.t.Caller(f) {
			a.releaseLocks(f)
			if f.FP == outermost.FP {
				break
			}
		}
		clearSlots(outermost)
		outermost.Index = 0
		a.t.SetTop(outermost)
		a.t.ForgetScopedValues()
		return outermost, gc.ErrHeapFull
	}
	if a.Debugger != nil {
		a.Debugger.Deoptimized(a.t)
	}
	return top, nil
}

func clearSlots(f thread.Frame) {
	clear(f.FP.Plus(layout.SlotSize).Bytes(int(f.Body.ArgSlots) * layout.SlotSize))
	clear(f.FP.Plus(-f.Body.FrameSize).Bytes(int(f.Body.FrameSize) - layout.FrameHeader))
}

// virtualState is what materialize needs from the optimized frame, saved before that is overwritten.
type virtualState struct {
	fields [][]classloader.Argument
	caches []model.Handle // for a box, the array of shared boxes that valueOf uses
	slots  []virtualSlot
}

type virtualSlot struct {
	slot   *uint64
	object int32
}

// saveVirtualState puts every reference in a handle, since the code and its roots may be freed once no frame is in it.
func (a *activation) saveVirtualState(f thread.Frame) (r virtualState) {
	r.fields = make([][]classloader.Argument, len(f.Safepoint.Objects))
	r.caches = make([]model.Handle, len(f.Safepoint.Objects))
	for i, object := range f.Safepoint.Objects {
		if object.Cache.Where == framemap.InRoot {
			r.caches[i] = a.t.Hold(a.read(0, object.Cache).Ref())
		}
		if c := a.Space.ClassAt(object.Class); c.LoaderData().Unloadable() {
			a.t.Hold(c.Mirror())
		}
		for _, field := range object.Fields {
			if v := a.read(f.FP, field.Source); field.Kind == layout.Ref {
				r.fields[i] = append(r.fields[i], a.t.Hold(v.Ref()))
			} else {
				r.fields[i] = append(r.fields[i], v)
			}
		}
	}
	return r
}

// materialize allocates the virtual objects before it fills any, since they may refer to one another.
// It reports false if there is no room.
func (a *activation) materialize(objects []framemap.VirtualObject, r virtualState) bool {
	held := make([]model.Handle, len(objects))
	for i, o := range objects {
		if r.caches[i] != 0 {
			cache, value := r.caches[i].Get(), r.fields[i][0].Value()
			index := value.Long() - layout.LeastCachedBox
			if o.Fields[0].Kind == layout.Int {
				index = int64(value.Int()) - layout.LeastCachedBox
			}
			if uint64(index) < uint64(cache.Len()) {
				held[i] = a.t.Hold(cache.Element(int32(index))) // its value is stored again, unchanged
				continue
			}
		}
		object, err := a.allocate(a.Space.ClassAt(o.Class), o.Length)
		if err != nil {
			return false
		}
		held[i] = a.t.Hold(object)
	}
	for i, o := range objects {
		for n, field := range o.Fields {
			v := r.fields[i][n].Value()
			if field.Where == framemap.Virtual {
				v = held[field.N].Value()
			}
			model.Store(held[i].Get().At(field.At), field.Kind, v)
		}
		for range o.Locks {
			if a.t.Lock(held[i].Get()) != nil {
				return false
			}
		}
	}
	for _, s := range r.slots {
		*s.slot = uint64(held[s.object].Get().Narrow())
	}
	return !slices.ContainsFunc(held, func(object model.Handle) bool {
		return a.lacksTrace(object.Get()) && a.FillInStackTrace(a.t, object) != nil
	})
}

// lacksTrace reports whether a materialized object is an exception whose trace the optimized code has put off filling in.
func (a *activation) lacksTrace(object model.Ref) bool {
	known := &a.Space.Known
	return known.Throwable.IsInstance(object) && object.Int(known.ThrowableDepth) != 0 && object.Ref(known.ThrowableBacktrace) == model.Null
}

// popTo drops the frames below f and makes f the top frame, interpreted, at its call instruction.
func (a *activation) popTo(f thread.Frame) (thread.Frame, error) {
	if f.Safepoint != nil {
		return a.deoptimize(f)
	}
	return a.t.PopTo(f), nil
}
