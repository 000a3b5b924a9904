package ffm

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// A downcall is a call from Java to a C function. The JDK's linker breaks structs up and
// chooses a register or a stack word for each piece, so the stub only moves values. For
//
//	double ldexp(double x, int exponent);
//
// it asks for a stub of type (long, double, int)double, whose parameters go to the placeholder
// targetAddress, to XMM0 and to RDI. A placeholder is a word in the stub's own frame, for a
// value that the stub needs and C does not. The stub releases VM access, loads the registers
// from the Java frame, calls the target, takes access again and returns XMM0's bits as a slot.
// Package transition explains those steps.
//
// A critical downcall may pass a segment of the heap. That comes as two parameters, the array
// and an offset, which the stub adds. It pins the array first, so collections go on during the call.

// downcall is what a downcall stub is made from.
type downcall struct {
	signature
	capturesErrno bool
	// critical calls can pass addresses in the heap, and may not call Java.
	critical bool
}

// errnoMask is errno's bit among the JDK's kinds of captured state.
const errnoMask = 4

// makeDowncallStub returns 0 if there is no room, which the JDK reports.
func (l *Linker) makeDowncallStub(t *thread.Thread, args thread.Args) (model.Value, error) {
	if t.Top().Method().Class().Field("downcallStubAddress").Offset != layout.EntryPointStub {
		return 0, model.InternalError.With("this JDK's NativeEntryPoint is not laid out as compiled code expects")
	}
	s, err := l.readSignature(args.Ref(0), args.Ref(2), args.Ref(3), args.Bool(4))
	if err == nil {
		err = l.open()
	}
	if err != nil {
		return 0, err
	}
	stub, err := l.installDowncall(&downcall{s, args.Int(5)&errnoMask != 0, !args.Bool(6)})
	if err != nil {
		return 0, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.downcalls[stub.Start] = stub
	return model.Value(stub.Start), nil
}

// freeDowncallStub comes once the NativeEntryPoint is unreachable, so no frame is in the stub.
func (l *Linker) freeDowncallStub(_ *thread.Thread, args thread.Args) (model.Value, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	stub, ok := l.downcalls[mem.Addr(args.Long(0))]
	if ok {
		delete(l.downcalls, stub.Start)
		l.stubs.Cache.Free(stub.Start, stub.Size)
	}
	return model.Bool(ok), nil
}

// Downcall calls the C function of a NativeEntryPoint for the interpreter.
func (l *Linker) Downcall(t *thread.Thread, entryPoint model.Ref, args thread.Args) (model.Value, error) {
	if t.Pending() != model.Null { // compiled code has made the call, and leaves the throw to the interpreter
		return 0, model.ErrPending
	}
	c := t.Context
	c.ResumePC, c.ResumeSP = uint64(entryPoint.Long(layout.EntryPointStub)), uint64(args.First())
	gate.Run(l.fromGo, c)
	if t.Pending() != model.Null {
		return 0, model.ErrPending
	}
	return model.Value(c.Value), nil
}
