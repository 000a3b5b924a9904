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

// returnToInvalid has the interpreter take the result of a call that compiled code made,
// when that code is invalid or the thread is watched.
func (a *activation) returnToInvalid(fp, sp, pc mem.Addr, result uint64) {
	t, code := a.t, a.Space.Code.Find(pc)
	defer t.CloseScope(t.OpenScope())
	if code.Frames != nil {
		fp = sp.Plus(code.Frames.FrameSize)
	} else if in := &code.Body.Program.Code[code.IndexAt(pc)]; in.Op != ir.LinkToNative { // C keeps the frame register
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
	if a.next = interpreter; err != nil {
		a.unwind(err)
		return
	}
	*f.Slot(f.Instr().A) = result
	_ = a.advance()
}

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

// deoptimize replaces an optimized frame with the interpreter's, from its outermost scope
// down to f, which becomes the top. If there is no heap for the objects that the
// code did without, only an empty outermost frame is left, to throw from.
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
		next := thread.FrameAt(a.Space.Bodies.Get(s.Body), f.FP, s.Index)
		if i == 0 {
			outermost = next
		} else {
			next.FP = top.FP.Plus(top.Instr().B)
			*next.Slot(layout.FrameReturn), *next.Slot(layout.FrameCaller) = 0, uint64(uint32(top.Body.InstrAt(top.Index)))
		}
		top = next
		clearSlots(top)
		for _, v := range s.Values {
			if *top.Slot(v.At), values = values[0].Slot(v.Kind), values[1:]; v.Where == framemap.Virtual {
				saved.slots = append(saved.slots, virtualSlot{top.Slot(v.At), v.N})
			}
		}
		a.t.SetTop(top)
	}
	if !a.materialize(f.Safepoint.Objects, saved) {
		for f := top; ; f = a.t.Caller(f) {
			if a.releaseLocks(f); f.FP == outermost.FP {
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
	p := f.Body.Program
	clear(f.FP.Plus(layout.SlotSize).Bytes(int(p.ArgSlots) * layout.SlotSize))
	clear(f.FP.Plus(-p.FrameSize).Bytes(int(p.FrameSize) - layout.FrameHeader))
}

// virtualState is what is needed to allocate removed objects, once the frames can be walked again.
type virtualState struct {
	fields [][]classloader.Argument
	caches []model.Handle // of the objects that are boxes
	slots  []virtualSlot
}

type virtualSlot struct {
	slot   *uint64
	object int32
}

// saveVirtualState holds all that it will need, since the code and its roots may be freed once no frame is in it.
func (a *activation) saveVirtualState(f thread.Frame) (r virtualState) {
	r.fields = make([][]classloader.Argument, len(f.Safepoint.Objects))
	r.caches = make([]model.Handle, len(f.Safepoint.Objects))
	for i, object := range f.Safepoint.Objects {
		if object.Cache.Where == framemap.InRoot {
			r.caches[i] = a.t.Hold(a.read(0, object.Cache).Ref())
		}
		if c := a.Space.ClassAt(object.Class); c.LoaderData.Unloadable() {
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
	return true
}

// popTo makes f the top frame, interpreted, and about to make its call again.
func (a *activation) popTo(f thread.Frame) (thread.Frame, error) {
	if f.Safepoint != nil {
		return a.deoptimize(f)
	}
	return a.t.PopTo(f), nil
}
