//go:build !race

package thread

// order matters only to the race detector.
func (g *Group) order() {}
