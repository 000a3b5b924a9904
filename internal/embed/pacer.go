package embed

import "runtime/metrics"

// Only Go's collector can tell that the host has dropped a handle. But a handle is a few api.Words
// to Go, however much it keeps in Java's heap, so Go may see no reason to collect until that heap
// is full. The VM therefore runs Go's collector itself, just before one of its own collections.
//
// Those searches are paced like Go's own collections. One is due after a step of growth in Java's
// heap, and a step is at least what Go has to scan, so the cost stays in proportion to the program's
// work. Normally only bytes that survive a collection count as growth, so a program whose dropped
// handles keep little seldom pays. After a search has found dropped handles, all allocated bytes
// count for the next few. Otherwise every other young collection would copy garbage, and eden would
// grow to make that cheaper.

const (
	leastStep = 32 << 20
	// eagerSearches is how many searches are paced by allocation, after one has found dropped handles.
	eagerSearches = 32
)

// searchPacer decides when to search for dropped handles. The world is stopped for each method.
type searchPacer struct {
	used      int64 // after the last collection
	live      int64 // after the last full one
	baseline  int64 // the least that has been used since the last search
	allocated int64 // since the last search
	eager     int   // how many more searches are paced by allocation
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
