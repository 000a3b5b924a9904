package ledger

import (
	"golang.org/x/sys/unix"

	. "github.com/troupe-vm/troupe/internal/amd64" //nolint:staticcheck // so that generated code reads as assembly
	"github.com/troupe-vm/troupe/internal/gate"
	"github.com/troupe-vm/troupe/internal/mem"
)

// wrapperWriter assembles the wrappers. None changes errno. Those for directories
// rely on a DIR beginning with its descriptor, as glibc's always has.
type wrapperWriter struct {
	Assembler
	table   mem.Addr
	record  Label
	offsets map[string]int
}

// assembleWrappers returns code that runs at any address, and where each function's wrapper starts.
func assembleWrappers(table, writeInGo mem.Addr) (code []byte, offsets map[string]int) {
	w := &wrapperWriter{table: table, offsets: map[string]int{}}
	w.writeRecord()
	for _, name := range []string{"open", "open64", "dup", "socket", "accept", "epoll_create1", "eventfd", "inotify_init"} {
		w.opener(name, func(Label) { w.Mov(S32, RDI, RAX) })
	}
	w.opener("opendir", func(failed Label) {
		w.Test(S64, RAX, RAX)
		w.Jcc(Zero, failed)
		w.Mov(S32, RDI, At(RAX, 0))
	})
	w.pairOpener("pipe", RDI)
	w.pairOpener("socketpair", RCX)
	w.closer("close", RDI)
	w.closer("closedir", At(RDI, 0))
	w.writer(writeInGo)
	return w.Finish(), w.offsets
}

// writeRecord makes the routine that enters the descriptor in EDI, unless it is negative. It keeps R8.
func (w *wrapperWriter) writeRecord() {
	const statSize, inodeAt = 144, 8
	done := w.NewLabel()
	w.record = w.Here()
	w.Cmp(S32, RDI, Imm(maxDescriptors))
	w.Jcc(AboveEqual, done)
	w.Sub(S64, RSP, Imm(statSize))
	w.Mov(S64, RSI, RSP)
	w.Mov(S32, RAX, Imm(unix.SYS_FSTAT))
	w.Bytes(0x0f, 0x05) // syscall
	w.Mov(S64, RCX, At(RSP, inodeAt))
	w.Add(S64, RSP, Imm(statSize))
	w.Bts(S64, RCX, Imm(openBit))
	w.Mov(S64, RDX, Imm64(w.table))
	w.Mov(S64, Indexed(RDX, RDI, 8, 0), RCX)
	w.Shr(S32, RDI, Imm(groupShift))
	w.Mov(S8, Indexed(RDX, RDI, 1, maxDescriptors*8), Imm(1))
	w.Bind(done)
	w.Ret()
}

// begin starts the wrapper of a function, whose address it leaves in R11.
func (w *wrapperWriter) begin(name string) {
	w.offsets[name] = w.Len()
	w.Mov(S64, R11, Imm64(gate.Symbol(name)))
}

// opener wraps a function from whose result find puts a descriptor in EDI.
func (w *wrapperWriter) opener(name string, find func(failed Label)) {
	done := w.NewLabel()
	w.begin(name)
	w.Push(RAX)
	w.Call(R11)
	w.Mov(S64, At(RSP, 0), RAX)
	find(done)
	w.Call(w.record)
	w.Bind(done)
	w.Pop(RAX)
	w.Ret()
}

// pairOpener wraps a function that stores two descriptors through an argument.
func (w *wrapperWriter) pairOpener(name string, pair Reg) {
	done := w.NewLabel()
	w.begin(name)
	w.Push(pair)
	w.Call(R11)
	w.Pop(R8)
	w.Test(S32, RAX, RAX)
	w.Jcc(NotZero, done)
	for i := range int32(2) {
		w.Mov(S32, RDI, At(R8, 4*i))
		w.Call(w.record)
	}
	w.Xor(S32, RAX, RAX)
	w.Bind(done)
	w.Ret()
}

// findEntry leaves in RAX the address of a descriptor's entry.
func (w *wrapperWriter) findEntry(fd Operand, none Label) {
	w.Mov(S32, RAX, fd)
	w.Cmp(S32, RAX, Imm(maxDescriptors))
	w.Jcc(AboveEqual, none)
	w.Mov(S64, R10, Imm64(w.table))
	w.Lea(S64, RAX, Indexed(R10, RAX, 8, 0))
}

// closer takes the entry with an exchange, so that either it or Sever has the descriptor.
func (w *wrapperWriter) closer(name string, fd Operand) {
	forward := w.NewLabel()
	w.begin(name)
	w.findEntry(fd, forward)
	w.Xor(S32, RCX, RCX)
	w.Xchg(S64, At(RAX, 0), RCX)
	w.Cmp(S64, RCX, Imm(severed))
	w.Jcc(NotEqual, forward)
	w.Mov(S64, At(RAX, 0), RCX)
	w.Xor(S32, RAX, RAX)
	w.Ret()
	w.Bind(forward)
	w.Jmp(R11)
}

func (w *wrapperWriter) writer(inGo mem.Addr) {
	forward := w.NewLabel()
	w.begin("write")
	w.findEntry(RDI, forward)
	w.Cmp(S64, At(RAX, 0), Imm(diverted))
	w.Jcc(NotEqual, forward)
	w.Mov(S64, R11, Imm64(inGo))
	w.Bind(forward)
	w.Jmp(R11)
}
