package thread

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// monitorTable holds a VM's monitors.
type monitorTable struct {
	byID  model.Table[monitor]
	arena *model.Arena
	mu    invariant.Mutex[invariant.Threads]
	// A monitor that is in use is recent until the collector settles it.
	recent, settled, free []*monitor
	deflationDebt         int // how many settled ones the next DeflateRecentMonitors looks at
	// growth is how many more have been inflated than the last deflation left.
	growth atomic.Int64
}

// mostGrowth bounds the idle monitors of a program that locks much and allocates
// little, so that no collection comes to deflate them.
const mostGrowth = 16 << 10

// monitorOf returns the monitor that a lock word names, or nil if it is not inflated.
func (g *Group) monitorOf(word uint32) *monitor {
	if word&layout.LockTagMask != layout.LockInflated {
		return nil
	}
	g.order()
	return g.monitors.byID.Get(mem.At[layout.Monitor](g.Space.At(layout.Offset(word &^ layout.LockTagMask))).ID)
}

// inflate returns object's monitor. It is a safepoint, and the result is good until the next.
func (t *Thread) inflate(object model.Ref) (*monitor, error) {
	g := t.Group
	if m := t.ownMonitorOf(lockWord(object).Load()); m != nil {
		return m, nil
	}
	if g.monitors.growth.Add(1) == mostGrowth {
		defer t.CloseScope(t.OpenScope())
		held := t.Hold(object)
		t.StopTheWorld(g.DeflateMonitors)
		object = held.Get()
	}
	m, err := g.newMonitor(object)
	if err == nil {
		t.claim(m)
	}
	return m, err
}

// newMonitor gives object a monitor, which takes over whatever the lock word held.
func (g *Group) newMonitor(object model.Ref) (*monitor, error) {
	at, table := lockWord(object), &g.monitors
	table.mu.Lock()
	defer table.mu.Unlock()
	if len(table.free) == 0 {
		record, err := table.arena.Allocate(int(layout.MonitorSize))
		if err != nil {
			return nil, err
		}
		m := &monitor{Monitor: mem.At[layout.Monitor](record)}
		m.ID = table.byID.Add(m)
		table.free = append(table.free, m)
	}
	m := table.free[len(table.free)-1]
	m.spin = g.spinFor(object)
	m.tries.Store(int32(m.spin.Tries))
	for {
		word := at.Load()
		if rival := g.monitorOf(word); rival != nil {
			return rival, nil
		}
		m.adopt(object, word)
		g.order()
		if at.CompareAndSwap(word, uint32(mem.Of(m.Monitor))|layout.LockInflated) {
			table.free, table.recent = table.free[:len(table.free)-1], append(table.recent, m)
			return m, nil
		}
	}
}

func (g *Group) spinFor(object model.Ref) options.Spin {
	if len(g.Spinning.Classes) > 0 {
		if spin, ok := g.Spinning.Classes[g.Space.ClassOf(object).Name()]; ok {
			return spin
		}
	}
	return g.Spinning.Spin
}

func (m *monitor) adopt(object model.Ref, word uint32) {
	var state, extra, hash uint32
	if word&layout.LockTagMask == layout.LockThin {
		state, extra = word>>layout.LockOwnerShift<<1, word&layout.LockHoldMask/layout.LockHold
	} else {
		hash = word >> layout.LockHashShift
	}
	if isHeldHashed(word) {
		state = unknownOwner << 1
	}
	m.Object, m.Extra = object.Narrow(), extra
	m.frameless.Store(false)
	m.State.Store(state)
	m.Hash.Store(hash)
}
