// Package jit is the VM's side of compilation. It decides what is compiled,
// answers the compilers' questions, installs their code, and owns the code cache
// and the stubs that lead into and out of it.
package jit

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/jitfault"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/codecache"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/jit/internal/baseline"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

const (
	defaultCalls      = 200
	iterationsPerCall = 5

	// A body is compiled again after staleExits exits at sites that have been
	// resolved since. Each time doubles the number, up to maxBackOff times.
	staleExits = 16
	maxBackOff = 12
)

// Resolver is the tier below. It answers without loading or blocking.
type Resolver interface {
	// Peek tells what an instruction refers to. It reports false if the site is unresolved, or would throw.
	Peek(body *model.Body, index int32) (model.Constant, bool)
	// BootClass returns nil unless the boot loader has the class.
	BootClass(name string) *model.Class
	// CountAgain has a body that has lost its code offered to Compile when it is next hot.
	CountAgain(body *model.Body)
	// IsTrivial reports whether interpreting a body is quicker than entering its compiled code from the interpreter.
	IsTrivial(body *model.Body) bool
	// VisitReturns shows visit the return address of each frame in a StackChunk.
	VisitReturns(chunk model.Ref, visit func(pc mem.Addr))
}

// Compiler compiles the methods of one VM. Its methods are safe from any goroutine.
type Compiler struct {
	// Installed and Freed are published for each piece of code. A listener must not reach a safepoint.
	Installed, Freed events.Topic[*model.Compiled]
	// Deoptimized is published in the same way, when code is discarded for an uncommon trap or a broken dependency.
	Deoptimized events.Topic[Deoptimization]

	vm      view
	options options.JIT
	log     io.Writer
	cache   *codecache.Cache
	heap    *gc.Heap
	stubs   stubs
	perfMap *os.File // nil unless it is asked for
	effort  effort

	spareProfiles scratch.Spare[scratch.Slab[layout.Counters]]

	mu       invariant.Mutex[invariant.Compiler] // never held across a safepoint
	baseline *baseline.Compiler
	ordinal  int
	stale    map[*model.Body]staleness

	valid    map[*model.Compiled][]frontend.Assumption // with the assumptions that may stop holding
	rooted   map[*model.Compiled]bool                  // the code that has Roots
	inFlight []*oracle                                 // of the optimizer's compilations

	server     *serverLink // nil unless a server optimizes
	aotCache   *aotCache   // nil unless code is kept for later runs
	classIndex classIndex
	submit     func(Task)
	discarded  discardedCode
	eviction   eviction
	aging      aging
	histories  map[*model.Body]*history
}

type staleness struct{ exits, recompilations int }

// New returns a compiler for space, and gives the space its stubs.
func New(space *model.Space, o options.JIT, log io.Writer) (*Compiler, error) {
	if err := catchFaults(); err != nil {
		return nil, err
	}
	cache, err := codecache.New(int(o.CodeCacheSize))
	if err != nil {
		return nil, err
	}
	c := &Compiler{
		vm: view{space: space, directives: directives{&o}, programs: new(programCache), vectorBytes: o.VectorBytes()}, options: o, log: log, cache: cache,
		stale: map[*model.Body]staleness{}, histories: map[*model.Body]*history{}, valid: map[*model.Compiled][]frontend.Assumption{},
		rooted: map[*model.Compiled]bool{}, baseline: newBaseline(),
	}
	if c.stubs, err = installStubs(cache); err != nil {
		return nil, errors.Join(err, cache.Close())
	}
	if o.PerfMap {
		if c.perfMap, err = openPerfMap(); err != nil {
			return nil, errors.Join(err, cache.Close())
		}
	}
	space.CallMethod, space.ReturnToInterpreter, space.ReturnBarrier = c.stubs.callMethod, c.stubs.returnToInterpreter, c.stubs.returnBarrier
	*mem.At[mem.Addr](space.At(layout.InterpreterStub)) = c.stubs.callInterpreter
	*mem.At[mem.Addr](space.At(layout.NullTrap)) = c.stubs.shared[abi.Runtime]
	space.Unloading.Listen(c.forget)
	return c, nil
}

// forget frees the code of classes that are being unloaded.
func (c *Compiler) forget(u model.Unloading) {
	c.classIndex.forget()
	c.vm.programs.clear()
	if c.server != nil {
		c.server.unloading(u.Classes)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.vm.profiles.forgetUnloading()
	dies := func(body *model.Body) bool { return body.Method().Class().LoaderData().IsUnloading() }
	c.discarded.code = slices.DeleteFunc(c.discarded.code, func(code *model.Compiled) bool { return dies(code.Body) })
	for _, code := range c.vm.space.Code.RemoveFunc(func(code *model.Compiled) bool { return dies(code.Body) }) {
		c.free(code)
	}
	// A body may have lost all its code, and still have these.
	maps.DeleteFunc(c.stale, func(body *model.Body, _ staleness) bool { return dies(body) })
	maps.DeleteFunc(c.histories, func(body *model.Body, _ *history) bool { return dies(body) })
}

// Close frees all compiled code. No thread may run it any more.
func (c *Compiler) Close() error {
	c.Disconnect()
	if c.perfMap != nil {
		return errors.Join(c.perfMap.Close(), c.cache.Close())
	}
	return c.cache.Close()
}

// UseResolver must come before the first Compile.
func (c *Compiler) UseResolver(r Resolver) { c.vm.resolver = r }

// EntryStub is the C function that takes a layout.Context and runs compiled code
// from its ResumePC until the next exit.
func (c *Compiler) EntryStub() mem.Addr { return c.stubs.entry }

// ResumeStub is where optimized code goes on from, after the runtime has served it.
func (c *Compiler) ResumeStub() mem.Addr { return c.stubs.resume }

// Thresholds returns how many calls of a method, or iterations of one of its loops,
// are interpreted before it is compiled.
func (c *Compiler) Thresholds() (calls, iterations int32) { return Thresholds(&c.options) }

// Thresholds is Compiler.Thresholds for a VM with those options.
func Thresholds(o *options.JIT) (calls, iterations int32) {
	const most = 1 << 27 // keeps the product in range
	calls = defaultCalls
	if o.Count >= 0 {
		calls = int32(min(o.Count, most))
	}
	return calls, calls * iterationsPerCall
}

// Compile gives body machine code, unless it has some or cannot have any. It reports whether
// to try again later, when the code cache may have room. The caller holds VM access, and there is no safepoint.
func (c *Compiler) Compile(body *model.Body) (retry bool) {
	c.mu.Lock()
	if body.Compiled.Load() == nil && c.vm.compiles(body.Method()) {
		retry = c.awaitsRoom() || errors.Is(c.compile(body), errFull)
	}
	c.mu.Unlock()
	if !retry && body.Counters() != nil && c.aotCache.has(body, 0) {
		c.requestEarly(body, 0)
	}
	return retry
}

// Stale notes that body's code has exited at a site that was unresolved when it was compiled.
func (c *Compiler) Stale(body *model.Body, index int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.stale[body]
	if s.exits++; s.exits >= staleExits<<min(s.recompilations, maxBackOff) {
		s.exits = 0
		if _, resolved := c.vm.resolver.Peek(body, index); resolved && !c.awaitsRoom() {
			s.recompilations++
			_ = c.compile(body) // the code that it has is still right
		}
	}
	c.stale[body] = s
}

// nextOrdinal numbers a compilation, and reports whether bisection lets it go ahead.
func (c *Compiler) nextOrdinal() (int, bool) {
	ordinal := c.ordinal
	c.ordinal++
	return ordinal, ordinal >= c.options.First && (c.options.Last < 0 || ordinal <= c.options.Last)
}

// compile logs its error as well.
func (c *Compiler) compile(body *model.Body) error {
	request := frontend.Request{Body: c.vm.describeBody(body), Target: c.vm.target(), ReportMask: c.reportMask()}
	if !c.baseline.Accepts(&request) {
		return nil
	}
	ordinal, selected := c.nextOrdinal()
	if !selected {
		return nil
	}
	start := time.Now()
	var compiled *model.Compiled
	code, err := c.runBaseline(&request)
	if err == nil {
		compiled, err = c.install(body, code)
	}
	c.effort.add(start)
	switch {
	case isFault(err):
		jitfault.Record(body.Method(), err)
		fmt.Fprintf(c.log, "jit: %d %s is not compiled: %v\n", ordinal, body.Method(), err)
	case !c.options.Verbose:
	case err != nil:
		fmt.Fprintf(c.log, "jit: %d %s: %v\n", ordinal, body.Method(), err)
	default:
		fmt.Fprintf(c.log, "jit: %d %s: %d bytes at %#x in %d us\n",
			ordinal, body.Method(), compiled.Code.Size, compiled.Code.Start, time.Since(start).Microseconds())
	}
	if err == nil && matches(c.options.Dump, body.Method()) {
		code := compiled.Code
		code.Size = framemap.WithoutSizes(code.Start.Bytes(code.Size), int(body.Len()))
		fmt.Fprintf(c.log, "%s\n%s%s", body.Method(), body.Program(), disassemble(code))
	}
	return err
}

// runBaseline returns a panic as an error, since the method can stay interpreted.
func (c *Compiler) runBaseline(request *frontend.Request) (code *frontend.Code, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			c.baseline = newBaseline() // its buffers are in an unknown state
			err = fmt.Errorf("in the baseline compiler: %v\n%s", reason, debug.Stack())
		}
	}()
	return c.baseline.Compile(&c.vm, request), nil
}
