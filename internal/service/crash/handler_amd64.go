package crash

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
)

// facts are what the handler learns. Each is one word.
type facts struct {
	registers                     signals.Registers
	signal, code, address, thread uint64
}

//nolint:unused // only the assembly reads some of these
const (
	siginfoCode, siginfoAddress, siginfoSender = signals.SiginfoCode, signals.SiginfoAddress, signals.SiginfoSender
	ucontextRegisters, ucontextRIP             = signals.UcontextRegisters, signals.UcontextRIP

	registerWords = unsafe.Sizeof(signals.Registers{}) / 8
	factWords     = unsafe.Sizeof(facts{}) / 8
	filesSize     = unsafe.Sizeof(watch{}.files)
	raised        = -6   // the code of a signal from raise or abort
	killed        = 0    // and of one from kill
	frameTimeout  = 10   // the seconds that the handler waits for the frames
	scratchSize   = 4096 // room for a path
)

// handlerState is the handler's own memory.
//
//nolint:unused // only the assembly uses some of it
type handlerState struct {
	getSpecific mem.Addr
	abortHook   mem.Addr // or 0
	pid         uint32
	owned       uint32        // whether a VM owns the process
	claimed     atomic.Uint32 // while one thread is reporting
	signals     [syscall.SIGSEGV + 1]struct {
		next mem.Addr
		name [8]byte
	}

	// template is the handler's text, with holes for the signal's name and for each of the facts in hexadecimal.
	template []byte
	head     int // how much of it comes before the frames
	nameHole int
	holes    [factWords]int // 0 for none

	phrases   phrases
	goFailure goFailure
	scratch   [scratchSize]byte
}

type phrases struct{ maps, saved, closing string }

const heading = "#\n# A fatal error has been detected by the Java Runtime Environment:\n#\n# "

var process handlerState

func handlerAddress() mem.Addr

func textReporter() (report, end mem.Addr)

func prepareForm() {
	p := &process
	add := func(text string) { p.template = append(p.template, text...) }
	hole := func(label string, offset uintptr) {
		add(label + "=0x")
		p.holes[offset/8] = len(p.template)
		add("................")
	}
	add(heading)
	p.nameHole = len(p.template)
	hole("........ at pc", unsafe.Offsetof(signals.Registers{}.PC))
	hole(fmt.Sprintf(", pid=%d, tid", p.pid), unsafe.Offsetof(facts{}.thread))
	add("\n#\n")
	p.head = len(p.template)
	hole("\nsiginfo: si_code", unsafe.Offsetof(facts{}.code))
	hole(" si_addr", unsafe.Offsetof(facts{}.address))
	add("\n\nRegisters:")
	for i, name := range strings.Split("R8 ,R9 ,R10,R11,R12,R13,R14,R15,RDI,RSI,RBP,RBX,RDX,RAX,RCX,RSP", ",") {
		hole([]string{"\n", " ", " ", " "}[i%4]+name, uintptr(8*i))
	}
	hole("\nEFLAGS", unsafe.Offsetof(signals.Registers{}.Flags))
	add("\n")
	p.phrases = phrases{maps: "\nDynamic libraries:\n", saved: "# An error report file with more information is saved as:\n# ", closing: "\n#\n"}
}

// writeText has the handler's code write a report, with no signal. Then it calls beforeEnd, and ends as ending says.
func (w *watch) writeText(t text, ending uint32, beforeEnd func()) {
	var pinner runtime.Pinner // which also keeps t off the goroutine's stack
	defer pinner.Unpin()
	pinner.Pin(&t)
	report, end := textReporter()
	gate.Call(report, uintptr(unsafe.Pointer(w)), uintptr(unsafe.Pointer(&t)))
	beforeEnd()
	gate.Call(end, uintptr(unsafe.Pointer(w)), uintptr(ending))
}
