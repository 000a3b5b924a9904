package interp

import (
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// In the interpreter's copy of an Enter or a Loop, Aux says whether B counts down
// to compilation. An Enter's A is the body's ID.
const counting = 1

// Prepare returns m's body, which it makes on first use. It is no safepoint.
func (e *Engine) Prepare(m *model.Method) (*model.Body, error) {
	if body := m.Body.Load(); body != nil {
		return body, nil
	}
	if m.Class.State() == model.Loaded {
		return nil, model.InternalError.With("%s is called before its class is linked", m.External())
	}
	body := e.lower(m)
	e.preparing.Lock()
	defer e.preparing.Unlock()
	if existing := m.Body.Load(); existing != nil {
		return existing, nil
	}
	if err := e.install(body); err != nil {
		return nil, err
	}
	if e.Debugger != nil {
		e.SetTraps(body)
	}
	m.Metadata.Interpreted.Store(uint32(body.Start))
	m.Body.Store(body)
	return body, nil
}

func (e *Engine) lower(m *model.Method) *model.Body {
	body := &model.Body{Method: m, Version: m.Version, Flags: m.Flags, Failure: m.Failure, Pool: m.Class.Pool}
	if m.Linker == 0 && m.Failure == nil {
		body.ReadSource()
	}
	switch {
	case m.Linker != 0:
		body.Program = ir.Linker(m.Linker, m.Signature())
	case m.Failure != nil:
		body.Flags |= classfile.AccNative
		body.Program = ir.Native(ir.Signature{Descriptor: m.Descriptor, Static: m.IsStatic()})
	case m.IsNative() || m.IsAbstract():
		body.Program = ir.Native(m.Signature())
	default:
		body.Program = ir.Lower(ir.Source{Signature: m.Signature(), File: body.File, Method: &body.Bytecode, Privileged: mayLink(m.Class), Exact: e.ExactCode})
	}
	return body
}

func mayLink(c *model.Class) bool { return c.Loader.IsBoot() && c.Package.Name == "java/lang/invoke" }

// install makes the interpreter's copy of a body's code.
func (e *Engine) install(body *model.Body) (err error) {
	program, arena := body.Program, body.Method.Class.LoaderData.Arena
	if body.Start, err = arena.Allocate(len(program.Code) * ir.InstrSize); err != nil {
		return err
	}
	code := mem.Slice[ir.Instr](body.Start, len(program.Code))
	copy(code, program.Code)
	for i := range code {
		if in := &code[i]; in.Op == ir.Switch {
			if err = installSwitch(arena, in, int32(i), &program.Switches[in.C]); err != nil {
				return err
			}
		}
	}
	if e.Compiler != nil {
		e.startCounting(code)
	}
	body.ID = e.Space.Bodies.Add(body)
	code[0].A = int32(body.ID)
	return nil
}

// Free undoes install, for an obsolete body that no frame runs. The world must be stopped.
func (e *Engine) Free(body *model.Body) {
	invariant.WorldStopped()
	program, arena := body.Program, body.Method.Class.LoaderData.Arena
	for i, in := range program.Code {
		if in.Op == ir.Switch {
			_, _, size := switchForm(&program.Switches[in.C])
			arena.Free(mem.Region{Start: e.Space.At(layout.Offset(instrAt(body.InstrAt(int32(i))).C)), Size: size * 4})
		}
	}
	arena.Free(mem.Region{Start: body.Start, Size: len(program.Code) * ir.InstrSize})
	if native := body.Native.Load(); native != 0 {
		e.natives.Remove(native)
	}
	e.Space.Bodies.Remove(body.ID)
}

// switchForm returns how the interpreter runs a table, the keys that it keeps, and the words that it takes.
func switchForm(table *ir.SwitchTable) (op ir.Op, keys []int32, size int) {
	op, keys = ir.SwitchSparse, table.Keys
	if table.Dense() {
		op, keys = ir.SwitchDense, keys[:1]
	}
	return op, keys, len(keys) + len(table.Targets) + 1
}

func installSwitch(arena *model.Arena, in *ir.Instr, index int32, table *ir.SwitchTable) error {
	op, keys, size := switchForm(table)
	at, err := arena.Allocate(size * 4)
	if err != nil {
		return err
	}
	words := append(mem.Slice[int32](at, size)[:0], keys...)
	for _, target := range table.Targets {
		words = append(words, (target-index)*ir.InstrSize)
	}
	words[:size][size-1] = (table.Default - index) * ir.InstrSize
	in.Op, in.B, in.C = op, int32(len(table.Targets)), int32(layout.Offset(at))
	return nil
}

// compile returns the body's baseline code, or nil. Only the first call asks the compiler for it.
func (e *Engine) compile(body *model.Body) *model.Compiled {
	code := mem.Slice[ir.Instr](body.Start, len(body.Program.Code))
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
	e.startCounting(mem.Slice[ir.Instr](body.Start, len(body.Program.Code)))
	body.CompileRequested.Store(false)
}

func (e *Engine) startCounting(code []ir.Instr) {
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
