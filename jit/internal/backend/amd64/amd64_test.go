package amd64

import (
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/arch/amd64/disasm"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func TestEncodings(t *testing.T) {
	const rbx, rsi, rdi = 3, 6, 7
	in := func(at backend.Location) backend.Operand {
		return backend.Operand{VReg: &backend.VReg{Kind: layout.Int}, At: at}
	}
	constant := func(n int64) backend.Operand {
		return backend.Operand{VReg: &backend.VReg{Kind: layout.Int, Form: backend.Constant, Bits: n}, At: backend.Nowhere}
	}
	store := func(order backend.Order) backend.Instr {
		return backend.Instr{Op: backend.Store, Order: order, Args: []backend.Operand{in(rsi), {}, in(rdi)}, Address: backend.Address{Offset: 8}}
	}
	binary := func(op backend.Op, result, x, y backend.Operand) backend.Instr {
		return backend.Instr{Op: op, Result: result, Args: []backend.Operand{x, y}}
	}
	const plainStore = "mov dword ptr [r14+8*rsi+0x8], edi"
	for name, c := range map[string]struct {
		instr backend.Instr
		want  []string
	}{
		"a release needs no fence":      {store(backend.Release), []string{plainStore}},
		"a sequential store does":       {store(backend.Sequential), []string{plainStore, "lock add dword ptr [rsp-0x40], 0x0"}},
		"publishing is free":            {backend.Instr{Op: backend.Fence, Order: backend.Publish}, nil},
		"a sum in a third register":     {binary(backend.Add, in(rbx), in(rsi), in(rdi)), []string{"lea ebx, ptr [rsi+rdi]"}},
		"a sum in its second operand":   {binary(backend.Add, in(rdi), in(rsi), in(rdi)), []string{"add edi, esi"}},
		"a difference in its second":    {binary(backend.Sub, in(rdi), in(rsi), in(rdi)), []string{"mov eax, edi", "mov edi, esi", "sub edi, eax"}},
		"a product by 31, in its place": {binary(backend.Mul, in(rsi), in(rsi), constant(31)), []string{"mov eax, esi", "shl esi, 0x5", "sub esi, eax"}},
	} {
		m := New(nil, &frontend.Target{})
		c.instr.Kind = layout.Int
		m.Encode(&c.instr)
		var got []string
		for code := m.Assembler.Finish(); len(code) > 0; {
			text, size := disasm.Instruction(code, 0)
			got, code = append(got, text), code[size:]
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
