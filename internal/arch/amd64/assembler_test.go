package amd64

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/troupe-vm/troupe/internal/arch/amd64/disasm"
)

const origin = 0x1000

func text(code []byte) string {
	var lines []string
	for at := 0; at < len(code); {
		line, size := disasm.Instruction(code[at:], origin+uint64(at))
		lines, at = append(lines, line), at+size
	}
	return strings.Join(lines, "; ")
}

func TestEncodings(t *testing.T) {
	var a Assembler
	m := At(RBX, 8)
	for _, c := range []struct {
		emit func()
		want string
	}{
		{func() { a.Mov(S64, RAX, R9); a.Mov(S8, RSI, RDI) }, "mov rax, r9; mov sil, dil"},
		{func() { a.Mov(S16, m, R8); a.Mov(S32, R8, m) }, "mov word ptr [rbx+0x8], r8w; mov r8d, dword ptr [rbx+0x8]"},
		{func() { a.Mov(S64, R8, Imm(1)); a.Mov(S64, RAX, Imm(-1)) }, "mov r8d, 0x1; mov rax, -0x1"},
		{func() { a.Mov(S64, RAX, Imm(1<<40)); a.Mov(S64, R9, Imm64(1)) }, "mov rax, 0x10000000000; mov r9, 0x1"},
		{func() { a.Mov(S8, RDI, Imm(1)); a.Mov(S16, RDI, Imm(300)) }, "mov dil, 0x1; mov di, 0x12c"},
		{func() { a.Mov(S8, m, Imm(1)); a.Mov(S64, m, Imm(-2)) }, "mov byte ptr [rbx+0x8], 0x1; mov qword ptr [rbx+0x8], -0x2"},
		{func() { a.Movsx(S32, S8, RAX, RSI); a.Movsx(S64, S16, RAX, RSI); a.Movsx(S64, S32, R8, RSI) }, "movsx eax, sil; movsx rax, si; movsxd r8, esi"},
		{func() { a.Movzx(S8, RAX, RBP); a.Movzx(S16, RAX, R9); a.Movzx(S32, RAX, RAX) }, "movzx eax, bpl; movzx eax, r9w; mov eax, eax"},
		{func() { a.Cmov(Less, S64, RAX, R8); a.Setcc(Above, RSI) }, "cmovl rax, r8; setnbe sil"},
		{func() { a.Push(R12); a.Push(m); a.Push(Imm(1)); a.Push(Imm(300)) }, "push r12; push qword ptr [rbx+0x8]; push 0x1; push 0x12c"},
		{func() { a.Pop(RBP); a.Pop(m); a.Xchg(S32, RAX, R8) }, "pop rbp; pop qword ptr [rbx+0x8]; xchg eax, r8d"},
		{func() { a.LockCmpxchg(S8, m, RSI); a.LockXadd(S64, m, RAX) }, "lock cmpxchg byte ptr [rbx+0x8], sil; lock xadd qword ptr [rbx+0x8], rax"},
		{func() { a.LockAdd(S32, At(RSP, 0), Imm(0)) }, "lock add dword ptr [rsp], 0x0"},
		{func() { a.Add(S32, RAX, RCX); a.Sub(S64, RSP, Imm(128)); a.And(S64, R8, Imm(-16)) }, "add eax, ecx; sub rsp, 0x80; and r8, -0x10"},
		{func() { a.Or(S8, RSI, Imm(1)); a.Xor(S16, RAX, Imm(300)); a.Cmp(S64, RAX, m) }, "or sil, 0x1; xor ax, 0x12c; cmp rax, qword ptr [rbx+0x8]"},
		{func() { a.ALU(SBB, S32, RAX, RAX); a.And(S32, RAX, Imm(1<<31)) }, "sbb eax, eax; and eax, -0x80000000"},
		{func() { a.Test(S64, RAX, R8); a.Test(S8, m, Imm(4)) }, "test rax, r8; test byte ptr [rbx+0x8], 0x4"},
		{func() { a.Inc(S32, RAX); a.Dec(S64, R8); a.Not(S8, RDI); a.Neg(S64, RAX) }, "inc eax; dec r8; not dil; neg rax"},
		{func() { a.MulWide(S64, RCX); a.ImulWide(S64, RCX); a.Div(S32, RCX); a.Idiv(S64, R8) }, "mul rcx; imul rcx; div ecx; idiv r8"},
		{func() { a.Cdq(S32); a.Cdq(S64); a.Imul(S32, RAX, R8) }, "cdq; cqo; imul eax, r8d"},
		{func() { a.Imul(S64, R9, Imm(31)); a.Imul3(S32, RAX, RCX, Imm(300)) }, "imul r9, r9, 0x1f; imul eax, ecx, 0x12c"},
		{func() { a.Shl(S32, RAX, RCX); a.Shr(S64, R8, Imm(1)); a.Sar(S64, RAX, Imm(63)) }, "shl eax, cl; shr r8, 0x1; sar rax, 0x3f"},
		{func() { a.Rol(S16, RAX, Imm(8)); a.Ror(S64, RAX, RCX); a.Bswap(S64, R9) }, "rol ax, 0x8; ror rax, cl; bswap r9"},
		{func() { a.Bts(S64, RAX, R8); a.Btr(S64, RAX, Imm(63)) }, "bts rax, r8; btr rax, 0x3f"},
		{func() { a.Bsf(S32, RAX, RCX); a.Bsr(S64, RAX, RCX); a.Popcnt(S64, R8, RCX) }, "bsf eax, ecx; bsr rax, rcx; popcnt r8, rcx"},
		{func() { a.Tzcnt(S32, RAX, R8) }, "tzcnt eax, r8d"},
		{func() { a.Call(R11); a.Jmp(m); a.Call(Rel32(0)) }, "call r11; jmp qword ptr [rbx+0x8]; call 0x100b"},
		{func() { a.Prefetch(At(RCX, 0)) }, "prefetcht1 zmmword ptr [rcx]"},
		{func() { a.Ret(); a.Ud2(); a.Pause() }, "ret; ud2; pause"},
		{func() { a.Adds(S32, X0, X9); a.Float(SUBS, S64, X9, X1); a.Muls(S64, X0, m) }, "addss xmm0, xmm9; subsd xmm9, xmm1; mulsd xmm0, qword ptr [rbx+0x8]"},
		{func() { a.Float(DIVS, S32, X0, X1); a.Sqrts(S64, X0, X1); a.Float(MAXS, S64, X0, X1) }, "divss xmm0, xmm1; sqrtsd xmm0, xmm1; maxsd xmm0, xmm1"},
		{func() { a.Rounds(S32, X8, X1, Down); a.Rounds(S64, X0, X1, Up) }, "roundss xmm8, xmm1, 0x9; roundsd xmm0, xmm1, 0xa"},
		{func() { a.Ucomis(S32, X0, X1); a.Ucomis(S64, X8, X1) }, "ucomiss xmm0, xmm1; ucomisd xmm8, xmm1"},
		{func() { a.Cvtsi2s(S64, S32, X0, R8); a.Cvtsi2s(S32, S64, X0, RAX) }, "cvtsi2sd xmm0, r8d; cvtsi2ss xmm0, rax"},
		{func() { a.Cvtts2si(S32, S64, RAX, X8); a.Cvtts2si(S64, S32, RAX, X0) }, "cvttsd2si eax, xmm8; cvttss2si rax, xmm0"},
		{func() { a.Cvtss2sd(X0, X1); a.Cvtsd2ss(X0, X1) }, "cvtss2sd xmm0, xmm1; cvtsd2ss xmm0, xmm1"},
		{func() { a.Movs(S32, X0, m); a.Movs(S64, m, X8) }, "movss xmm0, dword ptr [rbx+0x8]; movsd qword ptr [rbx+0x8], xmm8"},
		{func() { a.Movups(m, X1); a.Movaps(X0, X15) }, "movups xmmword ptr [rbx+0x8], xmm1; movaps xmm0, xmm15"},
		{func() { a.Movd(S32, X8, RAX); a.Movq(R8, X1) }, "movd xmm8, eax; movq r8, xmm1"},
		{func() { a.Andps(X0, X1); a.Orps(X0, X1); a.Xorps(X9, X9) }, "andps xmm0, xmm1; orps xmm0, xmm1; xorps xmm9, xmm9"},
	} {
		a.Reset()
		c.emit()
		if got := text(a.Finish()); got != c.want {
			t.Errorf("% x\n got %s\nwant %s", a.Finish(), got, c.want)
		}
	}
}

// TestEVEXEncodings has its bytes from the GNU assembler, with {disp32}.
func TestEVEXEncodings(t *testing.T) {
	var a Assembler
	for _, c := range []struct {
		emit func()
		want string
	}{
		{func() { a.Vector(VPADDQ.Of(Bytes512), X9, X2, X11) }, "6251ed48d4cb"},
		{func() { a.Vector(VPXOR.Half(), X16+1, X31, X16+8) }, "62810500efc8"},
		{func() { a.Vector(VLOADU.For(S16).Zeroing(K1), X1, X0, Indexed(R13, R9, 2, 64)) }, "6291ffa96f8c4d40000000"},
		{func() { a.Vector(VPCMPU.For(S64).Of(Bytes512), XMM(K2), X8, At(RBP, 0), LanesLess) }, "62f3bd481e550001"},
		{func() { a.ShiftBy(SAR, S64, Bytes256, X3, X12, 7) }, "62d1e52872e407"},
		{func() { a.ShiftBy(ROL, S32, Bytes512, X16, X1, 12) }, "62f17d4072c90c"},
		{func() { a.Vector(VPCOMPRESS.For(S8).Of(Bytes512).Merging(K2), X1, X0, X10) }, "62d27d4a63ca"},
	} {
		a.Reset()
		c.emit()
		if got := fmt.Sprintf("%x", a.Finish()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestEveryAddressingMode(t *testing.T) {
	var a Assembler
	name := func(r Reg) x86asm.Reg { return x86asm.RAX + x86asm.Reg(r) }
	check := func(m Mem, want x86asm.Mem) {
		a.Reset()
		a.Lea(S64, R9, m)
		inst, err := x86asm.Decode(a.Finish(), 64)
		got, _ := inst.Args[1].(x86asm.Mem)
		got.Disp = int64(int32(got.Disp))
		if got.Index == 0 {
			got.Scale = 0
		}
		if err != nil || inst.Len != a.Len() || inst.Args[0] != x86asm.R9 || got != want {
			t.Fatalf("% x is %v (%v), want %v", a.Finish(), inst, err, want)
		}
	}
	for _, disp := range []int32{0, 1, -128, 127, 128, -129, math.MinInt32} {
		for base := RAX; base <= R15; base++ {
			check(At(base, disp), x86asm.Mem{Base: name(base), Disp: int64(disp)})
			check(At(base, disp).Wide(), x86asm.Mem{Base: name(base), Disp: int64(disp)})
			for index := RAX; index <= R15; index++ {
				for scale := 1; scale <= 8 && index != RSP; scale *= 2 {
					want := x86asm.Mem{Index: name(index), Scale: uint8(scale), Disp: int64(disp)}
					check(Scaled(index, scale, disp), want)
					want.Base = name(base)
					check(Indexed(base, index, scale, disp), want)
				}
			}
		}
	}
}

func TestLabels(t *testing.T) {
	var a Assembler
	top, end := a.Here(), a.NewLabel()
	a.Jcc(Equal, end)
	a.JccShort(Less, end)
	a.Jmp(top)
	a.Call(top)
	a.Cmp(S32, AtLabel(end).Plus(4), Imm(300))
	a.Bind(end)
	const want = "jz 0x1019; jl 0x1019; jmp 0x1000; call 0x1000; cmp dword ptr [rip+0x4], 0x12c"
	if got := text(a.Finish()); got != want {
		t.Errorf("got %s", got)
	}
	a.TableEntry(top, end)
	if got := int32(binary.LittleEndian.Uint32(a.Finish()[a.Offset(end):])); got != -0x19 {
		t.Errorf("table entry is %d", got)
	}
}

func TestBackwardJumpIsShortWhileItReaches(t *testing.T) {
	for gap, size := range map[int]int{126: 2, 127: 5} {
		var a Assembler
		top := a.Here()
		a.Nop(gap)
		a.Jmp(top)
		if got := text(a.Finish()); a.Len() != gap+size || !strings.HasSuffix(got, "jmp 0x1000") || strings.Contains(got, "db") {
			t.Errorf("after %d bytes: %d bytes of jump in %s", gap, a.Len()-gap, got)
		}
		a.Align(64)
		if a.Len()%64 != 0 {
			t.Errorf("aligned to %d", a.Len())
		}
	}
}

func TestForcedFieldsCanBePatched(t *testing.T) {
	var a Assembler
	a.Cmp(S32, At(R12, 0).Wide(), Imm32(0))
	disp, imm := a.DispOffset(), a.ImmOffset()
	a.Jmp(Rel32(0))
	code := a.Finish()
	binary.LittleEndian.PutUint32(code[disp:], 0x11223344)
	binary.LittleEndian.PutUint32(code[imm:], 0x55667788)
	if !PatchRel32[uint64](code, a.ImmOffset(), origin, 0x800) || PatchRel32[uint64](code, a.ImmOffset(), origin, 1<<32) {
		t.Error("PatchRel32 misjudged its reach")
	}
	if got := text(code); got != "cmp dword ptr [r12+0x11223344], 0x55667788; jmp 0x800" {
		t.Errorf("got %s", got)
	}
}

func TestConditions(t *testing.T) {
	for c, swapped := range map[Cond]Cond{Less: Greater, LessEqual: GreaterEqual, Below: Above, BelowEqual: AboveEqual, Equal: Equal} {
		if c.Swapped() != swapped || swapped.Swapped() != c || c.Not().Swapped() != swapped.Not() {
			t.Errorf("condition %d does not swap with %d", c, swapped)
		}
	}
}

func TestMisusePanics(t *testing.T) {
	for name, emit := range map[string]func(*Assembler){
		"two memory operands": func(a *Assembler) { a.Mov(S32, At(RAX, 0), At(RAX, 0)) },
		"large immediate":     func(a *Assembler) { a.Add(S64, RAX, Imm(1<<31)) },
		"large byte":          func(a *Assembler) { a.Cmp(S8, RAX, Imm(256)) },
		"register class":      func(a *Assembler) { a.Adds(S64, X0, RAX) },
		"shift count":         func(a *Assembler) { a.Shl(S32, RAX, RDX) },
		"index":               func(a *Assembler) { a.Push(Indexed(RAX, RSP, 1, 0)) },
		"unbound label":       func(a *Assembler) { a.Jmp(a.NewLabel()) },
		"bound twice":         func(a *Assembler) { a.Bind(a.Here()) },
		"long short jump":     func(a *Assembler) { l := a.NewLabel(); a.JmpShort(l); a.Nop(128); a.Bind(l) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "BUG") {
					t.Errorf("recovered %s", got)
				}
			}()
			var a Assembler
			emit(&a)
			a.Finish()
		})
	}
}

func emitEight(a *Assembler, n int32) {
	a.Reset()
	done := a.NewLabel()
	a.Mov(S64, RAX, At(RBP, n))
	a.Add(S32, RAX, Imm(n))
	a.Mov(S64, RCX, Imm(n))
	a.Mov(S32, Indexed(R14, RAX, 8, n), RCX)
	a.Cmp(S32, RAX, At(RBP, n))
	a.Jcc(Less, done)
	a.Movs(S64, At(RBP, n), X1)
	a.Shl(S64, RAX, Imm(n))
	a.Bind(done)
	a.Finish()
}

func TestReuseAllocatesNothing(t *testing.T) {
	var a Assembler
	if n := testing.AllocsPerRun(10, func() { emitEight(&a, 1000) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkEightInstructions(b *testing.B) {
	var a Assembler
	for b.Loop() {
		emitEight(&a, 1000)
	}
}
