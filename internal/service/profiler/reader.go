package profiler

import (
	"runtime"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/cstack"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/service/javastack"
)

// The roots of stacks that lack some Java frames, or have none.
const (
	runtimeMark   = "[runtime]"
	nativeMark    = "[native]"
	lostMark      = "[unknown Java frames]"
	droppedMark   = "[dropped samples]"
	truncatedMark = "[truncated]"
)

// A sink takes the frames of one sample, newest first.
type sink interface {
	push(f function, line int32, inlined bool)
	// pushJava reports false once the stack is deep enough, and has been marked as truncated.
	pushJava(f *javastack.Frame) bool
}

// pushMark adds a pseudo-frame, such as [runtime].
func pushMark(to sink, name string) { to.push(function{name: name}, 0, false) }

// reader turns what the signal handler has copied into frames.
type reader struct {
	space  *model.Space
	walker *javastack.Walker
	to     sink
	prefix string // is left out of the names of Go functions

	libraries cstack.Libraries
	nextLook  time.Time
}

func newReader(space *model.Space, to sink, prefix string) *reader {
	return &reader{space: space, walker: javastack.NewWalker(space), to: to, prefix: prefix}
}

// read gives the sink a sample's frames, and returns its tier.
func (r *reader) read(sample *slot) (tier string) {
	pc := mem.Addr(sample.registers.PC)
	var frames []javastack.Frame
	outcome := javastack.Whole
	if sample.context.StackEnd != 0 {
		frames, outcome = r.walker.Walk(&javastack.Interruption{
			Registers: &sample.registers, Context: &sample.context, Stack: sample.copied, At: mem.Of(&sample.stack),
		})
	}

	root := runtimeMark
	switch {
	case javastack.InInterpreter(pc):
		tier = string(javastack.Interpreted)
	case len(frames) > 0 && frames[0].PC == pc:
		tier = string(frames[0].Tier)
	case runtime.FuncForPC(uintptr(pc)) != nil:
		r.pushGo(pc)
		for _, returnAddress := range sample.goCallers[:sample.goCallerCount] {
			r.pushGo(returnAddress - 1)
		}
		tier = "runtime"
	case r.pushNative(pc):
		tier, root = "native", nativeMark
	default:
		tier = "stub"
	}
	for i := range frames {
		if !r.to.pushJava(&frames[i]) {
			return tier
		}
	}
	switch {
	case outcome == javastack.Lost:
		pushMark(r.to, lostMark)
	case outcome == javastack.Truncated:
		pushMark(r.to, truncatedMark)
	case len(frames) == 0:
		pushMark(r.to, root)
	}
	return tier
}

// pushGo adds the Go function at pc, with those that are inlined there.
func (r *reader) pushGo(pc mem.Addr) {
	// The runtime takes return addresses, and looks for inlined callers only if another follows.
	frames := runtime.CallersFrames([]uintptr{uintptr(pc) + 1, 0})
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		more = more && f.Func == nil
		r.to.push(function{name: strings.TrimPrefix(f.Function, r.prefix), file: f.File}, int32(f.Line), more)
	}
}

// pushNative adds the C function at pc, or reports false if no library is there.
func (r *reader) pushNative(pc mem.Addr) bool {
	library := r.libraries.Find(pc)
	if library == nil && r.space.Code.Find(pc) == nil && time.Now().After(r.nextLook) {
		// The VM's stubs are in no library either, so looking again is kept to a small share of the time.
		const share = 200
		start := time.Now()
		r.libraries.Update()
		r.nextLook = start.Add(share * time.Since(start))
		library = r.libraries.Find(pc)
	}
	if library == nil {
		return false
	}
	name, _ := library.Symbol(pc)
	if name == "" {
		name = "[" + library.Name + "]"
	}
	r.to.push(function{name: name, file: library.Name}, 0, false)
	return true
}
