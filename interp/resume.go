package interp

import "github.com/troupe-vm/troupe/thread"

// Resume finishes a call-in that generated code began, and that has left compiled
// code for the first time. It returns the result as a slot holds it. The caller
// restores the context's FP and PC.
func (e *Engine) Resume(t *thread.Thread) (uint64, error) {
	t.CallIns++
	a := activation{Engine: e, t: t}
	a.takeExit()
	a.run()
	t.CallIns--
	return a.result, a.err
}
