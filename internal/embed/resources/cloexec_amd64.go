package resources

import (
	"sync"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that generated code reads as assembly
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/linux"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// The JDK opens descriptors without close-on-exec, and has its own children close them all.
// Go does the reverse, so a child of the host's would keep Java's files and ports. Setting the
// flag afterwards would race with a fork, so each function is replaced by its atomic form.

// closeOnExec returns those replacements by name. They hold no state, and serve every VM.
var closeOnExec = sync.OnceValues(func() (map[string]mem.Addr, error) {
	w := &wrapperWriter{offsets: map[string]int{}}
	// Linux gives the flag one value, whatever the function.
	for name, flags := range map[string]Reg{
		"open": RSI, "open64": RSI, "__open_2": RSI, "__open64_2": RSI, "openat": RDX, "openat64": RDX,
		"socket": RSI, "socketpair": RSI, "accept4": RCX, "epoll_create1": RDI, "eventfd": RSI, "inotify_init1": RDI,
	} {
		w.begin(name, gate.Symbol(name))
		w.Or(S32, flags, Imm(osfile.CloseOnExec))
		w.Jmp(R11)
	}
	for _, f := range []struct {
		name, withFlags string
		flags           Reg
	}{{"accept", "accept4", RCX}, {"inotify_init", "inotify_init1", RDI}, {"pipe", "pipe2", RSI}} {
		w.begin(f.name, gate.Symbol(f.withFlags))
		w.Mov(S32, f.flags, Imm(osfile.CloseOnExec))
		w.Jmp(R11)
	}
	w.dup()
	w.dup2()
	w.fopen("fopen")
	w.fopen("fopen64")
	_, entries, err := w.install()
	return entries, err
})

func (w *wrapperWriter) dup() {
	w.begin("dup", gate.Symbol("fcntl"))
	w.Mov(S32, RSI, Imm(linux.DuplicateCloseOnExec))
	w.Xor(S32, RDX, RDX)
	w.Xor(S32, RAX, RAX) // the count of a variadic call's vector arguments
	w.Jmp(R11)
}

// dup2 clears the flag of its target. That is right only for a standard stream.
func (w *wrapperWriter) dup2() {
	plain := w.NewLabel()
	w.begin("dup2", gate.Symbol("dup2"))
	w.Cmp(S32, RSI, Imm(osfile.Stderr))
	w.Jcc(BelowEqual, plain)
	w.Cmp(S32, RSI, RDI)
	w.Jcc(Equal, plain)
	w.Mov(S64, R11, Imm64(gate.Symbol("dup3")))
	w.Mov(S32, RDX, Imm(osfile.CloseOnExec))
	w.Bind(plain)
	w.Jmp(R11)
}

// fopen passes a copy of the mode with an "e" added. glibc reads only seven letters of a mode.
func (w *wrapperWriter) fopen(name string) {
	const longestMode = 6
	copied := w.NewLabel()
	w.begin(name, gate.Symbol(name))
	w.Xor(S32, RCX, RCX)
	w.Push(RCX)
	next := w.Here()
	w.Mov(S8, RAX, Indexed(RSI, RCX, 1, 0))
	w.Test(S8, RAX, RAX)
	w.Jcc(Zero, copied)
	w.Mov(S8, Indexed(RSP, RCX, 1, 0), RAX)
	w.Inc(S32, RCX)
	w.Cmp(S32, RCX, Imm(longestMode))
	w.Jcc(Below, next)
	w.Bind(copied)
	w.Mov(S8, Indexed(RSP, RCX, 1, 0), Imm('e'))
	w.Mov(S64, RSI, RSP)
	w.Call(R11)
	w.Pop(RCX)
	w.Ret()
}
