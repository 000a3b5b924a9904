package ssa

import (
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// Memory SSA.
//
// Memory is divided into alias classes: each field is one, and so are the elements of each kind. A class has a new version after
// each write that may change it, and at each join that such a write comes before. Two loads of one address from
// one version are equal, and a load from the version that a store to its address has made is the stored value.
//
// Versions are not kept in the graph. Each block has a mask of the classes that it writes, and one of those that are written
// on the way from its dominator, around its loop included. The version that a load sees is found by going up the dominator
// tree to the first block whose masks have its class. If that version is a join's, and the value is known on every
// edge, the load becomes a phi. So a field that a loop updates stays in a register:
//
//	b0  v1 = load [p] #8                        b0  v1 = load [p] #8
//	b1  v2 = load [p] #8           becomes      b1  v2 = phi [v1 v3]
//	    v3 = add [v2 1]                             v3 = add [v2 1]
//	    store [p v3] #8; goto b1                    store [p v3] #8; goto b1
//
// The builder forwards the most recent loads and stores by itself, since it must know a value to inline a call on it.

// classMask is a set of alias classes. When the bits run out, classes share them.
type classMask uint64

const (
	anyMemory  classMask = 1 << 63 // written by a call or by synchronization. It leaves final fields alone
	anyElement classMask = 1 << 62
	anyField   classMask = 1 << 61 // written by a store whose field is not known
	classBits            = 61
)

// version is a state of memory: that after a write, or else that at the top of a block.
type version struct {
	write *value
	join  *block
}

type loadKey struct {
	address
	version
}

type memorySSA struct {
	*graph
	bits            map[aliasClass]classMask
	writers         [][]*value // these three by block ID. Allocations count, since they say what is in an object
	writes, between []classMask
	known           map[loadKey][]*value // loads and phis

	// The phis that are being made for one load, and whether all of them can be.
	attempt map[loadKey]*value
}

// overwrites returns what v may write beyond its own address.
func (v *value) overwrites() classMask {
	switch {
	case v.op.calls(), v.op.isAtomic(), v.op == opFence, v.op == opSpinHint, v.op == opLock, v.order != backend.Plain:
		return anyMemory
	case v.op == opStoreRaw && v.element, v.op == opCopy, v.op >= opStore && v.op <= opStoreElement && v.width != 0:
		return anyElement
	case v.op == opStoreRaw && !v.args[0].is(0):
		return anyMemory
	case v.op == opStore && v.holder == 0 && v.element:
	case v.op == opStore && v.holder == 0, v.op == opFillTrace:
		return anyField
	}
	return 0
}

func (v *value) isStore() bool { return v.op == opStore || v.op == opStoreElement }

func (m *memorySSA) bit(class aliasClass) classMask {
	if m.bits[class] == 0 {
		m.bits[class] = 1 << (len(m.bits) % classBits)
	}
	return m.bits[class]
}

// exposure is the kinds of write, other than stores of its own class, that may change what a load reads.
func exposure(load *value) classMask {
	mask := anyField
	if load.element {
		mask = anyElement
	}
	if !load.fixed || load.args[0].op == opNew { // whose constructor may be a call
		mask |= anyMemory
	}
	return mask
}

func (v *value) isPlainLoad() bool {
	return (v.op == opLoad || v.op == opLoadElement) && !v.ordered && v.width == 0 && (v.holder != 0 || v.element)
}

func (g *graph) forwardLoads() {
	n := len(g.blocks)
	m := &memorySSA{
		graph: g, bits: map[aliasClass]classMask{}, writers: make([][]*value, n), writes: make([]classMask, n), between: make([]classMask, n),
		known: map[loadKey][]*value{}, attempt: map[loadKey]*value{},
	}
	m.findWrites()
	for _, b := range g.blocks {
		g.checkTime()
		passed := 0
		b.values = slices.DeleteFunc(b.values, func(v *value) bool {
			if passed < len(m.writers[b.id]) && m.writers[b.id][passed] == v {
				passed++
			}
			if v.updateArgs(); v.isPlainLoad() {
				v.replacement = m.forward(v, passed)
			}
			return v.replacement != nil
		})
	}
	g.applyReplacements()
}

func (m *memorySSA) findWrites() {
	for _, b := range m.blocks {
		for _, v := range b.values {
			written := v.overwrites()
			if v.isStore() {
				written |= m.bit(addressOf(v).aliasClass())
			}
			if m.writes[b.id] |= written; written != 0 || v.op == opNew {
				m.writers[b.id] = append(m.writers[b.id], v)
			}
		}
	}
	for _, l := range m.loops {
		for _, b := range l.blocks {
			m.between[l.header.id] |= m.writes[b.id]
		}
	}
	for _, b := range m.blocks {
		for _, pred := range b.preds {
			for above := pred; pred.id < b.id && above != b.dominator; above = above.dominator {
				m.between[b.id] |= m.writes[above.id] | m.between[above.id]
			}
		}
	}
}

// versionFor returns the version that a load would see in b, after that many of its writers.
func (m *memorySSA) versionFor(load *value, b *block, passed int) version {
	const farthest = 64 // the writers that are looked at, after which any will do
	a, exposed, looked := addressOf(load), exposure(load), 0
	mask := exposed | m.bit(a.aliasClass())
	for ; ; b, passed = b.dominator, len(m.writers[b.dominator.id]) {
		if m.writes[b.id]&mask != 0 || a.object.block == b {
			for _, v := range slices.Backward(m.writers[b.id][:passed]) {
				if looked++; v == a.object || v.overwrites()&exposed != 0 || v.isStore() && addressOf(v).mayBe(a) || looked > farthest {
					return version{write: v}
				}
			}
		}
		if b.id == 0 || m.between[b.id]&mask != 0 {
			return version{join: b}
		}
	}
}

// forward returns what a load is known to give, or else notes it and returns nil.
func (m *memorySSA) forward(load *value, passed int) *value {
	const deepest = 3
	clear(m.attempt)
	key := loadKey{addressOf(load), m.versionFor(load, load.block, passed)}
	found := m.valueIn(load, key, load.block, deepest)
	if found == nil {
		m.known[key] = append(m.known[key], load)
		return nil
	}
	for _, made := range slices.SortedFunc(maps.Keys(m.attempt), func(x, y loadKey) int { return byID(m.attempt[x], m.attempt[y]) }) {
		phi := m.attempt[made]
		made.join.phis, m.known[made] = append(made.join.phis, phi), append(m.known[made], phi)
	}
	return found
}

// valueIn returns what a load gives in b, if it sees the version in key. It may go through that many joins.
func (m *memorySSA) valueIn(load *value, key loadKey, b *block, depth int) *value {
	if w := key.write; w == key.object && w.op == opNew {
		return m.constant(load.kind, 0)
	} else if w != nil && w.isStore() && w.overwrites() == 0 {
		if w.updateArgs(); addressOf(w) == key.address && fitsIn(w.last(), load) {
			return w.last()
		}
	}
	for _, earlier := range m.known[key] {
		if earlier.block.dominates(b) {
			return earlier
		}
	}
	definedAbove := func(v *value) bool {
		return v == nil || v.block == nil || v.block != key.join && v.block.dominates(key.join)
	}
	if m.attempt[key] != nil || key.join == nil || key.join.id == 0 || depth == 0 || !definedAbove(key.object) || !definedAbove(key.index) {
		return m.attempt[key]
	}
	phi := m.newValue(opPhi, load.kind, 0)
	phi.block, m.attempt[key] = key.join, phi
	for _, pred := range key.join.preds {
		arg := m.valueIn(load, loadKey{key.address, m.versionFor(load, pred, len(m.writers[pred.id]))}, pred, depth-1)
		if arg == nil {
			return nil
		}
		phi.args = append(phi.args, arg)
	}
	return phi
}

// fitsIn reports whether a stored value is what a load of it gives back.
func fitsIn(stored, load *value) bool {
	if load.kind != layout.Int || stored.kind != load.kind {
		return stored.kind == load.kind
	}
	low, high := bounds(load, 0)
	least, most := bounds(stored, 0)
	return least >= low && most <= high
}
