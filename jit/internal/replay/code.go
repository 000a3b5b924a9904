package replay

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// How optimized code is coded. Reading it with another VM's symbols relocates it.

// relocated has room for any kind that a damaged entry may name.
var relocated = [1 << 8]symbolKind{
	frontend.ClassOffset: classSymbol, frontend.MethodOffset: methodSymbol, frontend.BodyID: bodySymbol, frontend.ObjectRoot: objectSymbol,
}

func (c *coder) code(v *frontend.Code) {
	const fieldSize = 4
	c.bytes(&v.Bytes)
	list(c, &v.Relocations, func(c *coder, r *frontend.Relocation) {
		numbers(c, &r.At)
		require(r.At >= 0 && int(r.At)+fieldSize <= len(v.Bytes))
		numbers(c, &r.Kind)
		if r.Kind == frontend.StubDistance {
			numbers(c, &r.Symbol)
			require(r.Symbol < uint32(abi.StubCount))
		} else {
			require(relocated[r.Kind] != noSymbol)
			symbol(c, relocated[r.Kind], &r.Symbol)
		}
	})
	list(c, &v.HotFields, func(c *coder, f *frontend.HotField) {
		symbol(c, classSymbol, &f.Holder)
		numbers(c, &f.Offset, &f.Weight)
	})
	list(c, &v.Assumptions, (*coder).assumption)
	if c.reading {
		v.Frames = new(framemap.Map)
	}
	numbers(c, &v.Frames.FrameSize, &v.Frames.Room, &v.Frames.Entry, &v.Frames.RegisterEntry)
	scopes := scopeTable{numbers: map[*framemap.Scope]int{nil: 0}, scopes: []*framemap.Scope{nil}}
	list(c, &v.Frames.Safepoints, scopes.safepoint)
	c.bytes(&v.Frames.PCMap.Spans)
	if c.reading { // the code outlasts its message
		v.Bytes, v.Frames.PCMap.Spans = slices.Clone(v.Bytes), slices.Clone(v.Frames.PCMap.Spans)
	}
	list(c, &v.Frames.PCMap.Bodies, func(c *coder, b *framemap.Inlined) {
		symbol(c, bodySymbol, &b.Body)
		numbers(c, &b.Caller, &b.Call)
	})
}

func (c *coder) assumption(a *frontend.Assumption) {
	numbers(c, &a.Kind)
	switch a.Kind {
	case frontend.Initialized, frontend.FinalsKept:
		symbol(c, classSymbol, &a.Subject)
	case frontend.NotOverridden, frontend.Original:
		symbol(c, methodSymbol, &a.Subject)
	case frontend.Inlined:
		body := uint32(a.Value)
		symbol(c, methodSymbol, &a.Subject)
		symbol(c, bodySymbol, &body)
		a.Value = uint64(body)
	default:
		require(false)
	}
}

// scopeTable numbers scopes as they come, since many safepoints share each.
type scopeTable struct {
	numbers map[*framemap.Scope]int
	scopes  []*framemap.Scope
}

func (t *scopeTable) scope(c *coder, v **framemap.Scope) {
	n, seen := t.numbers[*v]
	if !seen {
		n = len(t.scopes)
	}
	numbers(c, &n)
	require(n >= 0 && n <= len(t.scopes))
	if n < len(t.scopes) {
		*v = t.scopes[n]
		return
	}
	if c.reading {
		*v = new(framemap.Scope)
	} else {
		t.numbers[*v] = n
	}
	s := *v
	t.scopes = append(t.scopes, s)
	c.position(&s.Position)
	list(c, &s.Values, (*coder).value)
	t.scope(c, &s.Outer)
}

func (t *scopeTable) safepoint(c *coder, p *framemap.Safepoint) {
	numbers(c, &p.Offset, &p.Result)
	numbers(c, &p.Action)
	if p.Action == framemap.UncommonTrap {
		c.position(&p.TrapSite)
	}
	t.scope(c, &p.Scope)
	list(c, &p.Refs, number)
	list(c, &p.Operands, func(c *coder, s *framemap.Source) {
		if p.Action.NamesClass() && s == &p.Operands[0] {
			s.Where = framemap.Constant
			numbers(c, &s.Kind)
			symbol(c, classSymbol, &s.N)
		} else {
			c.source(s)
		}
	})
	list(c, &p.Objects, func(c *coder, o *framemap.VirtualObject) {
		symbol(c, classSymbol, &o.Class)
		numbers(c, &o.Length, &o.Locks)
		list(c, &o.Fields, (*coder).value)
		c.source(&o.Cache)
	})
}

func (c *coder) position(p *framemap.Position) {
	symbol(c, bodySymbol, &p.Body)
	numbers(c, &p.Index)
}

func (c *coder) value(v *framemap.Value) {
	numbers(c, &v.At)
	c.source(&v.Source)
}

func (c *coder) source(s *framemap.Source) {
	numbers(c, &s.Kind)
	numbers(c, &s.Where)
	switch s.Where {
	case framemap.InRoot:
		symbol(c, objectSymbol, &s.N)
	case framemap.Constant, framemap.InFrame:
		numbers(c, &s.N, &s.High)
	default:
		numbers(c, &s.N)
	}
}
