package interp

import (
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// enterOptimized moves a hot frame into optimized code, and reports whether there was any.
// At a Loop, this is on-stack replacement.
func (a *activation) enterOptimized(f thread.Frame) bool {
	if f.Body.Trapped.Load() {
		return false
	}
	code := a.Compiler.Hot(a.t, f.Body, f.Index)
	if code == nil || a.t.MustInterpret() || uint64(f.FP.Plus(-code.Frames.Room)) < a.t.Context.Limit.Load() {
		return false
	}
	a.jump(f.FP, code.Code.Start)
	return true
}

// serveSafepoint handles an exit from optimized code, whose registers are saved at saved. It polls,
// allocates or locks for the code and resumes it if it can, and otherwise deoptimizes the frame.
func (a *activation) serveSafepoint(saved, pc mem.Addr) {
	t, code := a.t, a.Space.Code.Find(pc)
	t.Context.FP, t.Context.PC = uint64(saved.Plus(framemap.SaveArea+code.Frames.FrameSize)), uint64(pc)
	defer t.CloseScope(t.OpenScope())
	f := t.Top()
	switch f.Safepoint.Action {
	case framemap.UncommonTrap:
		a.Compiler.UncommonTrap(code, f.Safepoint.TrapSite)
	case framemap.Deoptimize:
		if profile := f.Body.Counters(); profile != nil && profile[f.Index].Throws > 0 {
			a.Compiler.SlowThrow(code, f.Safepoint.Scope.Position)
		}
	case framemap.Throw:
		a.unwind(t.Throw(a.read(f.FP, f.Safepoint.Operands[0]).Ref()))
		return
	}
	requests := t.DeoptRequests.Load()
	served := a.serveInPlace(f)
	if served && t.DeoptRequests.Load() == requests && !code.Invalid.Load() && !a.t.MustInterpret() {
		t.Context.ResumeSP, t.Context.ResumePC, a.next = uint64(saved), uint64(a.Compiler.ResumeStub()), compiled
		return
	}
	if _, err := a.deoptimize(f); err != nil {
		a.unwind(err)
		return
	}
	a.next = interpreter
	if served && (f.Safepoint.Action == framemap.Lock || f.Safepoint.Action == framemap.Unlock) {
		_ = a.advance() // unlike a poll or an allocation, it must not be done again
	}
}

// serveInPlace performs the safepoint's action without deoptimizing. It reports false,
// having had no effect, if the interpreter must take over.
func (a *activation) serveInPlace(f thread.Frame) bool {
	t, p := a.t, f.Safepoint
	operand := func(i int) model.Value { return a.read(f.FP, p.Operands[i]) }
	switch p.Action {
	case framemap.Poll:
		t.Poll()
	case framemap.Allocate:
		const usualDimensions = 4 // so that they stay on Go's stack
		lengths := make([]int32, 0, usualDimensions)
		for i := 1; i < len(p.Operands); i++ {
			lengths = append(lengths, operand(i).Int())
		}
		object, err := a.allocate(a.Space.ClassAt(layout.Offset(operand(0))), lengths...)
		if err != nil {
			return false
		}
		if len(lengths) == 0 { // it may be in the old space, and the code omits the write barrier for a new object
			model.MarkCards(mem.Addr(object), object.Size())
		}
		*f.Slot(p.Result) = uint64(object.Narrow())
	case framemap.Raise:
		class := a.Space.ClassAt(layout.Offset(operand(0)))
		exception := a.raiseQuickly(t, class, a.failedCheck(f, model.Throwable(class.Name()), operand))
		*f.Slot(p.Result) = uint64(exception.Narrow())
		return a.Space.ClassOf(exception) == class // or else there was no room to make it
	case framemap.FillTrace:
		return a.FillInStackTrace(t, t.Hold(operand(0).Ref())) == nil
	case framemap.Lock:
		return t.Mount() == 0 && t.Lock(operand(0).Ref()) == nil // only the interpreter can unmount
	case framemap.Unlock:
		return t.Unlock(operand(0).Ref()) == nil
	default:
		return false
	}
	return true
}

// failedCheck describes the exception of a framemap.Raise.
func (a *activation) failedCheck(f thread.Frame, class model.Throwable, operand func(int) model.Value) *model.Throw {
	switch class {
	case model.ArrayIndexOutOfBoundsException:
		return outOfBounds(operand(1).Int(), operand(2).Int())
	case model.ArithmeticException:
		return errDivision
	case model.ClassCastException:
		wanted, _ := f.Body.Pool().Get(f.Instr().Pool)
		return failedCast(a.Space.ClassOf(operand(1).Ref()), wanted.Class)
	}
	return errNull
}

func (a *activation) allocate(c *model.Class, lengths ...int32) (model.Ref, error) {
	if c.IsArray() {
		return a.NewMultiArray(a.t, c, lengths)
	}
	return a.Heap.New(a.t, c)
}
