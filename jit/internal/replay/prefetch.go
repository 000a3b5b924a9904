package replay

import (
	"iter"
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
)

// Each batch of questions costs a round trip. So the client predicts the questions and sends their answers first: it
// follows the calls that the optimizer will probably inline, and the method handles that it will fold.

// plan caches what prefetching needs to know of a body.
type plan struct {
	body frontend.Body
	// leastFrequency is how often it must be called to be inlined.
	leastFrequency float64

	started    bool
	unresolved []int32
	calls      []call
	mirrors    []layout.Offset
	statics    []static
	roots      []layout.Offset
}

type call struct {
	index         int32
	method        layout.Offset
	virtual       bool
	notOverridden bool
}

// static is a field whose value can be folded.
type static struct {
	holder layout.Offset
	FieldRef
}

const (
	// What one batch may prefetch, in instructions and objects.
	prefetchedInstructions, prefetchedObjects = 4000, 300
	// askedFrequency is assumed for a callee that the optimizer asks about.
	askedFrequency = 0.2
)

type prefetcher struct {
	instructions, objectsLeft int
	visited                   map[*plan]*visit
}

type visit struct {
	profile   frontend.Profile
	frequency float64
}

func newPrefetcher() prefetcher {
	return prefetcher{prefetchedInstructions, prefetchedObjects, map[*plan]*visit{}}
}

func (s *prefetcher) refill() {
	s.instructions, s.objectsLeft = prefetchedInstructions, prefetchedObjects
}

// Prefetch queues the facts that the job will probably need.
func (b *PrefetchBatch) Prefetch() { b.prefetch(b.bodies[b.source.Job().Body.ID], 1) }

func (b *PrefetchBatch) planFor(body frontend.Body) *plan {
	if b.bodies[body.ID] == nil {
		p := &plan{body: body, leastFrequency: ssa.LeastFrequency(ssa.SizeOf(body.Program))}
		if f := b.send(about(aboutDetails, body.ID)); f != nil {
			if details := read(f, (*coder).details, nil); details.DontInline {
				p.leastFrequency = math.Inf(1)
			} else if details.ForceInline || details.LambdaForm {
				p.leastFrequency = 0
			}
		}
		b.bodies[body.ID] = p
	}
	return b.bodies[body.ID]
}

// consider sends a callee's body, and prefetches for it if it is likely to be inlined.
func (b *PrefetchBatch) consider(method layout.Offset, frequency float64) {
	if method == 0 {
		return
	}
	if b.methods[method] == nil {
		b.send(about(aboutBody, method))
		body, ok := b.source.Body(method)
		if !ok || !b.sent[about(aboutBody, method)] {
			return
		}
		b.methods[method] = b.planFor(body)
	}
	if p := b.methods[method]; frequency >= p.leastFrequency && b.instructions > 0 {
		b.prefetch(p, frequency)
	}
}

// prefetch sends a body's profile, sites and constants, and then considers its callees.
func (b *PrefetchBatch) prefetch(p *plan, frequency float64) {
	const muchHotter = 4
	v := b.visited[p]
	switch {
	case v == nil:
		v = &visit{profile: b.source.Profile(p.body.ID)}
		b.visited[p], b.instructions = v, b.instructions-len(p.body.Program.Code)
		write(b.resetCoder(), (*coder).profile, v.profile, true)
		b.add(about(aboutProfile, p.body.ID), false)
		for i := range v.profile.Counters {
			for _, class := range v.profile.Counters[i].Classes {
				if class != 0 {
					b.name(symbolOf(classSymbol, class))
				}
			}
		}
		b.sendSites(p)
		b.sendConstants(p)
	case frequency <= muchHotter*v.frequency || v.frequency >= 1:
		return
	}
	v.frequency = max(frequency, math.SmallestNonzeroFloat32)
	counters := v.profile.Counters
	descends := len(b.visited) == 1 || frequency == 1 || p.leastFrequency == 0 || v.profile.OptimizedSize <= ssa.LargeCode
	for _, site := range p.calls {
		counts, entries := layout.Counters{Count: 1}, 1.0
		if counters != nil {
			counts, entries = counters[site.index], max(float64(counters[0].Count), 1)
		}
		// The optimizer leaves out a path that has not been taken only if it trusts the profile.
		if counts.Count == 0 && entries >= ssa.MatureCount || !descends {
			continue
		}
		hotness := frequency * float64(counts.Count) / entries
		if !site.virtual || site.notOverridden {
			b.consider(site.method, hotness)
			continue
		}
		for _, target := range b.missedTargets[site.method] {
			b.consider(target, hotness)
		}
		if counters != nil {
			b.considerReceivers(ssa.Receivers(p.body.Program, counters, site.index), site.method, hotness, counts.Others == 0)
		}
	}
}

// considerReceivers considers what a call selects for the classes in its profile, if the optimizer is likely to test for them.
func (b *PrefetchBatch) considerReceivers(receivers iter.Seq2[layout.Offset, float64], method layout.Offset, frequency float64, complete bool) {
	var covered float64
	for _, share := range receivers {
		covered += share
	}
	for class, share := range receivers {
		if !complete && share < ssa.LeastShare {
			continue
		}
		if selected := b.selected(aboutPair(aboutSelection, class, method)); covered >= ssa.CoveredShare {
			b.consider(selected, frequency)
		}
	}
}

// selected returns 0 unless a call selects a method that has bytecode.
func (b *PrefetchBatch) selected(q Question) layout.Offset {
	if f := b.send(q); f != nil && f.Lasting {
		if m := read(f, (*coder).method, nil); !m.Native && !m.Abstract {
			b.targets[q], b.selectedBy[m.Offset] = m.Offset, q.Other.offset()
		}
	}
	return b.targets[q]
}

// askedFor prefetches for a body that the optimizer had to ask for. If a call selects it, that is most
// likely because a receiver's class is known where the call is inlined, which will happen again.
func (b *PrefetchBatch) askedFor(p *plan) {
	const mostMissedTargets = 4
	require(p != nil)
	target := p.body.Method.Offset
	if called := b.selectedBy[target]; called != 0 && b.visited[p] == nil && !slices.Contains(b.missedTargets[called], target) {
		b.missedTargets[called] = slices.Insert(b.missedTargets[called][:min(len(b.missedTargets[called]), mostMissedTargets-1)], 0, target)
	}
	b.prefetch(p, 1)
}

func (b *PrefetchBatch) sendSites(p *plan) {
	if m := &p.body.Method; !p.started {
		p.started = true
		for i, in := range p.body.Program.Code {
			if in.Op.HasSite() {
				p.unresolved = append(p.unresolved, int32(i))
			}
		}
		for parameter := range classfile.Parameters(m.Descriptor) {
			b.sendDeclared(m.Holder.Offset, parameter)
		}
	}
	p.unresolved = slices.DeleteFunc(p.unresolved, func(index int32) bool { return b.sendSite(p, index) })
}

func (b *PrefetchBatch) sendDeclared(holder layout.Offset, descriptor string) {
	if layout.KindOf(descriptor) == layout.Ref {
		b.send(aboutDescriptor(holder, descriptor))
	}
}

// sendSite sends a site, and reports whether its facts are final.
func (b *PrefetchBatch) sendSite(p *plan, index int32) bool {
	site, ok := b.source.Site(p.body.ID, index)
	if !ok {
		return false
	}
	b.send(aboutInstruction(aboutSite, p.body.ID, index))
	switch in, m, f := &p.body.Program.Code[index], &site.Method, &site.Field; {
	case in.Op.Calls():
		b.sendDeclared(p.body.Method.Holder.Offset, classfile.Result(m.Descriptor))
		virtual := m.Dispatch != layout.Direct && (in.Op == ir.InvokeVirtual || in.Op == ir.InvokeInterface)
		if notOverridden := m.NotOverridden && m.Dispatch == layout.Virtual && !m.Abstract; !m.Native || virtual && !notOverridden {
			p.calls = append(p.calls, call{index, m.Offset, virtual, notOverridden})
		}
	case f.Holder.Offset != 0:
		isStatic := in.Op == ir.GetStatic || in.Op == ir.PutStatic
		settled := f.Holder.Initialized || !isStatic
		b.sendAs(aboutInstruction(aboutTrust, p.body.ID, index), settled)
		b.sendDeclared(f.Holder.Offset, f.Descriptor)
		if !isStatic || !settled {
			return settled
		}
		if !slices.Contains(p.mirrors, f.Holder.Offset) {
			p.mirrors = append(p.mirrors, f.Holder.Offset)
		}
		if s := (static{f.Holder.Offset, FieldRef{f.Offset, in.Kind()}}); b.source.Trust(p.body.ID, index) != (frontend.Trust{}) && !slices.Contains(p.statics, s) {
			p.statics = append(p.statics, s)
		}
	case site.Root != 0 && (in.Op == ir.LoadConstant || in.Op == ir.LoadMirror || in.Op == ir.LoadAppendix):
		p.roots = append(p.roots, site.Root)
	}
	return true
}

func (b *PrefetchBatch) sendConstants(p *plan) {
	for _, class := range p.mirrors {
		b.send(about(aboutMirror, class))
	}
	for _, s := range p.statics {
		b.follow(aboutField(b.source.MirrorOf(s.holder).ID, s.FieldRef))
	}
	for _, root := range p.roots {
		b.follow(about(aboutRoot, root))
	}
}

// follow sends what a root or a field holds, and then what the optimizer will read there.
func (b *PrefetchBatch) follow(q Question) {
	f := b.send(q)
	if f == nil || f.Symbols[0].value() == 0 || b.objectsLeft <= 0 {
		return
	}
	var object frontend.Object
	if q.Topic == aboutRoot {
		object = read(f, (*coder).object, nil)
	} else {
		object = read(f, (*coder).content, nil).object
	}
	fields := b.source.FoldableFields(object)
	if len(fields) > 0 {
		b.objectsLeft--
	}
	for _, p := range fields {
		b.follow(aboutField(object.ID, p))
	}
	if _, named := b.source.TargetOf(object.ID); named {
		b.followTarget(about(aboutTarget, object.ID))
	}
}

func (b *PrefetchBatch) followTarget(q Question) {
	if f := b.send(q); f != nil && len(f.Data) > 0 {
		if m := read(f, (*coder).method, nil); !m.Native && !m.Abstract {
			b.consider(m.Offset, askedFrequency)
		}
	}
}
