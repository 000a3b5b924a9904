package ssa

import (
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Exceptions are ordinary control flow where the profile has seen them, and are left to the runtime elsewhere.
//
//   - A throw tests the handlers that cover it, in the method and in those that it is inlined into, and jumps to the
//     first that fits. If none does, it leaves the frame. If one might that has never run, the runtime decides.
//   - A call through which exceptions have often passed is a catching call. Its callee may throw by putting the exception
//     in the thread's context and returning, so the call is followed by a test of that, and then by a throw.
//     Each frame thus returns in turn, and the processor's prediction of returns stays right.
//   - A check that has often failed branches to a throw of its exception, in place of deoptimizing. The exception is a
//     value like any other. If the handler does not look at it, neither it nor its stack trace is ever made.
//
// The runtime counts the exceptions that it handles for optimized code, and discards the code if they are many.

// throwsOften reports whether the code should handle the exceptions of the instruction at index.
func (f *flow) throwsOften(index int32) bool {
	return !f.profile.Watched && f.counters(index).Throws >= layout.OftenThrown
}

// mayThrow reports whether the instruction at index may jump to a handler.
func (f *flow) mayThrow(index int32) bool {
	op := f.Program.Code[index].Op
	return op == ir.Throw || op.Calls() || f.throwsOften(index)
}

// catches reports whether the instruction at index may jump to h. A handler
// earlier in the bytecode could close a cycle that has no poll.
func (f *flow) catches(h ir.Handler, index int32) bool {
	from, to := f.Program.BCI[index], f.Program.BCI[h.Target]
	return !f.profile.Watched && h.Covers(from) && (to > from || to == ir.NoBCI && from != ir.NoBCI) && f.counters(h.Target).Count > 0
}

// candidate is a handler that covers the current instruction, or one of the inlined calls around it.
type candidate struct {
	cursor
	slots  []*value
	number int // among the scope's handlers
}

// throw ends the path by throwing an exception that is not null.
func (b *builder) throw(exception *value) {
	if b.scope.profile.Watched {
		b.exit(framemap.Deoptimize)
		return
	}
	var candidates []candidate
	for at, slots := b.cursor, b.slots; at.scope != nil; at, slots = at.scope.call, at.scope.callerSlots {
		for n, h := range at.scope.Program.Handlers {
			if h.Covers(at.scope.Program.BCI[at.index]) {
				candidates = append(candidates, candidate{at, slots, n})
			}
		}
	}
	b.catch(exception, candidates)
}

func (b *builder) catch(exception *value, candidates []candidate) {
	leave := func() {
		if b.block != nil {
			v := b.newValue(opThrow, layout.Void, b.boolean(len(candidates) == 0).aux, exception)
			v.state = b.callState()
			b.endWith(v)
		}
	}
	if b.block == nil || len(candidates) == 0 || candidates[0].scope.profile.Catches == nil {
		leave()
		return
	}
	c := candidates[0]
	h, class := c.scope.Program.Handlers[c.number], c.scope.profile.Catches[c.number]
	enter, chance := leave, rarely
	if c.scope.catches(h, c.index) {
		chance, enter = 0.5, func() {
			b.within(c.cursor, c.slots, func() {
				b.set(c.scope.Program.Stack, exception)
				b.jump(h.Target)
			})
		}
	}
	switch {
	case h.CatchType == 0:
		enter()
	case class == 0:
		leave()
	default:
		b.fork(b.isInstance(exception, class), chance, enter, func() { b.catch(exception, candidates[1:]) })
	}
}

// catchAfter follows a call that has just been added. It continues the path on which that returns.
func (b *builder) catchAfter(call *value) {
	const likeliest = 0.5
	counts := b.scope.counters(b.index)
	call.action = framemap.CatchingCall
	exception := b.add(b.newValue(opPending, layout.Ref, int64(layout.ContextException)))
	b.unless(when(exception, equal, b.null()), min(float64(counts.Throws)/float64(counts.Count+1), likeliest), func() {
		b.add(b.newValue(opSetContext, layout.Void, exception.aux, b.null()))
		b.throw(exception)
	})
}

// require is the check of an instruction that throws an exception of the JDK's unless c holds.
func (b *builder) require(c condition, exception string, about ...*value) {
	const failing = 0.05
	s := b.scope
	// The exceptions that a call has seen are its callee's, unless it has also trapped.
	if b.inIntrinsic || !s.throwsOften(b.index) || s.Program.Code[b.index].Op.Calls() && b.maySpeculate() {
		b.check(c)
		return
	}
	class := b.oracle.Declared(s.Method.Holder.Offset, "Ljava/lang/"+exception+";")
	if class == 0 {
		b.check(c)
		return
	}
	b.unless(c, failing, func() {
		v := b.newValue(opRaise, layout.Ref, 0, append([]*value{b.metadata(opClass, class)}, about...)...)
		v.typ = refType{class, true, true}
		b.throw(b.addWithState(v))
	})
}

// unless builds otherwise, which has that chance and must end its path, where c does not hold. The current path goes on where it does.
func (b *builder) unless(c condition, chance float64, otherwise func()) {
	onward := path{slots: b.listSlab.Clone(b.slots)} // the instruction may yet set one, even if the path ends
	b.fork(c, 1-chance, func() { onward = b.path }, otherwise)
	b.path = onward
}
