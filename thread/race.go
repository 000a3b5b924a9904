//go:build race

package thread

// order tells the race detector of a handshake that it cannot see, because the
// words lie outside Go's heap. One side calls it before, and the other after.
func (g *Group) order() { g.orderings.Add(1) }
