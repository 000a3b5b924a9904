package resources

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that generated code reads as assembly
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/linux"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// wrapperWriter assembles the wrappers. None changes errno. Those for directories
// rely on a DIR beginning with its descriptor, as glibc's always has.
type wrapperWriter struct {
	Assembler
	table   mem.Addr
	record  Label
	offsets map[string]int
}

// The prefixes of the names of wrappers that only some libraries get.
const (
	// inheritable is a wrapper whose descriptors stay open across exec.
	inheritable = "inheritable "
	// stopping is a wrapper that does not return once the VM has ended.
	stopping = "stopping "
)

// assembleWrappers writes the wrappers that keep a descriptorTable. They open descriptors through the functions of opens.
func assembleWrappers(table mem.Addr, opens map[string]mem.Addr, entries *gate.Table) *wrapperWriter {
	w := &wrapperWriter{table: table, offsets: map[string]int{}}
	w.writeRecord()
	var accept Label
	for _, name := range []string{
		"open", "open64", "__open_2", "__open64_2", "openat", "openat64", "dup", "socket", "accept", "epoll_create1", "eventfd", "inotify_init",
	} {
		if name == "accept" {
			accept = w.Here()
		}
		w.opener(name, opens[name])
	}
	w.directoryOpener("opendir")
	w.directoryOpener("fdopendir")
	w.pairOpener("pipe", opens["pipe"], RDI)
	w.pairOpener(inheritable+"pipe", gate.Symbol("pipe"), RDI)
	w.pairOpener("socketpair", opens["socketpair"], RCX)
	w.closer("close", RDI)
	w.closer("closedir", At(RDI, 0))
	w.writer(entries.Entry(writeSlot))
	w.stopper("accept", accept, entries.Entry(stopSlot))
	for _, name := range []string{"poll", "recv", "send"} {
		w.stopper(name, R11, entries.Entry(stopSlot))
	}
	return w
}

// install maps the code, and returns the address of each function's wrapper.
func (w *wrapperWriter) install() (mem.Region, map[string]mem.Addr, error) {
	code := w.Finish()
	region, err := mem.Map(len(code))
	if err != nil {
		return mem.Region{}, nil, err
	}
	wrappers := map[string]mem.Addr{}
	for name, offset := range w.offsets {
		wrappers[name] = region.Start + mem.Addr(offset)
	}
	copy(region.Start.Bytes(region.Size), code)
	return region, wrappers, region.MakeExecutable()
}

// writeRecord writes the subroutine that records the descriptor in EDI, unless it is negative. It keeps R8.
func (w *wrapperWriter) writeRecord() {
	done := w.NewLabel()
	w.record = w.Here()
	w.Cmp(S32, RDI, Imm(maxDescriptors))
	w.Jcc(AboveEqual, done)
	w.Sub(S64, RSP, Imm(linux.StatSize))
	w.Mov(S64, RSI, RSP)
	w.Mov(S32, RAX, Imm(linux.SysFstat))
	w.Bytes(0x0f, 0x05) // syscall
	w.Mov(S64, RCX, At(RSP, linux.StatInode))
	w.Add(S64, RSP, Imm(linux.StatSize))
	w.Bts(S64, RCX, Imm(openBit))
	w.Mov(S64, RDX, Imm64(w.table))
	w.Mov(S64, Indexed(RDX, RDI, 8, 0), RCX)
	w.Mov(S64, Indexed(RDX, RDI, 8, directoriesAt), Imm(0))
	w.Shr(S32, RDI, Imm(groupShift))
	w.Mov(S8, Indexed(RDX, RDI, 1, usedAt), Imm(1))
	w.Bind(done)
	w.Ret()
}

// begin starts a wrapper, and leaves in R11 the function that it is to call.
func (w *wrapperWriter) begin(name string, function mem.Addr) {
	w.offsets[name] = w.Len()
	w.Mov(S64, R11, Imm64(function))
}

// opener wraps a function that returns a descriptor.
func (w *wrapperWriter) opener(name string, function mem.Addr) {
	w.begin(name, function)
	w.Push(RAX)
	w.Call(R11)
	w.Mov(S64, At(RSP, 0), RAX)
	w.Mov(S32, RDI, RAX)
	w.Call(w.record)
	w.Pop(RAX)
	w.Ret()
}

// directoryOpener wraps a function that returns a DIR.
func (w *wrapperWriter) directoryOpener(name string) {
	done := w.NewLabel()
	w.begin(name, gate.Symbol(name))
	w.Push(RAX)
	w.Call(R11)
	w.Pop(RCX)
	w.Mov(S64, R8, RAX)
	w.Test(S64, RAX, RAX)
	w.Jcc(Zero, done)
	w.Mov(S32, RDI, At(R8, 0))
	w.Call(w.record)
	w.findEntry(At(R8, 0), done)
	w.Mov(S64, At(RAX, directoriesAt), R8)
	w.Bind(done)
	w.Mov(S64, RAX, R8)
	w.Ret()
}

// stopper wraps a call that can block, for a library that would end the process if the call failed.
func (w *wrapperWriter) stopper(name string, function Operand, stopInGo mem.Addr) {
	done := w.NewLabel()
	w.begin(stopping+name, gate.Symbol(name))
	w.Push(RAX)
	w.Call(function)
	w.Pop(RCX)
	w.Mov(S64, R10, Imm64(w.table))
	w.Cmp(S32, At(R10, endedAt), Imm(0))
	w.Jcc(Equal, done)
	w.Mov(S64, R11, Imm64(stopInGo))
	w.Jmp(R11)
	w.Bind(done)
	w.Ret()
}

// pairOpener wraps a function that stores two descriptors through an argument.
func (w *wrapperWriter) pairOpener(name string, function mem.Addr, pair Reg) {
	done := w.NewLabel()
	w.begin(name, function)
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
	forward, unknown := w.NewLabel(), w.NewLabel()
	w.begin(name, gate.Symbol(name))
	w.findEntry(fd, unknown)
	w.Xor(S32, RCX, RCX)
	w.Xchg(S64, At(RAX, 0), RCX)
	w.Cmp(S64, RCX, Imm(severed))
	w.Jcc(NotEqual, forward)
	w.Mov(S64, At(RAX, 0), RCX)
	w.Xor(S32, RAX, RAX)
	w.Ret()
	w.Bind(forward)
	w.Mov(S64, At(RAX, directoriesAt), Imm(0))
	w.Bind(unknown)
	w.Jmp(R11)
}

func (w *wrapperWriter) writer(inGo mem.Addr) {
	forward := w.NewLabel()
	w.begin("write", gate.Symbol("write"))
	w.findEntry(RDI, forward)
	w.Cmp(S64, At(RAX, 0), Imm(diverted))
	w.Jcc(NotEqual, forward)
	w.Mov(S64, R11, Imm64(inGo))
	w.Bind(forward)
	w.Jmp(R11)
}
