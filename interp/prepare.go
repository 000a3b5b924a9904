package interp

import (
	"math"

	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
)

// In an Enter or a Loop that the interpreter runs, Aux says whether B counts down
// to compilation. An Enter's A is the body's ID.
const counting = 1

// Prepare returns m's body, which it makes on first use. It is no safepoint.
func (e *Engine) Prepare(m *model.Method) (body *model.Body, err error) {
	if body = m.Body.Load(); body != nil {
		return body, nil
	}
	if m.Class().State() == model.Loaded {
		return nil, model.InternalError.With("%s is called before its class is linked", m.External())
	}
	if !e.ExactCode && m.HasStoredBody() {
		return e.install(m, nil)
	}
	e.lower(m, func(program *ir.Program) { body, err = e.install(m, program) })
	return body, err
}

// install gives m a body, unless another thread has been quicker, and returns the winner. With no program, that is its stored body.
func (e *Engine) install(m *model.Method, program *ir.Program) (body *model.Body, err error) {
	e.preparing.Lock()
	defer e.preparing.Unlock()
	if existing := m.Body.Load(); existing != nil {
		return existing, nil
	}
	if program == nil {
		body = m.TakeStoredBody()
	} else if body, err = model.NewBody(m, program); err != nil {
		return nil, err
	}
	body.Instructions()[0].A = int32(body.ID())
	if e.Compiler != nil {
		e.startCounting(body)
	}
	if e.Debugger != nil {
		e.SetTraps(body)
	}
	m.Metadata.Interpreted.Store(uint32(body.Start()))
	m.Body.Store(body)
	return body, nil
}

func (e *Engine) lower(m *model.Method, use func(*ir.Program)) {
	switch {
	case m.Linker != 0:
		use(ir.Linker(m.Linker, m.Signature()))
	case m.Failure() != nil:
		use(ir.Native(ir.Signature{Descriptor: m.Descriptor(), Static: m.IsStatic()}))
	case m.IsNative() || m.IsAbstract() || e.isInLibm(m):
		use(ir.Native(m.Signature()))
	default:
		if c := m.Class(); c.Trusted && !c.Hidden && c.Loader().IsBoot() {
			e.BootBodies.Add(1)
		}
		source := m.Source()
		source.Exact = e.ExactCode
		ir.LowerFor(source, use)
	}
}

// isInLibm leaves the bytecode to a debugger, and to an agent that has changed it.
func (e *Engine) isInLibm(m *model.Method) bool {
	c := m.Class()
	return m.IsStatic() && intrinsic.IsInLibm(c.Name(), m.Name(), m.Descriptor()) && c.Loader().IsBoot() && m.Original.Holds() && !e.ExactCode
}

// Free frees an obsolete body that no frame runs. The world must be stopped.
func (e *Engine) Free(body *model.Body) {
	if native := body.Native.Load(); native != 0 {
		e.natives.Remove(native)
	}
	body.Free()
}

// compile returns the body's baseline code, or nil. Only the first call asks the compiler for it.
func (e *Engine) compile(body *model.Body) *model.Compiled {
	code := body.Instructions()
	if !body.CompileRequested.Swap(true) {
		code[0].Aux = 0
		if e.Compiler != nil && !body.Trapped.Load() && e.Compiler.Compile(body) { // a snapshot's bodies count in any VM
			e.CountAgain(body)
			return nil
		}
		// Frames in the interpreter now leave at their next loop, or else stop counting.
		for i := range code {
			if in := &code[i]; in.Op == ir.Loop {
				in.B = 0
				if body.Compiled.Load() == nil {
					in.Aux = 0
				}
			}
		}
	}
	return body.Compiled.Load()
}

// CountAgain restarts the counters that lead to compilation, for a body whose code was discarded or did not fit.
func (e *Engine) CountAgain(body *model.Body) {
	e.startCounting(body)
	body.CompileRequested.Store(false)
}

func (e *Engine) startCounting(body *model.Body) {
	calls, iterations := e.Compiler.Thresholds()
	Thresholds{calls, iterations}.start(body)
}

// Thresholds is how many calls, or iterations of one loop, make a method hot.
type Thresholds struct{ Calls, Iterations int32 }

// start makes the loops of a long method wait longer, since all of it would be compiled for their sake. Many
// are static initializers with one short loop.
func (t Thresholds) start(body *model.Body) {
	const usualLength = 256
	t.Iterations = int32(min(int64(t.Iterations)*int64(max(body.Len()/usualLength, 1)), math.MaxInt32))
	code := body.Instructions()
	for i := range code {
		switch in := &code[i]; in.Op {
		case ir.Enter:
			in.Aux, in.B = counting, t.Calls
		case ir.Loop:
			in.Aux, in.B = counting, t.Iterations
		}
	}
}
