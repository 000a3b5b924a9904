package interp

import (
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
	if m.Class.State() == model.Loaded {
		return nil, model.InternalError.With("%s is called before its class is linked", m.External())
	}
	body = model.NewBody(m)
	e.lower(body, func(program *ir.Program) { body, err = e.install(body, program) })
	return body, err
}

// install makes body its method's, unless another thread has been quicker. It returns the winner.
func (e *Engine) install(body *model.Body, program *ir.Program) (*model.Body, error) {
	m := body.Method
	e.preparing.Lock()
	defer e.preparing.Unlock()
	if existing := m.Body.Load(); existing != nil {
		return existing, nil
	}
	if err := body.Install(program); err != nil {
		return nil, err
	}
	body.Instructions()[0].A = int32(body.ID)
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

func (e *Engine) lower(body *model.Body, use func(*ir.Program)) {
	switch m := body.Method; {
	case m.Linker != 0:
		use(ir.Linker(m.Linker, m.Signature()))
	case m.Failure != nil:
		use(ir.Native(ir.Signature{Descriptor: m.Descriptor, Static: m.IsStatic()}))
	case m.IsNative() || m.IsAbstract():
		use(ir.Native(m.Signature()))
	default:
		ir.LowerFor(e.SourceOf(body), use)
	}
}

// SourceOf returns what a body that has bytecode is lowered from. Under -Xint a variable keeps
// its object alive, as in HotSpot's interpreter. A snapshot's bodies are for VMs that compile.
func (e *Engine) SourceOf(body *model.Body) ir.Source {
	return ir.Source{
		Signature: body.Method.Signature(), File: body.File, Method: body.Bytecode(), Privileged: mayLink(body.Method.Class),
		Exact: e.ExactCode, KeepsVariables: e.Options.JIT.Disabled && !e.Options.MakesSnapshot,
	}
}

func mayLink(c *model.Class) bool { return c.Loader.IsBoot() && c.Package.Name == "java/lang/invoke" }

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
		if !body.Trapped.Load() && e.Compiler.Compile(body) {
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
	code := body.Instructions()
	calls, iterations := e.Compiler.Thresholds()
	for i := range code {
		switch in := &code[i]; in.Op {
		case ir.Enter:
			in.Aux, in.B = counting, calls
		case ir.Loop:
			in.Aux, in.B = counting, iterations
		}
	}
}
