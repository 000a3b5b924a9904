package classloader

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
)

const stackChunk = "jdk/internal/vm/StackChunk"

// firstField is where c's own fields start: after its superclass's, and after any
// that the VM hides in it.
func firstField(c *model.Class) int32 {
	if c.Super == nil {
		return layout.HeaderSize
	}
	if c.Loader.IsBoot() {
		switch c.Name {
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
	return c.Super.FieldsEnd
}

// layOutFields places c's instance fields. It returns the offsets of those that
// the collector follows, inherited ones aside.
func layOutFields(c *model.Class) (refs []int32) {
	fields := make([]model.Field, len(c.File.Fields))
	c.Fields = make([]*model.Field, len(fields))
	for i := range fields {
		member := &c.File.Fields[i]
		c.Fields[i] = &fields[i]
		fields[i] = model.Field{
			Class: c, Name: c.File.Utf8(member.Name), Descriptor: c.File.Utf8(member.Descriptor), Flags: member.Flags,
			Index: uint16(i), Slot: uint32(i),
		}
	}
	c.FieldsEnd, _ = place(c.Fields, false, firstField(c))
	if c.Name == stackChunk && c.Loader.IsBoot() {
		refs = []int32{layout.ChunkWords, layout.ChunkRefs}
	}
	for _, f := range c.Fields {
		isReferent := f.Name == "referent" && c.Name == "java/lang/ref/Reference"
		if f.Kind() == layout.Ref && !f.IsStatic() && !isReferent {
			refs = append(refs, f.Offset)
		}
	}
	return refs
}

// place gives offsets from start to the static fields, or to the others. References
// come first and together; the rest follow by falling size, so that little is padding.
func place(fields []*model.Field, static bool, start int32) (end, refs int32) {
	end = start
	put := func(matches func(layout.Kind) bool, limit int32) (count int32) {
		for i := 0; i < len(fields) && count != limit; i++ {
			if f := fields[i]; f.Offset == 0 && f.IsStatic() == static && matches(f.Kind()) {
				size := int32(1) << f.Kind().Shift()
				f.Offset = mem.AlignUp(end, size)
				end, count = f.Offset+size, count+1
			}
		}
		return count
	}
	const all = -1
	sized := func(shift uint8) func(layout.Kind) bool {
		return func(kind layout.Kind) bool { return kind.Shift() == shift }
	}
	refs = put(func(kind layout.Kind) bool { return kind == layout.Ref }, all)
	if mem.AlignUp(end, 4)%8 != 0 {
		put(sized(2), 1)
	}
	for shift := 3; shift >= 0; shift-- {
		put(sized(uint8(shift)), all)
	}
	return end, refs
}
