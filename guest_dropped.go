//go:build linux && amd64

package troupe

import "runtime/metrics"

// Only Go's collector can tell that the host has dropped a handle. But a handle is a few words
// to Go, however much it keeps in Java's heap, so Go may see no reason to collect until that heap
// is full. The VM therefore runs Go's collector itself, just before one of its own collections.
//
// That is paced as Go paces itself. One search is earned by a step of Java's bytes, and a step is
// at least what Go has to scan, so the cost stays in proportion to the program's work. Normally
// only bytes that survive count, and a program whose dropped handles keep little seldom pays.
// Once survivors have led to dropped handles, all allocated bytes count for a while. Otherwise
// every other young collection would copy garbage, and eden would grow to make that cheaper.

const (
	leastStep = 32 << 20
	// eagerSearches is the length of that while.
	eagerSearches = 32
)

// searchPacer decides when to search for dropped handles. The world is stopped for each method.
type searchPacer struct {
	used      int64 // after the last collection
	live      int64 // after the last full one
	baseline  int64 // the least that has been used since the last search
	allocated int64 // since the last search
	eager     int   // how many more searches allocation alone earns
	searching bool  // the collection that is under way began with a search
}

func (p *searchPacer) isDue(full bool) bool {
	progress, step := p.used-p.baseline, max(leastStep, p.live/2)
	if p.eager > 0 {
		progress = p.allocated
	}
	if full { // the old space has filled, perhaps with large objects that no young collection has counted
		progress += step
	}
	return progress >= step && progress >= scannableByGo()
}

func scannableByGo() int64 {
	sample := []metrics.Sample{{Name: "/gc/scan/total:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func (p *searchPacer) searched(found bool) {
	p.searching, p.allocated = true, 0
	switch {
	case !found:
		p.eager = 0
	case p.eager == 0:
		p.eager = eagerSearches
	default:
		p.eager--
	}
}

func (p *searchPacer) collected(full bool, before, after int64) {
	p.allocated += max(before-p.used, 0)
	p.used = after
	if full {
		p.live = after
	}
	if p.searching || after < p.baseline {
		p.baseline, p.searching = after, false
	}
}
