package disasm

import "testing"

func TestListingShowsTargetsAndData(t *testing.T) {
	const want = "0x1000  4889f8                 mov rax, rdi\n" +
		"0x1003  ebfb                   jmp 0x1000\n" +
		"0x1005  e8                     db 0xe8\n"
	if got := Disassemble([]byte{0x48, 0x89, 0xf8, 0xeb, 0xfb, 0xe8}, 0x1000); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
