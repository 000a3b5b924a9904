package jni

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Local references lie on the thread's stack of handles, and a deleted one holds
// null. A native call changes only LocalFrame and the top of that stack. So what
// localRefs holds may be out of date, and is checked against those two before use.
type localRefs struct {
	deleted handleList // slots that may be free to use again
	pushed  []localFrame
}

// handleList is a slice of handles that generated code shares.
type handleList struct {
	shared  *layout.HandleList
	storage []model.Handle // Go's collector does not see the shared address
}

func (l *handleList) get() []model.Handle { return l.storage[:l.shared.Len] }

func (l *handleList) set(handles []model.Handle) {
	l.storage = handles[:cap(handles)]
	*l.shared = layout.HandleList{Start: uint64(mem.Of(&l.storage[0])), Len: uint32(len(handles)), Cap: uint32(cap(handles))}
}

// localFrame is a frame that PushLocalFrame made.
type localFrame struct{ frame, outer uint64 }

// pushedFrame is set in LocalFrame if PushLocalFrame made the frame.
const pushedFrame = 1

// maxLocalCapacity is the most that one request may ask for, as on HotSpot.
const maxLocalCapacity = 1 << 16

// localsReserve is how many handles C must leave for the VM's own use.
const localsReserve = 1 << 12

func (e *Env) frameStart() model.Handle { return model.Handle(e.LocalFrame &^ pushedFrame) }

func (e *Env) isDeleted(h model.Handle) bool { return e.t.IsLocal(h) && h.Get() == model.Null }

func (e *Env) hasRoomFor(locals int32) bool {
	return e.t.MakeRoomForHandles(int(locals) + localsReserve)
}

// newLocal returns a local reference to object, which is 0 for null.
func (e *Env) newLocal(object model.Ref) model.Handle {
	if object == model.Null {
		return 0
	}
	if e.checker != nil {
		e.checker.countLocal()
	}
	for _, h := range slices.Backward(e.locals.deleted.get()) {
		free := e.isDeleted(h)
		if free && h < e.frameStart() {
			break
		}
		e.Deleted.Len--
		if free {
			h.Set(object)
			return h
		}
	}
	if !e.hasRoomFor(1) {
		e.fatal("out of local references: native code must delete those that it no longer needs")
	}
	return e.t.Hold(object)
}

func (e *Env) newLocalRef(args arguments) (model.Value, error) { return args.ref(1).Value(), nil }

func (e *Env) deleteLocalRef(args arguments) (model.Value, error) {
	h, t := args.handle(1), e.t
	if !t.IsLocal(h) {
		return 0, nil
	}
	h.Set(model.Null)
	if e.checker != nil {
		e.checker.budget().live--
	}
	if e.keepsSlots() {
		return 0, nil
	}
	if h >= e.frameStart() && thread.HandleScope(h+model.HandleSize) == t.OpenScope() {
		t.CloseScope(thread.HandleScope(h))
		return 0, nil
	}
	deleted := e.locals.deleted.get()
	if len(deleted) == cap(deleted) {
		slices.Sort(deleted)
		deleted = slices.DeleteFunc(slices.Compact(deleted), func(h model.Handle) bool { return !e.isDeleted(h) })
		deleted = slices.Grow(deleted, len(deleted)+16)
	}
	e.locals.deleted.set(append(deleted, h))
	return 0, nil
}

func (e *Env) ensureLocalCapacity(args arguments) (model.Value, error) {
	if capacity := args.int(1); capacity < 0 || capacity > maxLocalCapacity || !e.hasRoomFor(capacity) {
		return model.Int(statusError), nil
	}
	if e.checker != nil {
		e.checker.allowLocals(args.int(1))
	}
	return statusOK, nil
}

func (e *Env) pushLocalFrame(args arguments) (model.Value, error) {
	if status, _ := e.ensureLocalCapacity(args); status != statusOK {
		return status, nil
	}
	e.t.Hold(model.Null) // so that no two frames start at the same address
	frame := uint64(e.t.OpenScope()) | pushedFrame
	e.forgetFrames(frame)
	e.locals.pushed = append(e.locals.pushed, localFrame{frame, e.LocalFrame})
	e.LocalFrame = frame
	if e.checker != nil {
		e.checker.allowLocals(args.int(1))
	}
	return statusOK, nil
}

// forgetFrames drops the pushed frames at or above frame, and returns the last that it drops.
func (e *Env) forgetFrames(frame uint64) (dropped localFrame) {
	pushed := e.locals.pushed
	for len(pushed) > 0 && pushed[len(pushed)-1].frame >= frame {
		dropped, pushed = pushed[len(pushed)-1], pushed[:len(pushed)-1]
	}
	e.locals.pushed = pushed
	return dropped
}

func (e *Env) popLocalFrame(args arguments) (model.Value, error) {
	result := args.ref(1)
	if e.LocalFrame&pushedFrame == 0 {
		return result.Value(), nil
	}
	start := e.frameStart()
	e.LocalFrame = e.forgetFrames(e.LocalFrame).outer
	if e.keepsSlots() {
		clear(mem.Addr(start).Bytes(int(model.Handle(e.t.OpenScope()) - start)))
	} else {
		e.t.CloseScope(thread.HandleScope(start - model.HandleSize))
	}
	return result.Value(), nil
}

func newPooled(pool *model.HandlePool, object model.Ref) (model.Value, error) {
	if object == model.Null {
		return 0, nil
	}
	h, err := pool.New(object)
	return model.Value(h), err
}

// spareGlobals is how many slots a thread takes from the pool, or gives back, at a time. Only generated code uses them.
const spareGlobals = 16

func (e *Env) newGlobalRef(args arguments) (model.Value, error) {
	pool := &e.t.Space.Globals
	if e.b.generatedFunctions.Load() {
		spares := slices.Grow(e.spareGlobals.get(), 2*spareGlobals-len(e.spareGlobals.get()))
		for len(spares) < spareGlobals {
			h, err := pool.New(model.Null)
			if err != nil {
				break
			}
			spares = append(spares, h)
		}
		e.spareGlobals.set(spares)
	}
	return newPooled(pool, args.ref(1))
}

// returnSpareGlobals gives the pool all but some of the thread's slots.
func (e *Env) returnSpareGlobals(kept uint32) {
	for list := e.spareGlobals.shared; list.Len > kept; list.Len-- {
		e.b.vm.Space.Globals.Delete(e.spareGlobals.get()[list.Len-1])
	}
}

func (e *Env) newWeakGlobalRef(args arguments) (model.Value, error) {
	return newPooled(&e.t.Space.Weak, args.ref(1))
}

func (e *Env) deleteGlobalRef(args arguments) (model.Value, error) {
	// A live global reference never holds null, so deleting one twice does no harm.
	if h, pool := args.handle(1), &e.t.Space.Globals; pool.Owns(h) && h.Get() != model.Null {
		e.deletePooled(pool, h)
		e.returnSpareGlobals(spareGlobals)
	}
	return 0, nil
}

func (e *Env) deleteWeakGlobalRef(args arguments) (model.Value, error) {
	if h, pool := args.handle(1), &e.t.Space.Weak; pool.Owns(h) {
		e.deletePooled(pool, h)
	}
	return 0, nil
}

func (e *Env) deletePooled(pool *model.HandlePool, h model.Handle) {
	if e.checker != nil {
		e.b.deleted.add(pool, h)
	} else {
		pool.Delete(h)
	}
}

func (e *Env) isSameObject(args arguments) (model.Value, error) {
	return model.Bool(args.ref(1) == args.ref(2)), nil
}

// refType is jobjectRefType.
type refType int32

const (
	invalidRef refType = iota
	localRef
	globalRef
	weakRef
)

func (e *Env) refTypeOf(h model.Handle) refType {
	switch space := e.t.Space; {
	case space.Weak.Owns(h) && (e.checker == nil || !e.b.deleted.holds(h)):
		return weakRef
	case space.Globals.Owns(h) && h.Get() != model.Null:
		return globalRef
	case e.t.IsLocal(h) && h.Get() != model.Null:
		return localRef
	}
	return invalidRef
}

func (e *Env) getObjectRefType(args arguments) (model.Value, error) {
	return model.Value(e.refTypeOf(args.handle(1))), nil
}
