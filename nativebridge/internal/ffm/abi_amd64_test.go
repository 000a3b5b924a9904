package ffm

import (
	"math"
	"slices"
	"syscall"
	"testing"
	"unsafe"

	. "github.com/troupe-vm/troupe/internal/arch/amd64"
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

// These tests run the generated stubs with no VM around them.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// offHeap returns a zero T whose address machine code can keep.
func offHeap[T any](t *testing.T) *T {
	t.Helper()
	region := must(mem.Map(mem.SizeOf[T]()))
	t.Cleanup(func() { _ = region.Unmap() })
	return mem.At[T](region.Start)
}

func newLinker(t *testing.T) *Linker {
	t.Helper()
	machine := &vm.VM{Options: new(options.Options), Life: struct{ vm.Lifecycle }{}}
	l := &Linker{vm: machine, stubs: must(transition.Open(machine))}
	t.Cleanup(func() { _ = l.stubs.Close() })
	l.fromGo = must(l.installFromGo())
	return l
}

func inInteger(r Reg) storage       { return storage{integerRegister, int32(r)} }
func inVector(r XMM) storage        { return storage{vectorRegister, int32(r)} }
func onStack(offset int32) storage  { return storage{stackWord, offset} }
func inPlaceholder(i int32) storage { return storage{placeholder, i} }

// parameter is one of a signature, with a value for it.
type parameter struct {
	kind  layout.Kind
	at    storage
	value uint64
}

func signatureOf(parameters []parameter) (s signature) {
	for _, p := range parameters {
		s.parameters, s.arguments = append(s.parameters, p.kind), append(s.arguments, p.at)
	}
	return s
}

// probe is what a fake C function has seen, and what it is to return.
type probe struct {
	ints    [16]uint64 // by register number
	floats  [8]uint64
	stack   [4]uint64
	access  uint64
	results [4]uint64 // RAX, RDX, XMM0 and XMM1
}

func (p *probe) saw(at storage) uint64 {
	switch at.class {
	case integerRegister:
		return p.ints[at.index]
	case vectorRegister:
		return p.floats[at.index]
	}
	return p.stack[at.index/8]
}

// newProbe returns a probe, and the parameter that makes its function a downcall's target.
func newProbe(t *testing.T, l *Linker) (*probe, parameter) {
	t.Helper()
	p, w := offHeap[probe](t), l.stubs.NewWriter()
	field := func(offset uintptr, i int) Mem { return At(R10, int32(offset)+8*int32(i)) }
	w.Mov(S64, R10, Imm64(mem.Of(p)))
	for _, r := range []Reg{RAX, RDI, RSI, RDX, RCX, R8, R9, RSP} {
		w.Mov(S64, field(unsafe.Offsetof(p.ints), int(r)), r)
	}
	for i := range p.floats {
		w.Movs(S64, field(unsafe.Offsetof(p.floats), i), XMM(i))
	}
	for i := range p.stack {
		w.Mov(S64, RAX, At(RSP, 8+8*int32(i)))
		w.Mov(S64, field(unsafe.Offsetof(p.stack), i), RAX)
	}
	w.Mov(S32, RAX, abi.InContext(layout.ContextAccess))
	w.Mov(S64, field(unsafe.Offsetof(p.access), 0), RAX)
	w.Mov(S64, RAX, field(unsafe.Offsetof(p.results), 0))
	w.Mov(S64, RDX, field(unsafe.Offsetof(p.results), 1))
	w.Movs(S64, X0, field(unsafe.Offsetof(p.results), 2))
	w.Movs(S64, X1, field(unsafe.Offsetof(p.results), 3))
	w.Ret()
	return p, parameter{layout.Long, inPlaceholder(targetAddress), uint64(must(w.Install()).Start)}
}

const (
	slotCount = 64
	spaceBase = 1 << 40 // no test reads the heap, so it need not be mapped
)

// call generates a downcall stub, and calls it as the interpreter does.
func call(t *testing.T, l *Linker, d downcall, parameters ...parameter) uint64 {
	t.Helper()
	s := signatureOf(parameters)
	d.parameters, d.arguments = s.parameters, s.arguments
	if !d.isPossible() {
		t.Fatalf("%v is refused", d.signature)
	}
	c, slots := offHeap[layout.Context](t), offHeap[[slotCount]uint64](t)
	slot := slotCount - 1
	for _, p := range parameters {
		slots[slot] = p.value
		slot -= p.kind.Slots()
	}
	c.Base, c.ResumeSP, c.ResumePC = spaceBase, uint64(mem.Of(&slots[slotCount-1])), uint64(must(l.installDowncall(&d)).Start)
	c.PinStart = uint64(mem.Of(offHeap[[slotCount]uint64](t)))
	c.PinTop = c.PinStart
	c.Access.Store(1)
	gate.Run(l.fromGo, c)
	if c.PinTop != c.PinStart {
		t.Error("the stub leaves an array pinned")
	}
	if c.Access.Load() != 1 || c.Native.JavaSP != layout.NotInC {
		t.Errorf("the stub has returned with Access %d and JavaSP %d", c.Access.Load(), c.Native.JavaSP)
	}
	return c.Value
}

// overflowing has seven integers and nine floating-point numbers, so the last of each is on the stack.
func overflowing() (all []parameter) {
	for i, r := range []Reg{RDI, RSI, RDX, RCX, R8, R9} {
		all = append(all,
			parameter{layout.Int, inInteger(r), uint64(10 + i)},
			parameter{layout.Double, inVector(XMM(i)), math.Float64bits(0.5 + float64(i))})
	}
	return append(all,
		parameter{layout.Long, onStack(0), 7 << 40},
		parameter{layout.Float, inVector(6), uint64(math.Float32bits(6.5))},
		parameter{layout.Double, inVector(7), math.Float64bits(7.5)},
		parameter{layout.Float, onStack(8), uint64(math.Float32bits(8.5))})
}

func TestDowncallArguments(t *testing.T) {
	for name, parameters := range map[string][]parameter{
		"none":             nil,
		"two on the stack": overflowing(),
		"one on the stack": overflowing()[:13],
		"variadic":         {{layout.Double, inVector(0), math.Float64bits(1)}, {layout.Long, inInteger(RAX), 1}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLinker(t)
			p, target := newProbe(t, l)
			call(t, l, downcall{}, append([]parameter{target}, parameters...)...)
			for i, want := range parameters {
				if got := p.saw(want.at); got != want.value {
					t.Errorf("argument %d in %v is %#x, want %#x", i, want.at, got, want.value)
				}
			}
			if sp := p.ints[RSP]; sp%16 != 8 {
				t.Errorf("C starts with its stack at %#x", sp)
			}
			if p.access != 0 {
				t.Error("C runs with VM access")
			}
		})
	}
}

func TestCriticalDowncallPassesHeapAddresses(t *testing.T) {
	l := newLinker(t)
	p, target := newProbe(t, l)
	offset := storage{class: withPrevious}
	call(t, l, downcall{critical: true}, target,
		parameter{layout.Ref, inInteger(RDI), 0x100}, parameter{layout.Long, offset, 24},
		parameter{layout.Ref, inInteger(RSI), 0}, parameter{layout.Long, offset, 0x7000})
	if want := uint64(spaceBase + 0x100<<layout.RefShift + 24); p.ints[RDI] != want {
		t.Errorf("an object and an offset give %#x, want %#x", p.ints[RDI], want)
	}
	if p.ints[RSI] != 0x7000 {
		t.Errorf("null and an address give %#x", p.ints[RSI])
	}
	if p.access != 0 {
		t.Error("the call holds up collections")
	}
}

func TestDowncallResults(t *testing.T) {
	const dirty = 0xdead_beef_1234_8080 // C defines only the bits of the result's own type
	l := newLinker(t)
	p, target := newProbe(t, l)
	for _, c := range []struct {
		kind       layout.Kind
		in         storage
		word, want uint64
	}{
		{layout.Boolean, inInteger(RAX), dirty, 1},
		{layout.Boolean, inInteger(RAX), 0xff00, 0},
		{layout.Byte, inInteger(RAX), dirty, 0xffff_ff80},
		{layout.Short, inInteger(RAX), dirty, 0xffff_8080},
		{layout.Char, inInteger(RAX), dirty, 0x8080},
		{layout.Int, inInteger(RAX), dirty, 0x1234_8080},
		{layout.Long, inInteger(RAX), dirty, dirty},
		{layout.Float, inVector(X0), dirty, 0x1234_8080},
		{layout.Double, inVector(X0), dirty, dirty},
	} {
		p.results = [4]uint64{}
		p.results[slices.Index(resultRegisters[:], c.in)] = c.word
		if got := call(t, l, downcall{signature: signature{result: c.kind, results: []storage{c.in}}}, target); got != c.want {
			t.Errorf("%c from %#x is %#x, want %#x", c.kind, c.word, got, c.want)
		}
	}
}

func TestDowncallReturnsAStructThroughABuffer(t *testing.T) {
	l := newLinker(t)
	p, target := newProbe(t, l)
	p.results = [4]uint64{1, 2, 3, 4}
	for _, c := range []struct {
		results []storage
		want    [4]uint64 // a vector register takes two words
	}{
		{[]storage{inInteger(RAX), inInteger(RDX)}, [4]uint64{1, 2}},
		{[]storage{inInteger(RAX), inVector(X0)}, [4]uint64{1, 3}},
		{[]storage{inVector(X0), inInteger(RAX)}, [4]uint64{3, 0, 1}},
		{[]storage{inVector(X0), inVector(X1)}, [4]uint64{3, 0, 4}},
	} {
		buffer := offHeap[[4]uint64](t)
		call(t, l, downcall{signature: signature{results: c.results, buffered: true}},
			target, parameter{layout.Long, inPlaceholder(returnBuffer), uint64(mem.Of(buffer))})
		if *buffer != c.want {
			t.Errorf("%v give %v, want %v", c.results, *buffer, c.want)
		}
	}
}

func TestDowncallCapturesErrno(t *testing.T) {
	errno := offHeap[int32](t)
	result := call(t, newLinker(t), downcall{signature: signature{result: layout.Int, results: []storage{inInteger(RAX)}}, capturesErrno: true},
		parameter{layout.Long, inPlaceholder(targetAddress), uint64(gate.Symbol("close"))},
		parameter{layout.Long, inPlaceholder(capturedState), uint64(mem.Of(errno))},
		parameter{layout.Int, inInteger(RDI), math.MaxUint32})
	if int32(result) != -1 || syscall.Errno(*errno) != syscall.EBADF {
		t.Errorf("close(-1) gives %d and errno %d", int32(result), *errno)
	}
}

func TestImpossibleSignaturesAreRefused(t *testing.T) {
	one := func(kind layout.Kind, at storage) signature { return signatureOf([]parameter{{kind: kind, at: at}}) }
	for name, s := range map[string]signature{
		"a callee-saved register":      one(layout.Long, inInteger(RBX)),
		"a ninth vector register":      one(layout.Double, inVector(8)),
		"a negative stack offset":      one(layout.Long, onStack(-8)),
		"an unknown placeholder":       one(layout.Long, inPlaceholder(placeholderCount)),
		"an offset with no object":     one(layout.Long, storage{class: withPrevious}),
		"an object with no offset":     signatureOf([]parameter{{layout.Ref, inInteger(RDI), 0}, {layout.Long, inInteger(RSI), 0}}),
		"a result in a wrong register": {results: []storage{inInteger(RCX)}},
		"three results":                {results: resultRegisters[:3]},
	} {
		if s.isPossible() {
			t.Errorf("%s is accepted", name)
		}
	}
}

// newUpcall returns a stub whose routine has the real one's prologue, moves and epilogue.
// In place of a method handle it calls target, with the Java slots that the moves have filled.
func newUpcall(t *testing.T, s *signature, target func(frame *upcallFrame, slots *[slotCount]uint64)) mem.Addr {
	t.Helper()
	l, slots := newLinker(t), offHeap[[slotCount]uint64](t)
	table := must(gate.NewTable(1, func(_ int, f *gate.Frame) { target(mem.At[upcallFrame](mem.Addr(f.Arg(1))), slots) },
		func(reason any, stack []byte) { t.Errorf("%v\n%s", reason, stack) }))
	t.Cleanup(func() { _, _ = table.Close(), l.upcalls.close() })

	moves := mem.At[upcallMoves](mem.Of(offHeap[[mem.PageSize]byte](t)))
	moves.fill(s)
	w := upcallWriter{l.stubs.NewWriter(), s, l, moves}
	w.buildFrame()
	w.Mov(S64, RSI, Imm64(mem.Of(&slots[slotCount-1])))
	w.copyArguments(At(RSI, 0))
	w.Mov(S64, RSI, frameRegister)
	w.CallGo(table, 0)
	w.loadResults()
	w.leave()
	if err := l.upcalls.open(l.stubs); err != nil {
		t.Fatal(err)
	}
	return l.upcalls.addressOf(l.upcalls.take(must(w.Install()).Start))
}

func TestUpcallArguments(t *testing.T) {
	const dirt = 0xbad << 32 // in the bits that C leaves undefined
	parameters := overflowing()
	s, slotsUsed := signatureOf(parameters), 0
	var fromC gate.Invocation
	var want, inGo, inCode []model.Value
	for _, p := range parameters {
		word := p.value
		if p.kind.Slots() == 1 {
			word |= dirt
		}
		if p.kind == layout.Float || p.kind == layout.Double {
			fromC.Float(word)
		} else {
			fromC.Int(word)
		}
		want = append(want, model.Value(p.value))
	}
	fromC.Call(newUpcall(t, &s, func(frame *upcallFrame, slots *[slotCount]uint64) {
		inGo = frame.appendArguments(nil)
		for _, p := range parameters {
			inCode = append(inCode, model.Value(slots[slotCount-1-slotsUsed]))
			slotsUsed += p.kind.Slots()
		}
		if got, want := int(frame.moves().argumentBytes), (1+slotsUsed)*layout.SlotSize; got != want {
			t.Errorf("the handle and the arguments take %d bytes, want %d", got, want)
		}
	}), offHeap[uint32](t))
	if !slices.Equal(inGo, want) || !slices.Equal(inCode, want) {
		t.Errorf("Go reads\n%x\nand the routine\n%x\nof\n%x", inGo, inCode, want)
	}
}

func TestUpcallResults(t *testing.T) {
	buffered := func(results ...storage) signature {
		s := signatureOf([]parameter{{kind: layout.Long, at: inPlaceholder(returnBuffer)}})
		s.results, s.buffered = results, true
		return s
	}
	for name, c := range map[string]struct {
		signature
		rax, xmm0 uint64
	}{
		"a scalar":                {signature{result: layout.Long, results: []storage{inInteger(RAX)}}, 1, 0},
		"struct { long; double }": {buffered(inInteger(RAX), inVector(X0)), 1, 2},
		"struct { double; long }": {buffered(inVector(X0), inInteger(RAX)), 3, 1},
	} {
		stub := newUpcall(t, &c.signature, func(frame *upcallFrame, _ *[slotCount]uint64) {
			to := &frame.results
			if c.buffered {
				to = mem.At[[4]uint64](mem.Addr(frame.appendArguments(nil)[0]))
			}
			*to = [4]uint64{1, 2, 3, 4}
		})
		if rax, xmm0 := new(gate.Invocation).Call(stub, offHeap[uint32](t)); rax != c.rax || c.buffered && xmm0 != c.xmm0 {
			t.Errorf("%s gives RAX %d and XMM0 %d, want %d and %d", name, rax, xmm0, c.rax, c.xmm0)
		}
	}
}

func TestWhichUpcallsCanBeDeferred(t *testing.T) {
	for name, c := range map[string]struct {
		result layout.Kind
		parameter
		returnsNothing, takesValues bool
	}{
		"void(int)":           {layout.Void, parameter{layout.Int, inInteger(RDI), 0}, true, true},
		"int(int)":            {layout.Int, parameter{layout.Int, inInteger(RDI), 0}, false, true},
		"void(pointer)":       {layout.Void, parameter{layout.Long, inInteger(RDI), 0}, true, false},
		"an int on the stack": {layout.Void, parameter{layout.Int, onStack(0), 0}, true, false},
	} {
		s := signatureOf([]parameter{c.parameter})
		s.result = c.result
		if s.returnsNothing() != c.returnsNothing || s.takesValues() != c.takesValues {
			t.Errorf("%s: returnsNothing is %t, and takesValues %t", name, s.returnsNothing(), s.takesValues())
		}
	}
}
