package ssa

import (
	"cmp"
	"iter"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/stubs"
)

// arguments returns the slots that the current call passes, with nil for the second of a pair.
func (b *builder) arguments(in *ir.Instr) []*value {
	args := make([]*value, in.Aux)
	b.scope.Program.Arguments(in, b.scope.descriptor, func(slot int32, _ layout.Kind) {
		if slot > in.B {
			args[(in.Receiver()-slot)/layout.SlotSize] = b.get(slot)
		}
	})
	return args
}

// resolvedMethod is the method that a call has resolved to.
type resolvedMethod struct {
	frontend.Method
	// named is an interface that the receiver must implement, if the method lookup does not check that itself.
	named layout.Offset
}

func (b *builder) invoke(in *ir.Instr, site *frontend.Site) {
	m := resolvedMethod{Method: site.Method}
	if in.OnHandle() {
		b.notNull(b.get(in.Receiver()))
	}
	if in.Op == ir.InvokeStatic && !b.initialized(m.Holder) {
		return
	}
	if m.Static {
		b.callDirect(in, m.Method)
		return
	}
	receiver := b.notNull(b.get(in.Receiver()))
	if in.Op == ir.InvokeInterface && (m.Dispatch != layout.Interface || m.Holder.Offset != site.Class.Offset) {
		m.named = site.Class.Offset
	}
	if in.Op == ir.InvokeSpecial {
		m.Dispatch = layout.Direct
	}
	b.dispatch(in, m, receiver)
}

// A call tests for the receiver classes that have at least LeastShare of its calls each, commonest first, until they have enoughShare
// between them. So it is a polymorphic inline cache, whose targets can be inlined. If they do not have CoveredShare, it tests for none.
const (
	LeastShare   = 0.06
	CoveredShare = 0.65
	enoughShare  = 0.92
)

// dispatch calls what m selects on a receiver that is not null.
func (b *builder) dispatch(in *ir.Instr, m resolvedMethod, receiver *value) {
	if b.block == nil {
		return
	}
	if m.Dispatch == layout.Direct {
		b.checkNamed(m, receiver)
		b.callDirect(in, m.Method)
		return
	}
	if t := b.typeOf(receiver); t.exact {
		if selected, ok := b.selected(t.class, m); ok {
			b.callDirect(in, selected)
			return
		}
	}
	if m.Dispatch == layout.Virtual && m.NotOverridden && !m.Abstract {
		b.assumptions = append(b.assumptions, frontend.Assumption{Kind: frontend.NotOverridden, Subject: m.Offset})
		b.checkNamed(m, receiver)
		b.callDirect(in, m.Method)
		return
	}
	seen, complete := b.receivers(m)
	b.callByClass(in, m, receiver, seen, complete)
}

func (b *builder) checkNamed(m resolvedMethod, receiver *value) {
	if m.named != 0 {
		b.check(b.isInstance(receiver, m.named))
	}
}

// selected returns what a call runs for a receiver of class, unless it throws.
func (b *builder) selected(class layout.Offset, m resolvedMethod) (frontend.Method, bool) {
	method, ok := b.oracle.Select(class, m.Offset)
	return method, ok && (m.named == 0 || b.oracle.IsSubtype(class, m.named))
}

// receiver is a class in a call's profile.
type receiver struct {
	class  layout.Offset
	share  float64
	method frontend.Method
}

// Receivers yields the classes in the profile of the call at index, each with its share of the calls.
func Receivers(p *ir.Program, profile []layout.Counters, index int32) iter.Seq2[layout.Offset, float64] {
	return func(yield func(layout.Offset, float64) bool) {
		own := profile[index]
		total := max(float64(own.Count), float64(own.Second)+float64(own.Others), 1)
		both := func(k layout.Counters, first float64) bool {
			return (k.Classes[0] == 0 || yield(k.Classes[0], first/total)) && (k.Classes[1] == 0 || yield(k.Classes[1], float64(k.Second)/total))
		}
		before, after := p.SpareCounters(int(index))
		more := both(own, total-float64(own.Second)-float64(own.Others)) && own.Others > 0
		if more && before {
			more = both(profile[index-1], float64(profile[index-1].Others))
		}
		if more && after {
			both(profile[index+1], float64(profile[index+1].Others))
		}
	}
}

// receivers returns the classes that are worth testing for, commonest first, and
// whether to speculate that there are no others.
func (b *builder) receivers(m resolvedMethod) (seen []receiver, complete bool) {
	if b.scope.profile.Counters == nil {
		return nil, false
	}
	complete = b.scope.counters(b.index).Others == 0 && b.maySpeculate()
	for class, share := range Receivers(b.scope.Program, b.scope.profile.Counters, b.index) {
		if share < LeastShare && !complete || slices.ContainsFunc(seen, func(r receiver) bool { return r.class == class }) {
			continue
		}
		if selected, ok := b.selected(class, m); ok {
			seen = append(seen, receiver{class, share, selected})
		} else {
			complete = false
		}
	}
	slices.SortStableFunc(seen, func(x, y receiver) int { return cmp.Compare(y.share, x.share) })
	if complete || len(seen) == 0 {
		return seen, complete && len(seen) > 0
	}
	var sum float64
	for i, r := range seen {
		if sum += r.share; sum >= enoughShare || i == 1 && b.block.frequency < hotFrequency {
			seen = seen[:i+1]
			break
		}
	}
	if sum < CoveredShare {
		return nil, false
	}
	return seen, false
}

func (b *builder) callByClass(in *ir.Instr, m resolvedMethod, object *value, seen []receiver, complete bool) {
	class := b.classOf(object)
	if len(seen) == 0 {
		b.checkNamed(m, object)
		b.call(in, b.lookUp(class, m.Method))
		return
	}
	first := seen[0]
	matches := when(class, equal, b.metadata(opClass, first.class))
	if len(seen) == 1 && complete {
		b.speculate(matches)
		b.callDirect(in, first.method)
		return
	}
	b.fork(matches, min(max(first.share, 0.01), 0.99), func() { b.callDirect(in, first.method) }, func() {
		for i := range seen[1:] {
			seen[1+i].share /= max(1-first.share, 0.01)
		}
		b.callByClass(in, m, object, seen[1:], complete)
	})
}

func (b *builder) lookUp(class *value, m frontend.Method) *value {
	if m.Dispatch == layout.Virtual {
		return b.metadataField(class, m.TableAt)
	}
	// The interpreter fills an entry in as it first makes the call.
	method := b.add(b.newValue(opFindInterface, layout.Int, int64(m.TableAt), class, b.metadata(opClass, m.Holder.Offset)))
	b.check(when(method, notEqual, b.integer(0)))
	return method
}

func (b *builder) callDirect(in *ir.Instr, m frontend.Method) {
	if b.block == nil {
		return
	}
	args := b.arguments(in)
	if b.tryIntrinsic(&m, slices.DeleteFunc(slices.Clone(args), func(v *value) bool { return v == nil })) {
		b.assumptions = append(b.assumptions, frontend.Assumption{Kind: frontend.Original, Subject: m.Offset})
	} else if !b.inline(in, &m, args) {
		call := b.knownCall(in, &m)
		if b.refused.size > 0 && b.block.frequency >= hotFrequency {
			b.refusals[call] = b.refused
		}
		b.addCall(call, in, b.callState())
	}
}

// knownCall returns a real call of m. A native method or an intrinsic stub would only have to store its arguments.
func (b *builder) knownCall(in *ir.Instr, m *frontend.Method) *value {
	v := b.newCall(opCall, in, b.metadata(opMethod, m.Offset))
	v.inStack = m.Native || stubs.Exists(m, &b.target)
	return v
}

// call makes a real call.
func (b *builder) call(in *ir.Instr, method *value) {
	b.addCall(b.newCall(opCall, in, method), in, b.callState())
}

func (b *builder) newCall(o op, in *ir.Instr, target *value) *value {
	v := b.newValue(o, b.scope.resultKind(in), int64(in.Aux), target)
	for _, arg := range b.arguments(in) {
		if arg != nil {
			v.args = append(v.args, arg)
		}
	}
	return v
}

func (b *builder) addCall(v *value, in *ir.Instr, during *frameState) {
	v.state, b.memory = during, b.memory.acrossCall()
	if b.add(v); v.op == opCall && b.scope.throwsOften(b.index) {
		b.catchAfter(v)
	}
	if in.Op < ir.InvokeLinked {
		b.declare(v, b.scope.Method.Holder.Offset, classfile.Result(b.scope.descriptor(in.Pool)))
	}
	b.yield(v)
}

func (b *builder) callThroughHandle(in *ir.Instr) {
	if in.Op == ir.LinkToNative {
		stub := address{object: b.notNull(b.get(in.B)), offset: layout.EntryPointStub, kind: layout.Long}
		b.addCall(b.newCall(opDowncall, in, b.load(stub, true)), in, b.currentState())
		return
	}
	var first, member *value
	if in.Op != ir.LinkToStatic {
		first = b.notNull(b.get(in.Receiver()))
	}
	if in.Op == ir.InvokeBasic {
		member = b.followForm(b.followForm(first, b.target.HandleForm), b.target.FormEntry)
	} else {
		member = b.get(in.B)
	}
	b.notNull(member)
	if member.op == opObject {
		if m, ok := b.oracle.TargetOf(member.object.ID); ok {
			if in.Op != ir.LinkToVirtual {
				m.Dispatch = layout.Direct
			}
			b.dispatch(in, resolvedMethod{Method: m}, first)
			return
		}
	}
	method := b.load(address{object: member, offset: layout.MemberTarget, kind: layout.Int}, false)
	if in.Op == ir.LinkToVirtual {
		method = b.add(b.newValue(opSelectMethod, layout.Int, 0, b.classOf(first), method))
		b.check(when(method, notEqual, b.integer(0)))
	}
	b.call(in, method)
}

// followForm loads a reference field of a method handle or its lambda form. The JDK may replace one, but only
// by an equivalent, so it can be folded.
func (b *builder) followForm(object *value, offset int32) *value {
	a := address{object: object, offset: offset, kind: layout.Ref}
	if known := b.readKnown(a, frontend.Trust{Stable: 1}); known != nil {
		return known
	}
	return b.load(a, false)
}
