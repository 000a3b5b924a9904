package interp

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// activation runs the frames of one call-in: a call into Java from the runtime or from C.
type activation struct {
	*Engine
	t    *thread.Thread
	next tier

	result uint64
	err    error
}

// tier says what runs next.
type tier uint8

const (
	interpreter tier = iota // at the context's FP and PC
	compiled                // at its ResumeSP and ResumePC
	finished                // the call-in has returned, thrown or been suspended
)

func (a *activation) run() {
	ctx, known := a.t.Context, &a.Space.Known
	for a.next != finished {
		switch {
		case a.next == compiled:
			gate.Run(a.Compiler.EntryStub(), ctx)
			a.takeExit()
		case a.t.MustInterpret():
			a.runStepwise()
		case a.Log.On(logging.Bytecodes, logging.Info):
			f := a.t.Top()
			a.Log.Printf(logging.Bytecodes, logging.Info, "[%d] %s @%d %s", ctx.ID, f.Method(), f.BCI(), f.Body.Program().Format(int(f.Index)))
			a.serve(interpret[stepping](ctx, known, instrAt(mem.Addr(ctx.PC))))
		default:
			if request := interpret[running](ctx, known, nil); !a.callCompiled(request) {
				a.serve(request)
			}
		}
	}
}

func (a *activation) runStepwise() {
	switch {
	case a.t.IsStopping() && a.stopIfSafe():
	case a.watched():
		a.runDebugged()
	default:
		a.serve(interpret[stepping](a.t.Context, &a.Space.Known, instrAt(mem.Addr(a.t.Context.PC))))
	}
}

// callCompiled is the short way to serve the commonest request: a call of a method that has compiled code.
func (a *activation) callCompiled(request layout.Offset) bool {
	if request < layout.Metadata {
		return false
	}
	entry, ctx := mem.Addr(mem.At[layout.Method](a.Space.At(request)).Entry.Load()), a.t.Context
	if entry == a.Space.CallInterpreter || a.t.MustInterpret() {
		return false
	}
	fp := mem.Addr(ctx.FP).Plus(instrAt(mem.Addr(ctx.PC)).B)
	frame(fp).set(layout.FrameReturn, 0)
	frame(fp).set(layout.FrameCaller, uint64(uint32(ctx.PC)))
	ctx.Value = uint64(request)
	a.jump(fp, entry)
	return true
}

// serve handles the instruction at which interpret has stopped.
func (a *activation) serve(request layout.Offset) {
	switch request {
	case stepped:
		return
	case trapped:
		a.runDebugged()
		return
	}
	var err error
	scope := a.t.OpenScope()
	if f := a.t.Top(); request == needsRuntime {
		err = a.step(f, new(f.Instr()))
	} else {
		err = a.call(f, a.Space.MethodAt(request))
	}
	a.conclude(err)
	a.t.CloseScope(scope)
}

// conclude acts on the outcome of the top frame's instruction.
func (a *activation) conclude(err error) {
	if err == thread.ErrSuspend { //nolint:errorlint // it is never wrapped
		a.suspend()
		return
	}
	if err == thread.ErrMount { //nolint:errorlint // nor is this
		err = a.mount()
	}
	if err != nil {
		a.unwind(err)
	}
}

// runNative is the short way to serve compiled code's call of a native method that has been bound, and is
// no longer counted. It does what the interpreter would with the method's three instructions, unless it reports false.
func (a *activation) runNative(body *model.Body, fp mem.Addr) bool {
	t, id := a.t, body.Native.Load()
	if id == 0 || !body.CallsNative() || !body.CompileRequested.Load() || uint64(fp.Plus(-body.FrameSize)) < t.Context.Limit.Load() || a.t.MustInterpret() {
		return false
	}
	in, scope := &body.Instructions()[ir.CallsNative], t.OpenScope()
	*fp.Plus(layout.FrameBody).U32(), t.Context.FP, t.Context.PC, a.next = body.ID(), uint64(fp), uint64(mem.Of(in)), interpreter
	result, err := (*a.natives.Get(id))(t, t.ArgsAt(fp.Plus(body.Local(0))))
	switch {
	case err != nil:
		a.conclude(err)
	case a.t.MustInterpret():
		a.conclude(a.produce(t.Top(), in.Kind(), result, nil))
	default:
		a.leave(fp, result.Slot(in.Kind()))
	}
	t.CloseScope(scope)
	return true
}

// takeExit handles a return from compiled code to Go.
func (a *activation) takeExit() {
	ctx := a.t.Context
	fp := mem.Addr(ctx.FP)
	switch ctx.Exit {
	case layout.ExitReturn:
		a.leave(fp, ctx.Value)
	case layout.ExitCall:
		body, err := a.Prepare(a.Space.MethodAt(layout.Offset(ctx.Value)))
		if err == nil {
			if body.Compiled.Load() != nil || !a.runNative(body, fp) {
				a.enter(body, fp)
			}
			return
		}
		defer a.t.CloseScope(a.t.OpenScope())
		_, worse := a.popTo(a.t.Caller(thread.Frame{FP: fp}))
		a.unwind(cmp.Or(worse, err))
	case layout.ExitInvalid:
		a.returnToInvalid(fp, mem.Addr(ctx.ResumeSP), mem.Addr(ctx.ResumePC), ctx.Value)
	case layout.ExitSafepoint:
		a.serveSafepoint(fp, mem.Addr(ctx.Value))
	case layout.ExitInterpret, layout.ExitStale, layout.ExitHot:
		f := thread.FrameAt(a.Space.BodyAt(uint32(ctx.Value>>32)), fp, int32(ctx.Value))
		if ctx.Exit == layout.ExitInterpret && f.Index == ir.CallsNative && a.runNative(f.Body, fp) {
			return
		}
		a.t.SetTop(f)
		a.next = interpreter
		switch ctx.Exit {
		case layout.ExitStale:
			a.Compiler.Stale(f.Body, f.Index)
		case layout.ExitHot:
			a.enterOptimized(f)
		}
	}
}

// call makes the call that f is at.
func (a *activation) call(f thread.Frame, m *model.Method) error {
	body, err := a.Prepare(m)
	if err != nil {
		return err
	}
	fp := f.FP.Plus(f.Instr().B)
	frame(fp).set(layout.FrameReturn, 0)
	frame(fp).set(layout.FrameCaller, uint64(uint32(f.Body.InstrAt(f.Index))))
	a.enter(body, fp)
	return nil
}

// enter starts a frame whose arguments and links are in place.
func (a *activation) enter(body *model.Body, fp mem.Addr) {
	if code := cmp.Or(body.Optimized.Load(), body.Compiled.Load()); code != nil && !a.t.MustInterpret() {
		a.jump(fp, code.Code.Start)
		return
	}
	a.t.SetTop(thread.Frame{Body: body, FP: fp})
	a.next = interpreter
}

// jump hands the frame at fp to compiled code.
func (a *activation) jump(fp, code mem.Addr) {
	if frame(fp).bits(layout.FrameReturn) == 0 {
		frame(fp).set(layout.FrameReturn, uint64(a.Space.ReturnToInterpreter))
	}
	a.t.Context.ResumeSP, a.t.Context.ResumePC, a.next = uint64(fp), uint64(code), compiled
}

// leave returns from the frame at fp.
func (a *activation) leave(fp mem.Addr, result uint64) {
	ctx := a.t.Context
	switch to, call := uint64(a.t.ReturnWord(fp)), frame(fp).word(layout.FrameCaller); {
	case to != 0 && to != uint64(a.Space.ReturnToInterpreter) && a.t.MustInterpret():
		a.returnToInvalid(0, fp+layout.SlotSize, mem.Addr(to), result)
	case to != 0 && to != uint64(a.Space.ReturnToInterpreter):
		ctx.ResumeSP, ctx.ResumePC, ctx.Value, a.next = uint64(fp+layout.SlotSize), to, result, compiled
	case call != 0:
		pc := a.Space.At(layout.Offset(call))
		fp = fp.Plus(-instrAt(pc).B)
		frame(fp).set(instrAt(pc).A, result)
		ctx.FP, ctx.PC, a.next = uint64(fp), uint64(pc+ir.InstrSize), interpreter
	case a.isOldestOfMount(fp):
		a.returnFromMount()
	default:
		a.result, a.next = result, finished
	}
}

// check is the slow path of Enter and Loop: it polls, checks the stack, and moves a hot frame to compiled code.
func (a *activation) check(f thread.Frame) error {
	a.t.Poll()
	if f.Index == 0 && !a.t.Fits(f) {
		return model.StackOverflowError.New()
	}
	if in := instrAt(f.Body.InstrAt(f.Index)); in.Aux == counting && in.B < 0 && !a.t.MustInterpret() {
		in.B = 0
		if f.Index != 0 && f.Body.OptimizedLoops.Load() && a.enterOptimized(f) {
			return nil
		}
		if a.enterBaseline(f, a.compile(f.Body)) {
			return nil
		}
	}
	return a.advance()
}

// enterBaseline moves an interpreted frame into code, which may be nil, and reports whether that has an entry for it.
func (a *activation) enterBaseline(f thread.Frame, code *model.Compiled) bool {
	// Compiled code would come straight back from a frame in the reserved zone.
	if code == nil || uint64(f.FP.Plus(-f.Body.FrameSize)) < a.t.Context.Limit.Load() || a.t.MustInterpret() {
		return false
	}
	entry := code.Code.Start
	if f.Index != 0 {
		entry = code.LoopEntry(f.Index)
	}
	if entry != 0 {
		a.jump(f.FP, entry)
	}
	return entry != 0
}

// advance goes on to the top frame's next instruction.
func (a *activation) advance() error {
	a.t.Context.PC += ir.InstrSize
	return nil
}
