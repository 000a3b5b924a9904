package profiler

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
)

// tray is where the signal handler leaves samples. It takes the first vacant slot, so few pages are touched.
type tray struct {
	open     atomic.Uint32
	handlers atomic.Int32 // that are running
	dropped  atomic.Uint32
	key      uint32
	slots    mem.Region
	states   [slotCount]atomic.Uint32

	getSpecific mem.Addr
}

const slotCount, stackBytes = 1000, 128 << 10

// The states of a slot.
const (
	vacant = iota
	filling
	full
)

type slot struct {
	ticks     uint32 // how many intervals it stands for
	registers signals.Registers
	context   layout.Context // StackEnd is 0 if the thread is not the VM's
	copied    mem.Region     // where stack came from
	stack     [stackBytes]byte
}

// A timer's signal carries its tray's address, with a tag above it that tells it from anyone else's.
const tokenTag, tokenShift = 0x7470, 48

//nolint:unused // only the assembly reads these
const (
	siginfoCode, siginfoOverruns, siginfoValue = signals.SiginfoCode, signals.SiginfoOverruns, signals.SiginfoValue
	ucontextRegisters, ucontextRSP             = signals.UcontextRegisters, signals.UcontextRSP

	contextNative, contextSize, contextFP = layout.ContextNative, layout.ContextSize, layout.ContextFP
	contextStackStart, contextStackEnd    = layout.ContextStackStart, layout.ContextStackEnd

	frameHeader   = layout.FrameHeader
	registersSize = unsafe.Sizeof(signals.Registers{})
	fromTimer     = -2
)

// A signal's handler belongs to the process, and so to no VM. It passes on the signals of Go's own profiler.
var (
	intercepting sync.Once
	interceptErr error
	nextHandler  mem.Addr
)

func handlerAddress() mem.Addr

func openTray(key uint32) (*tray, error) {
	intercepting.Do(func() {
		if interceptErr = signals.Intercept(syscall.SIGPROF, handlerAddress(), &nextHandler); nextHandler == 0 {
			interceptErr = errors.Join(interceptErr, errors.New("this process does not handle SIGPROF"))
		}
	})
	if interceptErr != nil {
		return nil, interceptErr
	}
	page, err := mem.Map(mem.SizeOf[tray]())
	if err != nil {
		return nil, err
	}
	t := mem.At[tray](page.Start)
	if t.slots, err = mem.MapStack(slotCount * mem.SizeOf[slot]()); err != nil { // for its small pages
		return nil, errors.Join(err, page.Unmap())
	}
	t.key, t.getSpecific = key, gate.Symbol("pthread_getspecific")
	t.open.Store(1)
	return t, nil
}

func (t *tray) token() uint64 { return tokenTag<<tokenShift | uint64(mem.Of(t)) }

func (t *tray) slot(i int) *slot { return &mem.Slice[slot](t.slots.Start, slotCount)[i] }

// filled yields the slots that hold a sample.
func (t *tray) filled(yield func(int) bool) {
	for i := range t.states {
		if t.states[i].Load() == full && !yield(i) {
			return
		}
	}
}

// shut returns once no handler will touch a slot or a thread.
func (t *tray) shut() {
	for t.open.Store(0); t.handlers.Load() > 0; {
		runtime.Gosched()
	}
}

// free leaves the tray's own page mapped, since a signal that names it can be pending for any time.
func (t *tray) free() error { return t.slots.Unmap() }
