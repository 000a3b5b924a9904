package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/jit/internal/backend"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func reg(o backend.Operand) Reg { return Reg(o.At) }
func xmm(o backend.Operand) XMM { return XMM(o.At - backend.FirstVector) }

func (m *Machine) inFrame(p backend.Location) Mem { return At(RSP, m.frameSize+m.FrameOffset(p)) }

func (m *Machine) at(p backend.Location) Operand {
	switch {
	case p.InFrame():
		return m.inFrame(p)
	case p >= backend.FirstVector:
		return XMM(p - backend.FirstVector)
	}
	return Reg(p)
}

// source returns an operand that asSource has constrained.
func (m *Machine) source(o backend.Operand) Operand {
	switch {
	case o.At != backend.Nowhere:
		return m.at(o.At)
	case o.IsFloat():
		return m.literal(sizeOf(o.Kind), uint64(o.Bits))
	}
	return Imm(o.Bits)
}

// copyTo puts a scalar in a general register, from wherever it is.
func (m *Machine) copyTo(r Reg, from backend.Operand) {
	m.move(backend.Location(r), from, backend.Operand{})
}

// move leaves the flags alone. base is for a derived address.
func (m *Machine) move(to backend.Location, from, base backend.Operand) {
	size := sizeOf(from.Kind)
	switch {
	case to == from.At:
	case from.At == backend.Nowhere:
		m.recompute(to, from.VReg, base)
	case to.InFrame() && from.At.InFrame():
		scratch := backend.Operand{VReg: from.VReg, At: backend.FirstVector + backend.Location(X15)}
		if from.Kind == backend.Vector {
			m.move(scratch.At, from, base)
		} else {
			m.Movs(S64, X15, m.inFrame(from.At))
		}
		m.move(to, scratch, base)
	case from.Kind == backend.Vector && to.InFrame():
		m.packed(VSTORE, from.Width, xmm(from), X0, m.inFrame(to))
	case from.Kind == backend.Vector:
		m.packed(VLOAD, from.Width, XMM(to-backend.FirstVector), X0, m.at(from.At))
	case to.InFrame() && from.At >= backend.FirstVector:
		m.Movs(S64, m.inFrame(to), xmm(from))
	case to.InFrame():
		m.Mov(S64, m.inFrame(to), reg(from))
	case from.At.InFrame() && to >= backend.FirstVector:
		m.Movs(size, m.at(to), m.inFrame(from.At))
	case to >= backend.FirstVector && from.At >= backend.FirstVector:
		m.Movaps(m.at(to), xmm(from))
	case to >= backend.FirstVector, from.At >= backend.FirstVector && !from.At.InFrame():
		m.Movd(size, m.at(to), m.at(from.At))
	default:
		m.Mov(size, Reg(to), m.at(from.At))
	}
}

// recompute may use RAX.
func (m *Machine) recompute(to backend.Location, v *backend.VReg, base backend.Operand) {
	r, size := Reg(to), sizeOf(v.Kind)
	switch {
	case to.InFrame() && fitsImmediate(v) && (v.Bits >= 0 || size == S64):
		m.Mov(S64, m.inFrame(to), Imm(v.Bits))
	case to.InFrame():
		m.recompute(backend.Location(RAX), v, base)
		m.Mov(S64, m.inFrame(to), RAX)
	case to >= backend.FirstVector && v.Bits == 0:
		m.Xorps(XMM(to-backend.FirstVector), m.at(to))
	case to >= backend.FirstVector:
		m.Movs(size, m.at(to), m.literal(size, uint64(v.Bits)))
	case v.Form == backend.Derived:
		object := r
		if base.At == backend.Nowhere || base.At.InFrame() {
			m.copyTo(r, base)
		} else {
			object = reg(base)
		}
		m.Lea(S64, r, abi.InObject(object, 0))
	case v.Form == backend.Object:
		m.withRoot(v, func(root Mem) { m.Mov(S32, r, root) })
	case isMetadata(v):
		m.Mov(S32, r, Imm32(0))
		m.relocateMetadata(m.ImmOffset(), v)
	case v.Form != backend.Constant:
		panic("BUG: " + v.String() + " is nowhere")
	case size == S32 || v.Bits == int64(uint32(v.Bits)):
		m.Mov(S32, r, Imm(int32(v.Bits)))
	case fitsImmediate(v):
		m.Mov(S64, r, Imm(v.Bits))
	default:
		m.Mov(S64, r, Imm64(v.Bits))
	}
}

// withRoot has emit write one instruction on the root of a known object.
func (m *Machine) withRoot(object *backend.VReg, emit func(Mem)) {
	emit(At(abi.Base, 0).Wide())
	m.Relocate(m.DispOffset(), frontend.ObjectRoot, uint32(object.Bits))
}

func (m *Machine) relocateMetadata(at int, v *backend.VReg) {
	kind := frontend.ClassOffset
	if v.Form == backend.Method {
		kind = frontend.MethodOffset
	}
	m.Relocate(at, kind, uint32(v.Bits))
}
