package ssa

import (
	"cmp"
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// integerVectorOps gives each operation for ints and for longs, or 0.
var integerVectorOps = [opCount][2]VectorOp{
	opAdd: {VPADDD, VPADDQ}, opSub: {VPSUBD, VPSUBQ}, opMul: {VPMULLD, 0}, opMin: {VPMINSD, 0}, opMax: {VPMAXSD, 0},
	opAnd: {VPAND, VPAND}, opOr: {VPOR, VPOR}, opXor: {VPXOR, VPXOR},
	opShl: {VPSLLVD, VPSLLVQ}, opUshr: {VPSRLVD, VPSRLVQ}, opShr: {VPSRAVD, 0},
}

func vectorForm(v *value) VectorOp {
	scalar := floatOps[v.op]
	switch {
	case v.op == opConvert && v.kind == layout.Float && v.args[0].kind == layout.Int:
		return VCVTDQ2PS
	case v.op == opSqrt:
		return SQRTS.Packed(sizeOf(v.kind))
	case v.isFloat() && scalar != 0:
		return scalar.Packed(sizeOf(v.kind))
	case v.kind == layout.Int || v.kind == layout.Long:
		return integerVectorOps[v.op][v.kind.Shift()-2]
	}
	return 0
}

func hasVectorForm(v *value) bool { return vectorForm(v) != 0 }

// vectorWriter writes one vector loop. RAX counts the elements, up to RCX.
type vectorWriter struct {
	*emitter
	*kernel
	pointers []Reg
	vectors  map[*value]XMM
	free     []XMM
}

func (e *emitter) vectorLoop(v *value) {
	a, k := &e.asm, v.kernel
	w := vectorWriter{emitter: e, kernel: k, vectors: map[*value]XMM{}}
	for range k.registers() {
		w.free = append(w.free, e.take(&value{kind: layout.Double}).xmm())
	}
	for i, s := range k.streams {
		pointer := e.take(&value{kind: layout.Long}).reg()
		e.copyTo(location(RAX), v.args[1+2*i])
		e.copyTo(location(RCX), v.args[2+2*i])
		a.Lea(S64, RAX, abi.InObject(RAX, layout.ArrayData))
		a.Lea(S64, pointer, Indexed(RAX, RCX, 1<<s.kind.Shift(), 0))
		w.pointers = append(w.pointers, pointer)
	}
	result := e.take(&value{kind: layout.Long})
	for i, invariant := range k.invariants {
		e.copyTo(location(RAX), v.args[1+2*len(k.streams)+i])
		w.broadcast(w.hold(invariant))
	}
	total := w.hold(k.total)
	a.Vector(VPXOR, total, total, total)
	e.copyTo(location(RCX), v.args[0])
	a.Xor(S32, RAX, RAX)
	done := a.NewLabel()
	a.Test(S64, RCX, RCX)
	a.Jcc(Zero, done)
	a.Align(16)
	top := a.Here()
	for i, step := range k.steps {
		w.step(step)
		for _, arg := range step.args {
			if x, held := w.vectors[arg]; held && slices.Contains(k.steps, arg) && k.lastReader(arg) == i {
				w.free = append(w.free, x)
				delete(w.vectors, arg)
			}
		}
	}
	a.Add(S64, RAX, Imm(vectorBytes>>k.shift))
	a.Cmp(S64, RAX, RCX)
	a.Jcc(Less, top)
	a.Bind(done)
	if k.total != nil {
		w.addLanes(e.define(v, result).reg(), total)
	}
	a.Vzeroupper()
}

func (w *vectorWriter) hold(v *value) XMM {
	w.vectors[v], w.free = w.free[len(w.free)-1], w.free[:len(w.free)-1]
	return w.vectors[v]
}

// broadcast fills x with RAX.
func (w *vectorWriter) broadcast(x XMM) {
	w.asm.Vector(VMOVDFromGPR, x, X0, RAX)
	w.asm.Vector([...]VectorOp{VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ}[w.shift], x, X0, x)
}

func (w *vectorWriter) step(v *value) {
	a, x := &w.asm, w.vectors[v.last()]
	switch narrow := w.shift < layout.Int.Shift(); {
	case narrow && v.op == opLoadElement:
		a.Vector(VLOAD, w.hold(v), X0, w.elements(v))
	case narrow && v.op == opStoreElement:
		a.Vector(VSTORE, x, X0, w.elements(v))
	case narrow && v.op == opNarrow:
		a.Vector(VLOAD, w.hold(v), X0, x)
	case narrow && v.op == opAdd:
		a.Vector([...]VectorOp{VPADDB, VPADDW}[w.shift], w.hold(v), w.vectors[v.args[0]], x)
	case narrow && v.op == opSub:
		a.Vector([...]VectorOp{VPSUBB, VPSUBW}[w.shift], w.hold(v), w.vectors[v.args[0]], x)
	case v.op == opLoadElement:
		load := map[layout.Kind]VectorOp{layout.Byte: VPMOVSXBD, layout.Short: VPMOVSXWD, layout.Char: VPMOVZXWD}[v.access]
		a.Vector(cmp.Or(load, VLOAD), w.hold(v), X0, w.elements(v))
	case v.op == opStoreElement:
		w.storeVector(w.elements(v), x, v.access)
	case v.op == opNarrow:
		w.narrowLanes(w.hold(v), x, v.access)
	case v == w.sum:
		a.Vector(vectorForm(v), w.vectors[w.total], w.vectors[v.args[0]], x)
	case len(v.args) == 1:
		a.Vector(vectorForm(v), w.hold(v), X0, x)
	default:
		a.Vector(vectorForm(v), w.hold(v), w.vectors[v.args[0]], x)
	}
}

func (w *vectorWriter) elements(access *value) Mem {
	return Indexed(w.pointers[w.streamOf(access)], RAX, 1<<access.access.Shift(), 0)
}

func (w *vectorWriter) narrowLanes(to, from XMM, kind layout.Kind) {
	unused := uint8(32 - 8<<kind.Shift())
	w.asm.ShiftLanes(SHL, to, from, unused)
	if kind == layout.Char || kind == layout.Boolean {
		w.asm.ShiftLanes(SHR, to, to, unused)
	} else {
		w.asm.ShiftLanes(SAR, to, to, unused)
	}
}

func (w *vectorWriter) storeVector(to Mem, x XMM, kind layout.Kind) {
	a, packed := &w.asm, w.free[len(w.free)-1]
	if kind.Shift() >= 2 {
		a.Vector(VSTORE, x, X0, to)
		return
	}
	// Packing saturates, so the lanes are cut to their unsigned width first.
	w.narrowLanes(packed, x, [...]layout.Kind{layout.Boolean, layout.Char}[kind.Shift()])
	a.Vector(VEXTRACTI128, packed, X0, X0, 1)
	a.Vector(VPACKUSDW.Half(), packed, packed, X0)
	if kind.Shift() == 1 {
		a.Vector(VSTORE.Half(), packed, X0, to)
		return
	}
	a.Vector(VPACKUSWB.Half(), packed, packed, packed)
	a.Vector(VSTOREQ, packed, X0, to)
}

func (w *vectorWriter) addLanes(to Reg, x XMM) {
	const highHalf, secondLane = 0xee, 0x55
	a, add := &w.asm, vectorForm(w.sum)
	a.Vector(VEXTRACTI128, x, X0, X0, 1)
	a.Vector(add, x, x, X0)
	for _, lanes := range []uint8{highHalf, secondLane}[:4-w.shift] {
		a.Vector(VPSHUFD, X0, X0, x, lanes)
		a.Vector(add, x, x, X0)
	}
	a.Vector(VMOVDToGPR, x, X0, to)
	a.Mov(sizeOf(w.total.kind), to, to)
}
