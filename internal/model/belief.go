package model

import "sync/atomic"

// Dependency is something that stays true of nearly every program, and that compiled code
// may therefore rely on. Whoever breaks one that is relied on must have that code
// invalidated before the change can be seen.
type Dependency struct{ relied, broken atomic.Bool }

// Holds reports whether b has not been broken so far.
func (b *Dependency) Holds() bool { return !b.broken.Load() }

// Rely is Holds, for code that is about to be installed.
func (b *Dependency) Rely() bool {
	b.relied.Store(true)
	return b.Holds()
}

// Break reports whether some code may have relied on b until now.
func (b *Dependency) Break() bool { return !b.broken.Swap(true) && b.relied.Load() }
