package interpose

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that generated code reads as assembly
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

// install assembles and maps the wrappers. They change only R10 and R11, so a variadic call passes through.
func (l *Library) install() (err error) {
	var a Assembler
	offsets := map[string]int{}
	jump := func(to mem.Addr) {
		a.Mov(S64, R11, Imm64(to))
		a.Jmp(R11)
	}
	for slot, f := range functions() {
		if l.next[slot] == 0 {
			continue // this glibc lacks it
		}
		offsets[f.name] = a.Len()
		inGo, forward := a.NewLabel(), a.NewLabel()
		switch f.trigger {
		case onPath:
			path := [...]Reg{RDI, RSI}[f.path]
			a.Test(S64, path, path)
			a.Jcc(Zero, forward)
			for i, letter := range []byte(vfs.Root) { // one at a time, since the string may end at the end of a page
				a.Cmp(S8, At(path, int32(i)), Imm(letter))
				a.Jcc(NotEqual, forward)
			}
		case onFolder:
			a.Mov(S32, R10, At(RDI, 0))
			a.Cmp(S32, R10, Imm(maxDescriptors))
			a.Jcc(AboveEqual, inGo)
			a.Mov(S64, R11, Imm64(l.marks.Start))
			a.Cmp(S8, Indexed(R11, R10, 1, 0), Imm(0))
			a.Jcc(Equal, forward)
		case always:
		}
		a.Bind(inGo)
		jump(l.entries.Entry(slot))
		a.Bind(forward)
		jump(l.next[slot])
	}
	code := a.Finish()
	if l.code, err = mem.Map(len(code)); err != nil {
		return err
	}
	copy(l.code.Start.Bytes(len(code)), code)
	l.wrappers = make(map[string]mem.Addr, len(offsets))
	for name, offset := range offsets {
		l.wrappers[name] = l.code.Start + mem.Addr(offset)
	}
	return l.code.MakeExecutable()
}
