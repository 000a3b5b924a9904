package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Partial escape analysis.
//
// An allocation does not escape if it is only read, written, locked and mentioned by frame states. Passing it to a call,
// storing it or comparing it is an escape. A path behind a guard is not compiled, and so does not count. An allocation that
// does not escape becomes a virtual object, whose fields are SSA values (scalar.go). Two things widen that.
//
// Merges and loops. Allocations of one class that meet in phis form a web with those phis, and a web is removed as a
// whole: each phi becomes a virtual object whose fields are phis. That makes a copy of an object where the program
// has the object itself, so it is right only if the original is not used again.
//
//	Sum s = new Sum(0);                                  total = phi(0, total + i)
//	for (...) s = new Sum(s.total + i);      becomes
//
// Rare escapes. If an object escapes only on the rarer side of a branch, that side starts by allocating a copy and
// uses it from then on, so the original no longer escapes. This too needs the original to be dead wherever that
// side joins the other. The copy is made at an opSideEntry, since an allocation needs a frame state.
//
//	Span s = new Span(a, b);                             if (b - a > limit) list.add(new Span(a, b));
//	if (s.length() > limit) list.add(s);     becomes
//
// Removing an object also removes the stores into it, so an object that was stored there may no longer escape. The pass
// therefore repeats, up to escapeRounds times. Boxes are handled too, if they are only unboxed, and so are small arrays
// whose indexes are all constants. The box of a vector has no identity, so it may be copied at will.

const (
	escapeRounds   = 10
	maxSmallLength = 16
	// sinkShare is the most that the copies may be allocated, for each allocation that they replace.
	sinkShare = 0.6
)

func (v *value) isSmallArray() bool {
	return len(v.args) == 2 && v.args[1].op == opConst && uint64(v.args[1].aux) <= maxSmallLength
}

func (v *value) boxesVector() bool { return v.op == opBox && v.args[2].op == opClass }

// member is an allocation that might be removed, or a phi of such.
type member struct {
	*value
	shape      *value // an allocation like it; nil for a phi of which none is known yet
	web        *web
	fields     []field
	escapes    []*block
	fills      []*value // of its stack trace
	selfStores []*value
	locked     bool
	unfit      bool     // it is used in a way that no virtual object can be
	users      []*value // with those that have it in a frame state, once findUsers has run
}

// isPinned reports whether m has more to it than a copy of its fields would have.
func (m *member) isPinned() bool { return m.locked || len(m.fills)+len(m.selfStores) > 0 }

// web is the members that phis connect.
type web struct{ members []*member }

// escapeAnalysis is one round of the analysis.
type escapeAnalysis struct {
	*graph
	members  []*member // in the order of the graph
	memberOf []*member // by value ID
	hasUsers bool
	markers  []*value // that are in the way, and are to be removed
	sinks    []sink
}

func (g *graph) removeAllocations() {
	if g.root.Program.Variables != nil {
		return // a debugger may ask for any object
	}
	for range escapeRounds {
		e := &escapeAnalysis{graph: g}
		fields := e.findVirtualObjects()
		if len(fields) == 0 {
			return
		}
		g.replaceObjects(fields)
		g.simplify()
	}
}

// removeAllocationsAgain follows the loop passes. A guard that they have moved may have been all that kept an object alive.
func (g *graph) removeAllocationsAgain() {
	if g.retryEscape && len(g.loops) > 0 {
		g.removeAllocations()
	}
}

// findVirtualObjects returns the allocations and phis that do not escape, with the fields that are used of each. It has made the copies that this needs.
func (e *escapeAnalysis) findVirtualObjects() map[*value][]field {
	if e.findMembers(); len(e.members) == 0 {
		return nil
	}
	e.classifyUses()
	virtual := map[*value][]field{}
	try := func(w *web) bool {
		fields, needed, ok := e.plan(w)
		for _, m := range w.members {
			if ok {
				virtual[m.value] = fields
			}
		}
		e.sinks = append(e.sinks, needed...)
		return ok
	}
	for _, m := range e.members {
		if w := m.web; w.members[0] == m && !try(w) && len(w.members) > 1 {
			for _, alone := range w.members {
				if alone.op != opPhi {
					try(&web{[]*member{alone}})
				}
			}
		}
	}
	for _, s := range e.sinks {
		e.sink(s)
	}
	for _, marker := range e.markers {
		marker.block.values = slices.DeleteFunc(marker.block.values, func(v *value) bool { return v == marker })
	}
	for v := range virtual {
		e.shapes[v] = e.memberOf[v.id].shape
	}
	return virtual
}

func (e *escapeAnalysis) member(v *value) *member {
	if int(v.id) < len(e.memberOf) {
		return e.memberOf[v.id]
	}
	return nil
}

func (e *escapeAnalysis) findMembers() {
	var phis []*member
	for _, b := range e.blocks {
		for _, v := range b.phis {
			if v.kind == layout.Ref && v.typ.exact && v.typ.nonNull {
				phis = append(phis, &member{value: v})
			}
		}
		for _, v := range b.values {
			if v.op == opBox || (v.op == opNew || v.op == opNewArray && v.isSmallArray()) && e.class(v.typ.class).Shape <= layout.ShapeRefArray {
				e.members = append(e.members, &member{value: v, shape: v})
			}
		}
	}
	if len(e.members) == 0 {
		return
	}
	e.memberOf = make([]*member, e.values+1)
	for _, m := range slices.Concat(e.members, phis) {
		e.memberOf[m.id], m.web = m, &web{[]*member{m}}
	}
	for _, phi := range e.keepFitPhis(phis) {
		e.members = append(e.members, phi)
		for _, arg := range phi.args {
			if other := e.member(arg); other != nil && other.web != phi.web {
				joined := other.web
				joined.members = append(joined.members, phi.web.members...)
				for _, m := range phi.web.members {
					m.web = joined
				}
			}
		}
	}
}

// keepFitPhis returns the phis all of whose arguments are alike, and could be virtual. The others cease to be members.
func (e *escapeAnalysis) keepFitPhis(phis []*member) []*member {
	for changed := true; changed; {
		changed = false
		for _, phi := range phis {
			for _, arg := range phi.args {
				if m := e.member(arg); phi.shape == nil && m != nil && m.shape != nil {
					phi.shape, changed = m.shape, true
				}
			}
		}
	}
	for count := -1; count != len(phis); {
		count = len(phis)
		phis = slices.DeleteFunc(phis, func(phi *member) bool {
			if phi.shape != nil && !slices.ContainsFunc(phi.args, func(arg *value) bool { return !e.isLike(arg, phi.shape) }) {
				return false
			}
			e.memberOf[phi.id] = nil
			return true
		})
	}
	return phis
}

// isLike reports whether v can be an argument of a virtual phi that has a shape.
func (e *escapeAnalysis) isLike(v, shape *value) bool {
	if m := e.member(v); m != nil && m.shape != nil {
		return m.shape.op == shape.op && m.shape.typ.class == shape.typ.class && (shape.op != opNewArray || m.shape.args[1] == shape.args[1])
	}
	return shape.op == opBox && v.typ.exact && v.typ.class == shape.typ.class && (shape.boxesVector() || e.boxed[v] != nil)
}

func (e *escapeAnalysis) classifyUses() {
	for _, b := range e.blocks {
		for v := range b.all {
			for i, arg := range v.args {
				if m := e.member(arg); m != nil {
					m.users = append(m.users, v)
					e.classify(m, v, i)
				}
			}
		}
	}
}

// classify notes what it means that m is argument i of v.
func (e *escapeAnalysis) classify(m *member, v *value, i int) {
	f := field{int32(v.aux), v.access}
	switch isBox := m.shape.op == opBox; {
	case v.op == opPhi, v.op == opPublish, v.op == opKeepAlive && v.aux != mustExist:
	case isBox && (v.op == opUnbox || v.op == opLoad && f == boxField(m.shape)):
	case v.op == opFillTrace:
		m.fills, m.fields = append(m.fills, v), append(m.fields, e.traceFields[0])
	case !isBox && i > 0 && v.op == opStore && v.args[0] == m.value:
		m.selfStores = append(m.selfStores, v)
	case isBox || i > 0 || v.op != opLoad && v.op != opStore && v.op != opLock && v.op != opUnlock: // a box may be shared
		m.escapes = append(m.escapes, v.block)
	case v.op == opLock || v.op == opUnlock:
		m.unfit, m.locked = m.unfit || v.op == opUnlock && !m.locked, true
	case !slices.Contains(m.fields, f):
		m.fields = append(m.fields, f)
	}
}

func boxField(box *value) field { return field{int32(box.aux), box.args[1].kind} }

// sink is a copy of a member, to be made after a marker.
type sink struct {
	*member
	marker *value
	fields []field
}

// plan reports whether a web can be removed, and returns its fields and the copies that it needs.
func (e *escapeAnalysis) plan(w *web) (fields []field, sinks []sink, ok bool) {
	if fields, ok = e.fieldsOf(w); !ok {
		return nil, nil, false
	}
	var allocated, copied float64
	for _, m := range w.members {
		escapes := m.escapes
		for _, user := range m.users {
			for i, arg := range user.args {
				if user.op == opPhi && arg == m.value && !slices.Contains(w.members, e.member(user)) {
					escapes = append(slices.Clip(escapes), user.block.preds[i])
				}
			}
		}
		if m.op != opPhi {
			allocated += m.block.frequency
		}
		for _, b := range escapes {
			marker := markerFor(m.block, b)
			if marker == nil || m.isPinned() {
				return nil, nil, false
			}
			if !slices.ContainsFunc(sinks, func(s sink) bool { return s.member == m && s.marker.block.dominates(marker.block) }) {
				sinks = slices.DeleteFunc(sinks, func(s sink) bool { return s.member == m && marker.block.dominates(s.marker.block) })
				sinks = append(sinks, sink{m, marker, fields})
			}
		}
	}
	for _, s := range sinks {
		copied += s.marker.block.frequency
	}
	if copied > sinkShare*allocated {
		return nil, nil, false
	}
	earlier := len(e.markers)
	isRemoved := func(s sink) bool { return slices.Contains(e.markers, s.marker) }
	if !w.members[0].shape.boxesVector() && !e.keepsIdentity(w, sinks) || slices.ContainsFunc(sinks, isRemoved) || slices.ContainsFunc(e.sinks, isRemoved) {
		e.retryEscape, e.markers = true, e.markers[:earlier]
		return nil, nil, false
	}
	return fields, sinks, true
}

func (e *escapeAnalysis) fieldsOf(w *web) (fields []field, ok bool) {
	for _, m := range w.members {
		if m.unfit || m.isPinned() && (len(w.members) > 1 || len(m.escapes) > 0) || len(m.fills) > 0 && e.needsTrace(m) ||
			slices.ContainsFunc(m.selfStores, func(store *value) bool { return !m.refersOnlyToItself(store) }) {
			return nil, false
		}
		if m.shape.op == opBox {
			fields = []field{boxField(m.shape)}
		}
		for _, f := range m.fields {
			if slices.Contains(fields, f) {
				continue
			}
			if !e.hasRoomFor(m.shape, f) || slices.ContainsFunc(fields, f.overlaps) {
				return nil, false
			}
			fields = append(fields, f)
		}
	}
	return fields, true
}

// markerFor returns the least frequent marker that comes between a definition and the end of a block that it dominates, or nil.
func markerFor(defined, b *block) (marker *value) {
	for ; b != defined; b = b.dominator {
		if len(b.values) > 0 && b.values[0].op == opSideEntry && (marker == nil || b.frequency < marker.block.frequency) {
			marker = b.values[0]
		}
	}
	return marker
}

// keepsIdentity reports whether no member is used after it has been copied, into a phi or by a sink.
func (e *escapeAnalysis) keepsIdentity(w *web, sinks []sink) bool {
	if len(w.members) > 1 || len(sinks) > 0 {
		e.findUsers()
	}
	for _, s := range sinks {
		if e.isUsedFrom(s.member, s.marker.block, true) {
			return false
		}
	}
	for _, phi := range w.members {
		for i := 0; phi.op == opPhi && i < len(phi.args); i++ {
			twice := func(other *value) bool { return other != phi.value && other.args[i] == phi.args[i] }
			escaped := func(s sink) bool { return s.value == phi.args[i] && s.marker.block.dominates(phi.block.preds[i]) }
			if m := e.member(phi.args[i]); m != nil && (e.isUsedFrom(m, phi.block, false) || slices.ContainsFunc(phi.block.phis, twice) || slices.ContainsFunc(sinks, escaped)) {
				return false
			}
		}
	}
	return true
}

// findUsers adds the uses by frame states.
func (e *escapeAnalysis) findUsers() {
	if e.hasUsers {
		return
	}
	e.hasUsers = true
	for _, b := range e.blocks {
		for v := range b.all {
			for use := range v.stateUses {
				if m := e.member(*use); m != nil && (len(m.users) == 0 || m.users[len(m.users)-1] != v) {
					m.users = append(m.users, v)
				}
			}
		}
	}
}

// isUsedFrom reports whether a path from the top of a block uses m before it is defined again. If the block
// has a copy, the uses that it dominates are the copy's, but it must not be reached again.
func (e *escapeAnalysis) isUsedFrom(m *member, from *block, hasCopy bool) bool {
	e.checkTime()
	reached, again := make([]bool, len(e.blocks)), false
	var visit func(b *block)
	visit = func(b *block) {
		if again = again || b == from && reached[b.id]; b != m.block && !reached[b.id] {
			reached[b.id] = true
			for _, next := range b.succs {
				visit(next)
			}
		}
	}
	visit(from)
	counts := func(b *block) bool { return reached[b.id] && (!hasCopy || !from.dominates(b)) }
	var markers []*value
	for _, user := range m.users {
		for i, arg := range user.args {
			if user.op == opPhi && arg == m.value && counts(user.block.preds[i]) {
				return true
			}
		}
		if user.op == opSideEntry && counts(user.block) {
			markers = append(markers, user)
		} else if user.op != opPhi && counts(user.block) {
			return true
		}
	}
	e.markers = append(e.markers, markers...)
	return hasCopy && again
}

// sink makes a copy, and has the blocks that it dominates use it.
func (e *escapeAnalysis) sink(s sink) {
	b, shape := s.marker.block, s.shape
	rest := b.values[1:]
	b.values, e.building = b.values[:1:1], s.marker.sourcePos
	clone := e.newValue(shape.op, layout.Ref, shape.aux, shape.args...)
	clone.typ, clone.from, clone.state, clone.virtuals = shape.typ, shape.from, s.marker.state, s.marker.virtuals
	contents := make([]*value, len(s.fields))
	for i, f := range s.fields {
		if f.kind == vector {
			contents[i] = b.append(e.unbox(s.value, shape))
		} else {
			contents[i] = b.append(e.accessAt(address{object: s.value, offset: f.offset, kind: f.kind}, opLoad, stackKind(f.kind)))
		}
	}
	if b.append(clone); shape.op == opBox {
		clone.args[1] = contents[0]
	} else {
		for i, f := range s.fields {
			store := b.append(e.accessAt(address{object: clone, offset: f.offset, kind: f.kind, element: shape.op == opNewArray}, opStore, layout.Void))
			store.args = append(store.args, contents[i])
		}
		b.append(e.newValue(opPublish, layout.Void, 0, clone))
	}
	e.building = sourcePos{}
	c := copier{e.graph, map[*value]*value{s.value: clone}}
	for _, v := range rest {
		c.update(v)
	}
	b.values = append(b.values, rest...)
	for _, below := range e.blocks[b.id:] {
		if !b.dominates(below) {
			continue
		}
		for i := 0; below != b && i < len(below.values); i++ {
			c.update(below.values[i])
		}
		c.update(below.end)
		for _, next := range below.succs {
			for _, phi := range next.phis {
				arg := &phi.args[slices.Index(next.preds, below)]
				*arg = c.value(*arg)
			}
		}
	}
}

// hasRoomFor reports whether f lies within a new object. Behind a cast or a range check that
// always fails it may not, and materializing the object there would write outside it.
func (g *graph) hasRoomFor(allocation *value, f field) bool {
	class := g.class(allocation.typ.class)
	if allocation.op == opNew {
		return f.end() <= class.Size
	}
	return f.offset >= layout.ArrayData && f.end() <= layout.ArrayData+int32(allocation.args[1].aux)<<class.ElementShift
}

func (f field) end() int32 { return f.offset + 1<<f.kind.Shift() }

func (f field) overlaps(other field) bool { return f.offset < other.end() && other.offset < f.end() }
