package jni

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

// This file generates the stub through which compiled code calls a native method. Package
// transition walks through an example. nativeMethod.call does the same in Go.

// The stub of a native method keeps these across its calls.
const (
	firstHandle = RBX
	savedResult = R12
)

// cArgument is one argument of a native method's C function, after the JNIEnv.
type cArgument struct {
	kind   layout.Kind
	slot   int32 // in the Java frame; 0 for the class of a static method
	handle int32 // an offset from firstHandle, if it is a reference
	// register is nil for an argument that goes on the stack, at that offset.
	register Operand
	stack    int32
}

// placeArguments applies the System V ABI.
func (n *nativeMethod) placeArguments(body *model.Body) (args []cArgument, stackBytes, handleBytes int32) {
	ints, floats, local := transition.IntArguments[1:], XMM(0), int32(0)
	for i, kind := range append([]layout.Kind{layout.Ref}, n.parameters...) {
		arg := cArgument{kind: kind, handle: handleBytes, stack: stackBytes}
		if i > 0 || !n.method.IsStatic() {
			arg.slot = body.Local(local)
			local += int32(kind.Slots())
		}
		if kind == layout.Ref {
			handleBytes += model.HandleSize
		}
		switch isFloat := kind == layout.Float || kind == layout.Double; {
		case isFloat && floats < transition.FloatArguments:
			arg.register = floats
			floats++
		case !isFloat && len(ints) > 0:
			arg.register, ints = ints[0], ints[1:]
		default:
			stackBytes += 8
		}
		args = append(args, arg)
	}
	return args, stackBytes, handleBytes
}

// installStub makes the code that compiled callers of n enter. While C runs, the
// frame looks like an interpreted one. To throw, the stub starts the method again
// in the interpreter, where nativeMethod.call finds the exception pending.
func (n *nativeMethod) installStub(stubs *transition.Stubs) (mem.Region, error) {
	w, body := stubs.NewWriter(), n.method.Body.Load()
	args, stackBytes, handleBytes := n.placeArguments(body)
	localFrame := At(RSP, stackBytes)
	interpret := w.Later(func() {
		w.Mov(S64, RSP, abi.Frame)
		w.Mov(S32, RAX, Imm(n.method.Offset()))
		w.Mov(S64, RCX, Imm64(n.b.vm.Space.CallInterpreter))
		w.Jmp(RCX)
	})

	w.Mov(S64, abi.Frame, RSP)
	w.Lea(S64, abi.JavaSP, At(abi.Frame, -body.FrameSize))
	w.Cmp(S64, abi.JavaSP, abi.InContext(layout.ContextLimit))
	w.Jcc(Below, interpret)
	w.Mov(S64, firstHandle, abi.InContext(layout.ContextHandleTop))
	w.Lea(S64, savedResult, At(firstHandle, handleBytes))
	w.Cmp(S64, savedResult, abi.InContext(layout.ContextHandleEnd))
	w.Jcc(Above, interpret)
	w.Mov(S32, At(abi.Frame, layout.FrameBody), Imm(body.ID()))
	w.Mov(S64, abi.InContext(layout.ContextFP), abi.Frame)
	w.Lea(S64, RAX, At(abi.Base, int32(layout.Offset(body.InstrAt(ir.CallsNative)))))
	w.Mov(S64, abi.InContext(layout.ContextPC), RAX)
	w.Mov(S64, RSP, abi.InContext(layout.ContextSystemSP))
	w.Sub(S64, RSP, Imm(mem.AlignUp(stackBytes+transition.LocalFrameSize, 16)))
	w.CheckStack(RSP, layout.ContextNativeLimit, interpret)

	w.OpenLocalFrame(localFrame)
	w.Mov(S64, abi.InContext(layout.ContextHandleTop), savedResult)
	n.makeHandles(w, args)
	w.Release()
	w.Mov(S64, abi.InContext(layout.ContextJavaSP), abi.JavaSP)
	loadArguments(w, args)
	w.Mov(S64, R10, Imm64(n.code))
	w.CallNative(R10)
	if n.result == layout.Float || n.result == layout.Double {
		w.Movd(S64, savedResult, X0)
	} else {
		w.Mov(S64, savedResult, RAX)
	}
	w.Acquire()
	w.CloseLocalFrame(localFrame)
	w.Cmp(S32, abi.InContext(layout.ContextException), Imm(0))
	w.Jcc(NotEqual, interpret)
	w.Mov(S64, abi.Result, savedResult)
	if n.result == layout.Ref {
		w.Unwrap(abi.Result)
	}
	w.ToSlot(abi.Result, n.result)
	w.Mov(S64, RSP, abi.Frame)
	w.Ret()
	return w.Install()
}

func (n *nativeMethod) makeHandles(w *transition.Writer, args []cArgument) {
	for _, arg := range args {
		if arg.kind != layout.Ref {
			continue
		}
		if arg.slot == 0 {
			w.Mov(S32, RAX, At(abi.Base, int32(n.method.Class().MirrorRoot().Offset())))
		} else {
			w.Mov(S32, RAX, At(abi.Frame, arg.slot))
		}
		w.Widen(RAX)
		w.Mov(S64, At(firstHandle, arg.handle), RAX)
	}
}

// loadArguments runs without access. A collection may change a reference, but never to or from null.
func loadArguments(w *transition.Writer, args []cArgument) {
	w.Lea(S64, RDI, abi.InContext(layout.ContextNative))
	for _, arg := range args {
		if float, ok := arg.register.(XMM); ok {
			w.Movs(S64, float, At(abi.Frame, arg.slot))
			continue
		}
		to, inRegister := arg.register.(Reg)
		if !inRegister {
			to = RAX
		}
		if arg.slot == 0 {
			w.Mov(S64, to, firstHandle)
		} else {
			w.Mov(S64, to, At(abi.Frame, arg.slot))
		}
		if arg.kind == layout.Ref && arg.slot != 0 {
			w.Lea(S64, R10, At(firstHandle, arg.handle))
			w.Test(S32, to, to)
			w.Cmov(NotZero, S64, to, R10)
		}
		if !inRegister {
			w.Mov(S64, At(RSP, arg.stack), to)
		}
	}
}
