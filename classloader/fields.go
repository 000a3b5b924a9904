package classloader

import (
	"cmp"
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Instance fields get the offsets that HotSpot gives them under compact headers, since
// programs depend on them. Some find a field that reflection hides by measuring a
// class of their own that has only the first few of the same fields.
//
// Primitives go by falling size, and then references, unless the superclass ends with a
// reference: then they go first. Each field takes the smallest gap that alignment has
// left, in the class or its superclasses, or else goes at the end.

const (
	stackChunk = "jdk/internal/vm/StackChunk"
	contended  = "Ljdk/internal/vm/annotation/Contended;"

	// largestInstance leaves room in 32 bits for one more class, with each of its fields padded.
	largestInstance = 1 << 30
)

// firstField is where c's own fields start: after its superclass's, and after any
// that the VM hides in it.
func firstField(c *model.Class) int32 {
	if c.Super() == nil {
		return layout.HeaderSize
	}
	if c.Loader().IsBoot() {
		switch c.Name() {
		case "java/lang/Class":
			return layout.MirrorFields
		case "java/lang/invoke/MemberName", "java/lang/ClassLoader", "java/lang/Module":
			return layout.MemberFields
		case "java/lang/invoke/ResolvedMethodName":
			return layout.ResolvedFields
		case stackChunk:
			return layout.ChunkFields
		}
	}
	return c.Super().FieldsEnd
}

// layOutFields places c's instance fields. It returns the offsets of those that
// the collector follows, inherited ones aside.
func (r *Registry) layOutFields(c *model.Class) (refs []int32, err error) {
	if err := r.placeInstanceFields(c); err != nil {
		return nil, err
	}
	if c.FieldsEnd > largestInstance {
		return nil, model.ClassFormatError.With("An instance of %s would take more than %d bytes", c, largestInstance)
	}
	if c.Name() == stackChunk && c.Loader().IsBoot() {
		refs = []int32{layout.ChunkWords, layout.ChunkRefs}
	}
	for f := range c.Fields.All {
		isReferent := c.Name() == "java/lang/ref/Reference" && f.Name() == "referent"
		if f.Kind() == layout.Ref && !f.IsStatic() && !isReferent {
			refs = append(refs, f.Offset)
		}
	}
	return refs, nil
}

func (r *Registry) placeInstanceFields(c *model.Class) error {
	plain, groups, isolated := r.groupFields(c)
	p, refsFirst := placement{end: firstField(c)}, c.Super() != nil && endsWithRef(c.Super())
	if c.Super() != nil {
		p.gaps, p.appending = slices.Clone(c.Super().FieldGaps()), c.Super().Padded
	}
	padding := int32(r.Options.Contended.Padding)
	if isolated {
		p.pad(padding)
	}
	p.placeAll(plain, refsFirst)
	for _, group := range groups {
		p.pad(padding)
		p.placeAll(group, false)
	}
	if isolated || len(groups) > 0 {
		p.pad(padding)
	}
	c.FieldsEnd, c.Padded = p.end, p.appending
	return c.SetFieldGaps(p.gaps)
}

// groupFields divides c's instance fields by @Contended. Each of the groups is to have
// cache lines of its own, and so are the plain fields if the class is isolated.
func (r *Registry) groupFields(c *model.Class) (plain []*model.Field, groups [][]*model.Field, isolated bool) {
	o := r.Options.Contended
	annotation := func(member *classfile.Member) (group string, found bool) {
		if o.Disabled || !c.Privileged && !o.Unrestricted {
			return "", false
		}
		return c.File().StringAnnotation(member, contended)
	}
	named := map[string]int{}
	for f := range c.Fields.All {
		if f.IsStatic() {
			continue
		}
		name, found := annotation(f.Member())
		switch i, known := named[name]; {
		case !found:
			plain = append(plain, f)
		case known && name != "":
			groups[i] = append(groups[i], f)
		default:
			named[name], groups = len(groups), append(groups, []*model.Field{f})
		}
	}
	_, isolated = annotation(nil)
	return plain, groups, isolated
}

// endsWithRef reports whether the last field of an instance of c is a reference.
func endsWithRef(c *model.Class) (isRef bool) {
	var last int32
	for ; c != nil && c.FieldsEnd > last; c = c.Super() {
		for f := range c.Fields.All {
			if !f.IsStatic() && f.Offset > last {
				last, isRef = f.Offset, f.Kind() == layout.Ref
			}
		}
	}
	return isRef
}

// placeStatics places c's static fields in its mirror, from start. The references come
// first and together, since the collector knows only their number.
func placeStatics(c *model.Class, start int32) (end, refs int32) {
	var statics []*model.Field
	for f := range c.Fields.All {
		if f.IsStatic() {
			statics = append(statics, f)
		}
		if f.IsStatic() && f.Kind() == layout.Ref {
			refs++
		}
	}
	p := placement{end: start}
	p.placeAll(statics, true)
	return p.end, refs
}

// placement is an object while its fields are given offsets.
type placement struct {
	end  int32
	gaps []model.Gap // in rising order
	// appending is set after any padding. No gap is then filled.
	appending bool
}

// pad keeps later fields apart from the earlier ones.
func (p *placement) pad(width int32) { p.end, p.gaps, p.appending = p.end+width, nil, true }

func (p *placement) placeAll(fields []*model.Field, refsFirst bool) {
	rank := func(f *model.Field) int {
		switch {
		case f.Kind() != layout.Ref:
			return -int(f.Kind().Shift())
		case refsFirst:
			return math.MinInt
		}
		return math.MaxInt
	}
	slices.SortStableFunc(fields, func(a, b *model.Field) int { return cmp.Compare(rank(a), rank(b)) })
	for _, f := range fields {
		f.Offset = p.place(1 << f.Kind().Shift())
	}
}

// place returns the offset for a field of that size.
func (p *placement) place(size int32) int32 {
	if p.appending {
		p.end = mem.AlignUp(p.end, size) + size
		return p.end - size
	}
	best := -1
	for i, gap := range p.gaps {
		if mem.AlignUp(gap.Start, size)+size <= gap.End && (best < 0 || gap.Size() <= p.gaps[best].Size()) {
			best = i
		}
	}
	if best < 0 {
		grown := model.Gap{Start: p.end, End: mem.AlignUp(p.end, size) + size}
		best, p.gaps, p.end = len(p.gaps), append(p.gaps, grown), grown.End
	}
	gap := p.gaps[best]
	at := mem.AlignUp(gap.Start, size)
	p.gaps = slices.Replace(p.gaps, best, best+1, model.Gap{Start: gap.Start, End: at}, model.Gap{Start: at + size, End: gap.End})
	p.gaps = slices.DeleteFunc(p.gaps, func(gap model.Gap) bool { return gap.Size() == 0 })
	return at
}
