package vm

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Observer is told of every call from C into Java. A VM that has one makes those
// calls through Go, so that its generated code needs no test for one.
//
// Each method runs on the thread concerned. None may run Java or reach a safepoint.
type Observer interface {
	// Attached reports that a native thread has become t.
	Attached(t *thread.Thread)
	// Ended reports that t, whether attached or started, makes no more calls.
	Ended(t *thread.Thread)

	// NewStub returns the number by which BeginUpcall is to know a stub for the method handle.
	NewStub(vm *VM, handle model.Ref) int
	// BeginUpcall reports that a stub's target is about to run.
	BeginUpcall(t *thread.Thread, stub int)
	// BeginJNI reports that a Call function is about to run m. If the call is virtual, it runs what the receiver selects.
	BeginJNI(t *thread.Thread, m *model.Method, receiver model.Ref, virtual bool)
	// End reports that t's innermost call is over.
	End(t *thread.Thread, threw bool)

	// Halting reports that t is about to end the VM.
	Halting(t *thread.Thread)
}
