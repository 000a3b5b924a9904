package interp

import (
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// enterOptimized hands a hot frame, at an Enter or a Loop, to optimized code if there is some.
func (a *activation) enterOptimized(f thread.Frame) bool {
	if f.Body.Trapped.Load() {
		return false
	}
	code := a.Compiler.Hot(a.t, f.Body, f.Index)
	if code == nil || a.watched() || uint64(f.FP.Plus(-code.Frames.Room)) < a.t.Context.Limit.Load() {
		return false
	}
	a.jump(f.FP, code.Code.Start)
	return true
}

// serveSafepoint does what optimized code asks. Its registers are saved at saved.
func (a *activation) serveSafepoint(saved, pc mem.Addr) {
	t, code := a.t, a.Space.Code.Find(pc)
	t.Context.FP, t.Context.PC = uint64(saved.Plus(framemap.SaveArea+code.Frames.FrameSize)), uint64(pc)
	defer t.CloseScope(t.OpenScope())
	f := t.Top()
	if f.Safepoint.Action == framemap.UncommonTrap {
		a.Compiler.UncommonTrap(code, f.Safepoint.TrapSite)
	}
	served := a.serveInPlace(f)
	if requested := t.DeoptRequested.Swap(false); served && !requested && !code.Invalid.Load() && !a.watched() {
		t.Context.ResumeSP, t.Context.ResumePC, a.next = uint64(saved), uint64(a.Compiler.ResumeStub()), compiled
	} else if _, err := a.deoptimize(f); err != nil {
		a.unwind(err)
	} else if a.next = interpreter; served && (f.Safepoint.Action == framemap.Lock || f.Safepoint.Action == framemap.Unlock) {
		_ = a.advance() // unlike a poll or an allocation, it must not be done again
	}
}

// serveInPlace reports false, having had no effect, if the interpreter must take over.
func (a *activation) serveInPlace(f thread.Frame) bool {
	t, p := a.t, f.Safepoint
	operand := func(i int) model.Value { return a.read(f.FP, p.Operands[i]) }
	switch p.Action {
	case framemap.Poll:
		t.Poll()
	case framemap.Allocate:
		lengths := make([]int32, len(p.Operands)-1)
		for i := range lengths {
			lengths[i] = operand(1 + i).Int()
		}
		object, err := a.allocate(a.Space.ClassAt(layout.Offset(operand(0))), lengths...)
		if err != nil {
			return false
		}
		if len(lengths) == 0 { // it may be old, and the code takes it for young
			model.MarkCards(mem.Addr(object), object.Size())
		}
		*f.Slot(p.Result) = uint64(object.Narrow())
	case framemap.Lock:
		return t.Mount == nil && t.Lock(operand(0).Ref()) == nil // only the interpreter can unmount
	case framemap.Unlock:
		return t.Unlock(operand(0).Ref()) == nil
	default:
		return false
	}
	return true
}

func (a *activation) allocate(c *model.Class, lengths ...int32) (model.Ref, error) {
	if c.IsArray() {
		return a.NewMultiArray(a.t, c, lengths)
	}
	return a.Heap.New(a.t, c)
}
