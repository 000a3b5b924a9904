package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// An exception's stack trace is filled in by one operation, which does not count as an escape. So an exception that is caught where
// it is made, by a handler that keeps neither it nor its trace, is removed like any other object, and no trace is built.
//
// Deoptimization can still fill the trace in, if that happens inside the exception's constructors: a trace leaves those out, and the
// other frames are as they were. A virtual exception whose depth is not zero asks for that. Any later frame state keeps it real.

// fillTrace builds Throwable's native fillInStackTrace. Its aux is how many of the frames are not the exception's constructors.
func (b *builder) fillTrace(exception *value) *value {
	const throwable = "java/lang/Throwable"
	depth, hasDepth := b.oracle.BootField(throwable, "depth", "I")
	backtrace, hasBacktrace := b.oracle.BootField(throwable, "backtrace", "Ljava/lang/Object;")
	if !hasDepth || !hasBacktrace || b.scope.profile.Watched {
		return nil
	}
	b.traceFields = [...]field{{depth, layout.Int}, {backtrace, layout.Ref}}
	outer := b.scope.depth + 1
	for s := b.scope; s != nil && s.receiver == exception && (s.Method.Name == "<init>" || s.Method.Name == "fillInStackTrace"); s = s.call.scope {
		outer--
	}
	b.addWithState(b.newValue(opFillTrace, layout.Void, int64(outer), exception))
	b.memory = b.memory.without(func(c content) bool { return !c.element && (c.offset == depth || c.offset == backtrace) })
	return exception
}

// needsTrace reports whether anything could see the trace that a member's constructors fill in.
func (e *escapeAnalysis) needsTrace(m *member) bool {
	fill := m.fills[0]
	if len(m.fills) > 1 || fill.block.loop != m.block.loop {
		return true
	}
	e.findUsers()
	return slices.ContainsFunc(m.users, func(user *value) bool {
		if user.op == opLoad || user.op == opStore {
			return user.args[0] == m.value && slices.Contains(e.traceFields[:], field{int32(user.aux), user.access})
		}
		isEarlier := user.block.id < fill.block.id || user.block == fill.block && user != fill.block.end && slices.Index(fill.block.values, user) < slices.Index(fill.block.values, fill)
		return user.state != nil && !isEarlier && !isConstructing(user.state, fill)
	})
}

// isConstructing reports whether s is in the same constructors as a fill, called from the same place.
func isConstructing(s *frameState, fill *value) bool {
	outermostFirst := func(s *frameState) (frames []*frameState) {
		for ; s != nil; s = s.outer {
			frames = append(frames, s)
		}
		slices.Reverse(frames)
		return frames
	}
	frames, filling := outermostFirst(s), outermostFirst(fill.state)
	for i, f := range frames {
		if i >= len(filling) || f.Body != filling[i].Body || i < int(fill.aux) && f.Index != filling[i].Index {
			return false
		}
	}
	return len(frames) > int(fill.aux)
}

// refersOnlyToItself reports whether a member can be virtual although it is stored in a field of its own, as an exception
// with no cause is. Nothing may load that field, and no merge may make a phi of it.
func (m *member) refersOnlyToItself(store *value) bool {
	return !slices.ContainsFunc(m.users, func(user *value) bool {
		return (user.op == opLoad || user.op == opStore && user.block != m.block) && user.args[0] == m.value && user.aux == store.aux
	})
}
