package interp

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Detach prepares the bodies of a VM that has no compiler for a snapshot. It unbinds native methods, starts
// their counters, and unquickens instructions whose classes are no longer initialized. The world must be stopped.
func (e *Engine) Detach(hot Thresholds) {
	invariant.WorldStopped()
	for body := range e.Space.Bodies {
		body.Native.Store(0)
		hot.start(body)
		e.Unquicken(body, func(in *ir.Instr) bool {
			switch constant, resolved := body.Pool().Get(in.Pool); in.Op {
			case ir.GetStatic, ir.PutStatic, ir.InvokeStatic, ir.New:
				return resolved && constant.Failure == 0 && needsInitialized(in, constant).State() != model.Initialized
			}
			return false
		})
	}
}

// Adopt suits the bodies from a snapshot to this VM's compiler, given the thresholds that they were detached with. No thread runs them yet.
func (e *Engine) Adopt(saved Thresholds) {
	if e.Compiler == nil {
		return
	}
	if calls, iterations := e.Compiler.Thresholds(); saved != (Thresholds{calls, iterations}) {
		for body := range e.Space.Bodies {
			e.startCounting(body)
		}
	}
}

// Quicken rewrites the instructions of a body that are resolved, as their first run would. It runs no Java code.
func (e *Engine) Quicken(t *thread.Thread, body *model.Body) error {
	for i := range body.Len() {
		in := body.Instr(i)
		if !in.Op.HasSite() || body.Instructions()[i].Op != in.Op {
			continue
		}
		if element, _ := body.Pool().Get(in.Pool); in.Op == ir.NewArray && element.Class != nil {
			if _, err := e.Classes.ArrayOf(t, element.Class); err != nil {
				return err
			}
		}
		if site, ok := e.Peek(body, i); ok {
			if c := needsInitialized(&in, site); c == nil || c.State() == model.Initialized {
				quicken(body, i, site)
			}
		}
	}
	return nil
}
