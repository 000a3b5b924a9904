package mem

import "runtime/metrics"

// GoMemory is what Go's runtime has for the whole process, in bytes.
type GoMemory struct {
	Mapped, Committed int64
	// Objects includes those that are dead, and have yet to be freed.
	Objects, Stacks int64
}

// OfGo returns the present figures. It stops no goroutine.
func OfGo() GoMemory {
	samples := [...]metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples[:])
	value := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return GoMemory{Mapped: value(0), Committed: value(0) - value(1), Objects: value(2), Stacks: value(3)}
}
