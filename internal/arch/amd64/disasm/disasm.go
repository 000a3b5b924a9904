// Package disasm prints x86-64 code. It is apart from package amd64 so that
// only programs that print code link the decoder's tables.
package disasm

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// Disassemble lists code, which runs at address at, in Intel's syntax: a line
// for each instruction, with its address and its bytes.
func Disassemble(code []byte, at uint64) string {
	var listing strings.Builder
	for len(code) > 0 {
		text, size := Instruction(code, at)
		fmt.Fprintf(&listing, "%#x  %-22x %s\n", at, code[:size], text)
		code, at = code[size:], at+uint64(size)
	}
	return listing.String()
}

// Instruction returns the text and size of the first instruction in code, which
// must not be empty. A byte that starts none is given as data.
func Instruction(code []byte, at uint64) (text string, size int) {
	// The decoder reads operand bytes for this instruction, which has none.
	if vzeroupper := []byte{0xc5, 0xf8, 0x77}; bytes.HasPrefix(code, vzeroupper) {
		return "vzeroupper", len(vzeroupper)
	}
	inst, err := x86asm.Decode(code, 64)
	if err != nil || inst.Op == 0 {
		return fmt.Sprintf("db %#02x", code[0]), 1
	}
	return x86asm.IntelSyntax(inst, at, nil), inst.Len
}
