package amd64

import (
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/arch/amd64/disasm"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

const xmm1, xmm2 = FirstVector, FirstVector + 1

// assemble lists what emit writes, with its cold paths. The label that it is given is the start of the code.
func assemble(emit func(a Assembler, start Label)) (string, []frontend.Relocation) {
	a, out := New(), new(Output)
	a.Reset(out)
	start := a.NewLabel()
	a.Bind(start)
	emit(a, start)
	for _, path := range out.Cold {
		a.Bind(path.Label)
		path.Emit()
	}
	const origin = 0x100
	var listing []string
	for code, at := a.Finish(), 0; at < len(code); {
		text, size := disasm.Instruction(code[at:], uint64(origin+at))
		listing = append(listing, text)
		at += size
	}
	return strings.Join(listing, "; "), out.Relocations
}

func TestInstructions(t *testing.T) {
	const fence = "lock add dword ptr [rsp-0x40], 0x0"
	for _, c := range []struct {
		name string
		emit func(a Assembler, start Label)
		want string
	}{
		{"a volatile load is plain", func(a Assembler, _ Label) { a.Load(S32, rbx, InObject(rsi, 12), Volatile) },
			"mov ebx, dword ptr [r14+8*rsi+0xc]"},
		{"a releasing store is plain", func(a Assembler, _ Label) { a.Store(S64, At(Temp2, 0), xmm1, Release) },
			"movsd qword ptr [rdx], xmm1"},
		{"a volatile store has a fence", func(a Assembler, _ Label) { a.StoreImm(S8, At(Temp2, 0), 1, Volatile) },
			"mov byte ptr [rdx], 0x1; " + fence},
		{"only a full fence is an instruction", func(a Assembler, _ Label) {
			for _, f := range []Fence{AcquireFence, ReleaseFence, PublishFence, FullFence} {
				a.Fence(f)
			}
		}, fence},
		{"a comparison with zero", func(a Assembler, l Label) { a.Branch(If(S64, r8, Less, Imm(0)), l) },
			"test r8, r8; jl 0x100"},
		{"a mask", func(a Assembler, l Label) { a.Branch(If(S8, InContext(4), AnySet, Imm(3)), l) },
			"test byte ptr [r15+0x4], 0x3; jnz 0x100"},
		{"branches share an outcome", func(a Assembler, l Label) {
			a.Compare(Comparing(S32, rbx, Imm(7)))
			a.Branch(Outcome(Equal), l)
			a.Branch(Outcome(Above), l)
		}, "cmp ebx, 0x7; jz 0x100; jnbe 0x100"},
		{"NaN is not equal", func(a Assembler, l Label) { a.BranchFloat(S64, xmm1, NotEqual, xmm2, l) },
			"ucomisd xmm1, xmm2; jp 0x100; jnz 0x100"},
		{"a shift's count is masked", func(a Assembler, _ Label) { a.BinaryImm(ShiftRightUnsigned, S32, rbx, 35) },
			"shr ebx, 0x3"},
		{"a wide constant", func(a Assembler, _ Label) { a.SetSlot(-8, 1<<40) },
			"mov rax, 0x10000000000; mov qword ptr [rbp-0x8], rax"},
		{"division by -1 is out of line", func(a Assembler, _ Label) { a.Divide(Remainder, S32, rbx, rsi) },
			"cmp esi, -0x1; jz 0x10e; cdq; idiv esi; mov ebx, edx; neg eax; xor edx, edx; jmp 0x10c"},
	} {
		if got, _ := assemble(c.emit); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestRelocations(t *testing.T) {
	class, profile := Symbol{Kind: frontend.ClassOffset, ID: 64}, Symbol{Kind: frontend.ProfileOffset, ID: 128}
	listing, got := assemble(func(a Assembler, l Label) {
		a.MoveSymbol(Temp1, class)                          // 5 bytes
		a.Count(InSymbol(profile, 4))                       // 7
		a.Branch(If(S32, At(Temp0, 0), NotEqual, class), l) // 6 and 2
		a.CallStub(IsSubtype)
	})
	want := []frontend.Relocation{
		{At: 1, Kind: frontend.ClassOffset, Symbol: 64},
		{At: 8, Kind: frontend.ProfileOffset, Symbol: 128},
		{At: 14, Kind: frontend.ClassOffset, Symbol: 64},
		{At: 21, Kind: frontend.StubDistance, Symbol: uint32(abi.IsSubtype)},
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s\n got %v\nwant %v", listing, got, want)
	}
}

func TestRegistersFollowTheABI(t *testing.T) {
	if reg(Temp0) != abi.Result || reg(New().StubArgument(Downcall, 0)) != abi.FirstArgument {
		t.Error("a result or a downcall's argument is not where package abi has it")
	}
	if named := slices.Sorted(slices.Values(generals[Temp0:])); len(slices.Compact(named)) != len(generals[Temp0:]) {
		t.Errorf("a register has two roles: %v", generals)
	}
}

func TestEmittingAllocatesNothing(t *testing.T) {
	a, out := New(), new(Output)
	allocations := testing.AllocsPerRun(10, func() {
		out.Relocations = out.Relocations[:0]
		a.Reset(out)
		slow := a.NewLabel()
		a.Branch(If(S32, rbx, AboveEqual, InObject(rsi, 1000)), slow)
		a.Load(S32, rdi, Indexed(Temp0, rbx, 2, 1000), Plain)
		a.BinaryImm(Add, S32, rdi, 1000)
		a.StoreSlot(-1000, rdi)
		a.Count(InSymbol(Symbol{Kind: frontend.ProfileOffset, ID: 1000}, 1000))
		a.Bind(slow)
		a.Finish()
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
