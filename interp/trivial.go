package interp

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// Going from the interpreter to compiled code and back changes stacks, and tells Go's scheduler. That takes
// as long as interpreting about this many instructions.
const transitionCost = 48

// IsTrivial reports whether interpreting a body, with all that it calls, is quicker than entering its compiled code.
func (e *Engine) IsTrivial(body *model.Body) bool { return e.remainder(body, transitionCost) >= 0 }

// remainder takes from budget the instructions of a body and its callees, except those that lead up to a throw and have never run.
// The result is negative if they are more, or if any needs the runtime, may repeat, or calls what is not known yet.
func (e *Engine) remainder(body *model.Body, budget int32) int32 {
	if body == nil || body.Len() > 2*budget {
		return -1
	}
	code := body.Instructions()
	for i := int32(0); i < body.Len() && budget >= 0; i++ {
		switch in, op := code[i], body.Op(i); {
		case in.Op == ir.CallStatic, in.Op == ir.CallDirect:
			callee := e.Space.MethodAt(layout.Offset(in.C))
			if callee.Metadata.Interpreted.Load() == 0 {
				return -1
			}
			budget = e.remainder(callee.Body.Load(), budget-1)
		case in.Op == op && op.HasSite() && body.Op(endOfBlock(body, i)) == ir.Throw: // it has never run
			i = endOfBlock(body, i)
		case op == ir.Loop, op == ir.CallNative, op == ir.MonitorEnter, op.Calls():
			return -1
		default:
			budget--
		}
	}
	return budget
}

// endOfBlock returns the first instruction from index on that may not go on to the next.
func endOfBlock(body *model.Body, index int32) int32 {
	for body.Op(index).FallsThrough() && !body.Op(index).Branches() {
		index++
	}
	return index
}
