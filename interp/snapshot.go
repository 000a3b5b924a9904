package interp

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Detach prepares the bodies of a VM that has no compiler for a snapshot. It unbinds native methods,
// and unquickens instructions whose classes are no longer initialized. The world must be stopped.
func (e *Engine) Detach() {
	invariant.WorldStopped()
	for body := range e.Space.Bodies.All() {
		body.Native.Store(0)
		body.ForgetRefSlots()
		e.Unquicken(body, func(in *ir.Instr) bool {
			switch constant, resolved := body.Pool.Get(in.Pool); in.Op {
			case ir.GetStatic, ir.PutStatic, ir.InvokeStatic, ir.New:
				return resolved && constant.Failure == 0 && needsInitialized(in, constant).State() != model.Initialized
			}
			return false
		})
	}
}

// Adopt connects the methods from a snapshot to this VM's compiler. No thread runs them yet.
func (e *Engine) Adopt() {
	if e.Compiler == nil {
		return
	}
	for m := range e.Space.Methods.All() {
		*mem.Of(m.Metadata).Plus(layout.MethodEntry).U64() = uint64(e.Space.CallInterpreter)
	}
	for body := range e.Space.Bodies.All() {
		e.startCounting(body)
	}
}
