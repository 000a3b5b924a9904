package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

func fitsImmediate(v *backend.VReg) bool {
	return v.Form == backend.Constant && v.Kind != backend.Vector && v.Bits == int64(int32(v.Bits))
}

func isMetadata(v *backend.VReg) bool { return v.Form == backend.Class || v.Form == backend.Method }

// asSource lets an operand be what an instruction's second can: in memory, or a constant in the code.
func asSource(o *backend.Operand) {
	if o.Use = backend.InMemory; fitsImmediate(o.VReg) || o.IsFloat() && o.Form == backend.Constant {
		o.Use = backend.Anywhere
	}
}

func anywhere(operands []backend.Operand) {
	for i := range operands {
		operands[i].Use = backend.Anywhere
	}
}

// Constrain implements backend.ISA.
func (m *Machine) Constrain(in *backend.Instr) {
	args := in.Args
	if m.widest = max(m.widest, in.Width); len(args) > 0 && args[0].VReg != nil {
		m.widest = max(m.widest, args[0].Width)
	}
	switch op := in.Op; {
	case op == backend.KeepAlive:
		anywhere(args)
	case op >= backend.Load:
		m.constrainEffect(in)
	case op == backend.Materialize:
	case in.Width != 0:
		constrainVector(in)
	case op == backend.Select, op == backend.Compare:
		constrainTest(in)
		if op == backend.Compare {
			in.Result.Use = backend.Apart
		}
	case op >= backend.Neg:
	case in.Result.IsFloat():
		if op <= backend.Div {
			asSource(&args[1])
		}
	case op == backend.Div, op == backend.Rem, op == backend.MulHigh, op == backend.UnsignedMulHigh:
		args[0].Use, args[1].Use, in.Clobbers = backend.Anywhere, backend.InMemory, 1<<RDX
	case op >= backend.Shl:
		if args[1].Form == backend.Constant {
			args[1].Use = backend.Anywhere
		} else if op == backend.Rol || !m.target.AVX2 {
			args[1].Use, in.Clobbers = backend.Anywhere, 1<<RCX
		}
	case op == backend.Min, op == backend.Max:
	default:
		asSource(&args[1])
	}
}

func constrainTest(in *backend.Instr) {
	switch y := &in.Args[1]; {
	case y.IsFloat(): // the two may have to change places
	case isMetadata(y.VReg), y.Form == backend.Object:
		y.Use = backend.Anywhere
	default:
		asSource(y)
	}
}

func (m *Machine) constrainEffect(in *backend.Instr) {
	args := in.Args
	switch in.Op {
	case backend.Store:
		if fitsImmediate(args[2].VReg) {
			args[2].Use = backend.Anywhere
		}
	case backend.CompareAndSwap, backend.FetchAndAdd, backend.Swap:
		in.Result.Use, in.Needs[backend.GeneralFile] = backend.Apart, 1
		args[2].Use = backend.Anywhere
	case backend.IsSubtype, backend.SelectMethod:
		in.Result.Use = backend.Apart
	case backend.HasSecondary, backend.FindInterface:
		in.Result.Use, args[1].Use = backend.Apart, backend.Anywhere
	case backend.Mismatch:
		in.Result.Use, in.Needs[backend.GeneralFile] = backend.Apart, 2
		anywhere(args[:2])
		asSource(&args[2])
	case backend.Copy:
		anywhere(args)
		in.Clobbers = 1<<RSI | 1<<RDI | 1<<RCX | 1<<RDX
		if _, short := shortCopy(in); !short {
			in.Clobbers |= 0xffff << backend.FirstVector
		}
		if in.From == layout.Ref {
			in.Clobbers |= 1 << R10
		}
	case backend.Guard, backend.Branch:
		constrainTest(in)
	case backend.Allocate:
		in.Result.Use, args[0].Use = backend.Apart, backend.Anywhere
	case backend.Serve:
		in.Result.Use = backend.Apart
		anywhere(args)
	case backend.Lock, backend.Unlock:
		in.Needs[backend.GeneralFile] = 1
	case backend.StoreArgument, backend.Return, backend.Throw:
		anywhere(args)
	case backend.Switch:
		args[0].Use, in.Needs[backend.GeneralFile] = backend.Anywhere, 1
	case backend.Call, backend.CallRegisters, backend.Downcall:
		if args[0].Use = backend.Anywhere; args[0].Form != backend.Method {
			args[0].Use, args[0].At = backend.Fixed, backend.Location(callTarget)
		}
		for n := range args[1:] {
			args[1+n].Use, args[1+n].At = backend.Fixed, backend.Location(abi.Arguments[n])
		}
	}
}

func sizeOf(kind layout.Kind) Size { return Size(1) << kind.Shift() }
