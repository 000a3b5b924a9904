package model

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Compiled is the machine code of one body.
type Compiled struct {
	Body *Body
	Code mem.Region // calls enter at its start
	// Frames describes the frames of optimized code. Without it, they are laid out as
	// the interpreter's, and the next two apply.
	Frames *framemap.Packed
	Roots  []Root // of the objects and classes that this code relies on; see LoaderData.NewCodeRoot
	// Returns holds each return address that a stack can show, in address order.
	Returns []PCEntry
	// Loops holds the entries for on-stack replacement, in index order.
	Loops []PCEntry
	// Invalid says that no frame may continue in it.
	Invalid atomic.Bool
	// Activity is the body's when the JIT last checked baseline code, and IdleChecks how many checks it has not changed for.
	Activity, IdleChecks uint32

	id uint32 // in the CodeIndex
}

// CodeLink is a pointer from a record to code that is in the CodeIndex. It is used as an atomic.Pointer is.
type CodeLink struct{ id atomic.Uint32 }

func (l *CodeLink) follow(id uint32) *Compiled {
	if id == 0 {
		return nil
	}
	return spaceOf(l).Code.numbered.Get(id)
}

func idOf(code *Compiled) uint32 {
	if code == nil {
		return 0
	}
	return code.id
}

// Load returns the code, or nil.
func (l *CodeLink) Load() *Compiled { return l.follow(l.id.Load()) }

// Swap sets the code, which may be nil, and returns the earlier one.
func (l *CodeLink) Swap(code *Compiled) *Compiled { return l.follow(l.id.Swap(idOf(code))) }

// CompareAndSwap sets the code if it is old, and reports whether it was.
func (l *CodeLink) CompareAndSwap(old, code *Compiled) bool {
	return l.id.CompareAndSwap(idOf(old), idOf(code))
}

// CallReturns yields the offset of the instruction after each call that can reach a safepoint.
func (c *Compiled) CallReturns(yield func(int32) bool) {
	for _, p := range c.Returns {
		if !yield(p.Offset) {
			return
		}
	}
	if c.Frames == nil {
		return
	}
	for offset, action := range c.Frames.Actions() {
		if action.IsCall() && !yield(offset) {
			return
		}
	}
}

// PCEntry pairs an offset in machine code with an instruction of the body.
type PCEntry struct {
	Offset int32
	Index  int32
}

// IndexAt returns the instruction that pc, a return address, belongs to.
func (c *Compiled) IndexAt(pc mem.Addr) int32 {
	i, found := slices.BinarySearchFunc(c.Returns, int32(pc-c.Code.Start), func(p PCEntry, offset int32) int {
		return cmp.Compare(p.Offset, offset)
	})
	if !found {
		panic("BUG: unknown return address in " + c.Body.Method().String())
	}
	return c.Returns[i].Index
}

// LoopEntry returns the machine code for the Loop at index, or 0 if there is none.
func (c *Compiled) LoopEntry(index int32) mem.Addr {
	i, found := slices.BinarySearchFunc(c.Loops, index, func(p PCEntry, index int32) int { return cmp.Compare(p.Index, index) })
	if !found {
		return 0
	}
	return c.Code.Start.Plus(c.Loops[i].Offset)
}

// CodeIndex maps any PC to its compiled method.
type CodeIndex struct {
	mu       invariant.RWMutex[invariant.Metadata]
	ordered  []*Compiled
	numbered Table[Compiled]
	// recent spares most stack walks the lock and the search. It is written only under the lock.
	recent [recentCodes]atomic.Pointer[Compiled]
}

const recentCodes = 512

// after returns the position of the first method that starts above pc.
func (x *CodeIndex) after(pc mem.Addr) int {
	i, _ := slices.BinarySearchFunc(x.ordered, pc+1, func(c *Compiled, pc mem.Addr) int { return cmp.Compare(c.Code.Start, pc) })
	return i
}

// Add must come before c can run.
func (x *CodeIndex) Add(c *Compiled) {
	c.id = x.numbered.Add(c)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.ordered = slices.Insert(x.ordered, x.after(c.Code.Start), c)
}

// RemoveFunc takes out the chosen code, which will never run again, and returns it.
func (x *CodeIndex) RemoveFunc(chosen func(*Compiled) bool) (removed []*Compiled) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.ordered = slices.DeleteFunc(x.ordered, func(c *Compiled) bool {
		if !chosen(c) {
			return false
		}
		removed = append(removed, c)
		x.numbered.Remove(c.id)
		return true
	})
	for i := range x.recent {
		x.recent[i].Store(nil)
	}
	return removed
}

// All returns the code that there is now.
func (x *CodeIndex) All() []*Compiled {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Clone(x.ordered)
}

// Find returns the method that contains pc, or nil.
func (x *CodeIndex) Find(pc mem.Addr) *Compiled {
	recent := &x.recent[(pc>>4^pc>>13)%recentCodes]
	if c := recent.Load(); c != nil && c.Code.Contains(pc) {
		return c
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	if i := x.after(pc); i > 0 && x.ordered[i-1].Code.Contains(pc) {
		recent.Store(x.ordered[i-1])
		return x.ordered[i-1]
	}
	return nil
}

// Dependency is a fact that compiled code may rely on with no guard, such as that a method is not
// overridden. It can only go from holding to broken. Whoever breaks one that is relied on must have
// the code invalidated before the change can be seen.
type Dependency struct{ state atomic.Uint32 }

// The bits of a Dependency.
const relied, broken = 1, 2

// Holds reports whether d has not been broken so far.
func (d *Dependency) Holds() bool { return d.state.Load()&broken == 0 }

// Rely records that code is about to be installed that relies on d, and reports whether d still holds.
func (d *Dependency) Rely() bool { return d.state.Or(relied)&broken == 0 }

// Break marks d as broken, and reports whether any code must now be invalidated.
func (d *Dependency) Break() bool { return d.state.Or(broken) == relied }
