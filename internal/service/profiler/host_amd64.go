package profiler

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/interp"
)

// This file has what Go shares with host_amd64.s. A process has one CPU profile, so it belongs to no VM.

// namedFrame is a frame as the symbolizer gives it, with C strings.
type namedFrame struct {
	name, file *byte
	line       int64
}

func newNamedFrame(f function, line int32) *namedFrame {
	name, file := f.qualified()
	cString := func(s string) *byte { return &append([]byte(validText(s)), 0)[0] }
	return &namedFrame{cString(name), cString(file), int64(max(line, 0))}
}

// namedStack is what a token stands for. It has at least one frame.
type namedStack struct {
	serial uint64
	frames []*namedFrame
}

// symbolizerArg is the struct of runtime.SetCgoTraceback. data is the index of the next frame.
type symbolizerArg struct{ pc, file, line, name, entry, more, data uintptr } //nolint:unused // the assembly's

// Nothing says when a profile has ended, so the latest stacks stay in a ring. The symbolizer reads
// no entry that is about to be replaced, since Go's collector does not know that it is reading.
const ringSize, stacksKept = 1 << 18, ringSize - 1<<12

// fullPatience is how many milliseconds the symbolizer waits, in all, while nothing is published.
const fullPatience = 5000

// mostKeys is PTHREAD_KEYS_MAX.
const mostKeys = 1024

//nolint:unused // the assembly reads those that Go only sets
var (
	goLayout    goOffsets
	activations mem.Region // the code of the function that runs an activation
	usleep      mem.Addr

	hostBuffers  [mostKeys]atomic.Pointer[sampleBuffer] // by their VMs' keys
	hostKeys     atomic.Uint32                          // is above every key that has had one
	hostHandlers atomic.Int32                           // that are running

	lastSerial   uint64
	ring         *[ringSize]atomic.Pointer[namedStack]
	unknownStack *namedStack
	patience     atomic.Int32
)

// goOffsets gives the assembly the fields' names.
type goOffsets gate.ProfileLayout

//nolint:unused // only the assembly reads these
const (
	accessFromEnv              = layout.ContextAccess - layout.ContextNative
	ucontextRBP                = signals.UcontextRegisters + unsafe.Offsetof(signals.Registers{}.BP)
	stackLow, stackHigh        = gate.StackLow, gate.StackHigh
	statusRunning, statusScans = gate.StatusRunning, gate.StatusScans
)

func symbolizerAddress() mem.Addr

// These follow the conventions that the assembly describes, and are declared only for go vet.
func handleForHost() //nolint:unused // the assembly calls it
func claimSlot()     //nolint:unused // the assembly calls it
func fillSlot()      //nolint:unused // the assembly calls it

var prepareHost = sync.OnceValue(func() error {
	offsets, err := gate.FindProfileLayout()
	if err != nil {
		return err
	}
	goLayout, activations, usleep = goOffsets(offsets), interp.ActivationCode(), gate.Symbol("usleep")
	ring = new([ringSize]atomic.Pointer[namedStack])
	unknownStack = &namedStack{frames: []*namedFrame{newNamedFrame(function{name: lostMark}, 0)}}
	patience.Store(fullPatience)
	return gate.SetSymbolizer(symbolizerAddress())
})

// offerToHost has the samples that Go's profiler takes of the VM's threads copied to b.
func (b *sampleBuffer) offerToHost() {
	hostBuffers[b.key].Store(b)
	for keys := hostKeys.Load(); keys <= b.key; keys = hostKeys.Load() {
		hostKeys.CompareAndSwap(keys, b.key+1)
	}
}

// withdrawFromHost returns once no handler will touch a slot or a thread.
func (b *sampleBuffer) withdrawFromHost() {
	hostBuffers[b.key].Store(nil)
	for hostHandlers.Load() > 0 {
		runtime.Gosched()
	}
}

func publish(serial uint64, frames []*namedFrame) {
	ring[serial%ringSize].Store(&namedStack{serial, slices.Clone(frames)})
	patience.Store(fullPatience)
}
