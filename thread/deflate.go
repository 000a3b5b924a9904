package thread

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// An inflated monitor is a root, so a collection first gives the idle ones' objects their lock words back.
// A program can have very many that stay in use, such as one for each waiting virtual thread. A young
// collection therefore deals only with the recent ones, and with a few of the rest in turn.
// The world is stopped for every function here, unless it says otherwise.

func (table *monitorTable) used() []*monitor { return slices.Concat(table.recent, table.settled) }

// DeflateMonitors deflates all that are idle.
func (g *Group) DeflateMonitors() {
	g.monitors.deflationDebt = len(g.monitors.settled)
	g.DeflateRecentMonitors()
}

// DeflateRecentMonitors takes a time that does not depend on how many are settled.
func (g *Group) DeflateRecentMonitors() {
	invariant.WorldStopped()
	const leastInTurn = 128
	table := &g.monitors
	table.recent = slices.DeleteFunc(table.recent, g.deflateIfIdle)
	for range min(table.deflationDebt+leastInTurn, len(table.settled)) {
		m := table.settled[0]
		if table.settled = table.settled[1:]; !g.deflateIfIdle(m) {
			table.settled = append(table.settled, m)
		}
	}
	table.deflationDebt = 0
	table.growth.Store(-int64(len(table.recent) + len(table.settled)))
}

// rootKind lets a full collection free an object that C has locked and then forgotten.
// It leaves the monitor with a null object, and must call DeflateMonitors before anything else sees that.
func (m *monitor) rootKind() model.RootKind {
	if m.frameless.Load() && m.Users.Load() == 0 {
		return model.RootWeak
	}
	return model.RootMonitor
}

func (g *Group) deflateIfIdle(m *monitor) bool {
	if m.Object == 0 {
		m.State.Store(0)
		g.monitors.free = append(g.monitors.free, m)
		return true
	}
	if m.Users.Load() != 0 || m.State.Load() != 0 {
		return false
	}
	var word uint32
	if hash := m.Hash.Load(); hash != 0 {
		word = hash<<layout.LockHashShift | layout.LockHashed
	}
	lockWord(model.Widen(g.Space.Base, m.Object)).Store(word)
	g.monitors.free = append(g.monitors.free, m)
	return true
}

// VisitRecentMonitors shows visit the objects of the monitors that SettleMonitors has not settled.
func (g *Group) VisitRecentMonitors(visit model.Visitor) { visitMonitors(g.monitors.recent, visit) }

// SettleMonitors asks whether each recent monitor, by its object, can be left out of VisitRecentMonitors.
func (g *Group) SettleMonitors(settles func(layout.NarrowRef) bool) {
	table := &g.monitors
	table.recent = slices.DeleteFunc(table.recent, func(m *monitor) bool {
		settled := settles(m.Object)
		if settled {
			table.settled = append(table.settled, m)
			table.deflationDebt += 2 // so that idle ones cannot pile up
		}
		return settled
	})
}

// AppendSettledMonitors adds to batches the objects of the monitors that are settled now. The caller needs only VM access.
func (g *Group) AppendSettledMonitors(batches []model.RootBatch) []model.RootBatch {
	const batchSize = 1024
	for some := range slices.Chunk(g.monitors.settled, batchSize) { // a queue's elements are never overwritten
		batches = append(batches, func(visit model.Visitor) { visitMonitors(some, visit) })
	}
	return batches
}

func visitMonitors(monitors []*monitor, visit model.Visitor) {
	for _, m := range monitors {
		visit(&m.Object)
	}
}
