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

// sampleBuffer is where the signal handler stores samples. The handler takes the first vacant slot, so few pages are touched.
type sampleBuffer struct {
	open     atomic.Uint32
	handlers atomic.Int32 // that are running
	dropped  atomic.Uint32
	key      uint32
	slots    mem.Region
	states   [slotCount]atomic.Uint32

	getSpecific mem.Addr
}

const slotCount, stackBytes, mostGoCallers = 1000, 128 << 10, 32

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

	// Only for a host's profile: its token's number, and the return addresses of the Go frames above the Java ones.
	serial        uint64
	goCallerCount int
	goCallers     [mostGoCallers]mem.Addr

	stack [stackBytes]byte
}

// A timer's signal carries its buffer's address, with a tag in the high bits that distinguishes it from other timers' signals.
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

func openSampleBuffer(key uint32) (*sampleBuffer, error) {
	intercepting.Do(func() {
		interceptErr = signals.Intercept(syscall.SIGPROF, handlerAddress(), &nextHandler)
		if nextHandler == 0 {
			interceptErr = errors.Join(interceptErr, errors.New("this process does not handle SIGPROF"))
		}
	})
	if interceptErr != nil {
		return nil, interceptErr
	}
	page, err := mem.Map(mem.SizeOf[sampleBuffer]())
	if err != nil {
		return nil, err
	}
	b := mem.At[sampleBuffer](page.Start)
	if b.slots, err = mem.MapStack(slotCount * mem.SizeOf[slot]()); err != nil { // for its small pages
		return nil, errors.Join(err, page.Unmap())
	}
	b.key, b.getSpecific = key, gate.Symbol("pthread_getspecific")
	b.open.Store(1)
	return b, nil
}

func (b *sampleBuffer) token() uint64 { return tokenTag<<tokenShift | uint64(mem.Of(b)) }

func (b *sampleBuffer) slot(i int) *slot { return &mem.Slice[slot](b.slots.Start, slotCount)[i] }

// filled yields the slots that hold a sample.
func (b *sampleBuffer) filled(yield func(int) bool) {
	for i := range b.states {
		if b.states[i].Load() == full && !yield(i) {
			return
		}
	}
}

// close returns once no handler will touch a slot or a thread.
func (b *sampleBuffer) close() {
	b.open.Store(0)
	for b.handlers.Load() > 0 {
		runtime.Gosched()
	}
}

// free leaves the buffer's own page mapped, since a signal that names it can be pending for any time.
func (b *sampleBuffer) free() error { return b.slots.Unmap() }
