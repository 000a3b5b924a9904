package model

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
)

// A body whose call sites have been linked has a word for each of its instructions. That of a
// LoadAppendix is 0 until the site is linked, and then the layout.Offset of a linkedSite.

// linkedSite is a Constant for a call site.
type linkedSite struct {
	method            Link[Method]
	appendix, failure layout.Offset // roots
	thrown            atomic.Bool
}

func (b *Body) siteTable() Span[Link[linkedSite]] {
	if at := b.sites.Load(); at != 0 {
		return Span[Link[linkedSite]]{layout.Offset(at), uint32(b.Len())}
	}
	return Span[Link[linkedSite]]{}
}

// Site returns how the invokedynamic whose LoadAppendix is at index was linked, if it has been.
func (b *Body) Site(index int32) (Constant, bool) {
	s := spaceOf(b)
	if sites := b.siteTable().In(s); sites != nil {
		if site := sites[index].Load(); site != nil {
			return Constant{Method: site.method.Load(), Object: s.rootAt(site.appendix), Failure: s.rootAt(site.failure), Thrown: &site.thrown}, true
		}
	}
	return Constant{}, false
}

// LinkedSites yields the indexes of the sites that have been linked without a failure.
func (b *Body) LinkedSites(yield func(int32) bool) {
	sites := b.siteTable().In(spaceOf(b))
	for i := range sites {
		if site := sites[i].Load(); site != nil && site.failure == 0 && !yield(int32(i)) {
			return
		}
	}
}

// SetSite records how a site was linked, unless another thread has. It returns the winner.
func (b *Body) SetSite(index int32, linked Constant) (Constant, error) {
	s, arena := spaceOf(b), b.Method().Class().LoaderData().Arena
	if b.sites.Load() == 0 {
		table, err := allocateSpan[Link[linkedSite]](arena, int(b.Len()))
		if err != nil {
			return Constant{}, err
		} else if !b.sites.CompareAndSwap(0, uint32(table.start)) {
			table.free(arena)
		}
	}
	block, err := allocateSpan[linkedSite](arena, 1)
	if err != nil {
		return Constant{}, err
	}
	site := &block.In(s)[0]
	site.method.Store(linked.Method)
	site.appendix, site.failure = linked.Object.Offset(), linked.Failure.Offset()
	if !b.siteTable().In(s)[index].CompareAndSwap(nil, site) {
		block.free(arena)
	}
	linked, _ = b.Site(index)
	return linked, nil
}

// ForgetFailures lets b try again to resolve and link what it has failed to. The world is stopped.
func (b *Body) ForgetFailures() {
	invariant.WorldStopped()
	if pool := b.Pool(); pool.Failed.Load() {
		b.forgetSites(func(site *linkedSite) bool { return site.failure != 0 })
		pool.Forget(func(c Constant) bool { return c.Failure != 0 })
	}
}

func (b *Body) forgetSites(chosen func(*linkedSite) bool) {
	sites := b.siteTable().In(spaceOf(b))
	for i := range sites {
		if site := sites[i].Load(); site != nil && chosen(site) {
			sites[i].Store(nil)
			Span[linkedSite]{offsetOf(site), 1}.free(b.Method().Class().LoaderData().Arena)
		}
	}
}
