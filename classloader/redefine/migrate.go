package redefine

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A field never moves, because its offset has been copied to where the VM cannot update it: into
// VarHandles, atomic updaters, serialization's tables and C. So a new field goes after
// all that its class and that class's subclasses have, and objects grow at their ends.
// A removed field is cleared and leaves a gap, which only the same field fills again.
// A reference that is written there through a stale offset is still traced.

// migration is how objects change. A class's static fields are in its mirror.
type migration struct {
	instances, mirrors map[*model.Class]*extension
	constants          map[*model.Field]classloader.Argument
	// resized says that the instances of some class have another size, or more references.
	resized bool
	handles []fieldHandle
}

// extension is how the instances of one class change, or its mirror.
type extension struct {
	end     int32
	refs    []int32        // the offsets of new references
	cleared []*model.Field // those that go, or come back
}

func (e *extension) size() int32 { return mem.AlignUp(e.end, layout.ObjectAlign) }

// makeConstants finds what new static fields start with, if not zero. No initializer runs again.
func (u *update) makeConstants() error {
	u.constants = map[*model.Field]classloader.Argument{}
	for _, p := range u.plans {
		for _, f := range p.gainedFields {
			switch index := p.file.ConstantValue(&p.file.Fields[slices.Index(p.fields, f)]); {
			case f.Name() == "$assertionsDisabled" && f.Descriptor() == "Z" && f.IsStatic(): // javac adds it with a class's first assert
				u.constants[f] = model.Bool(!u.classes.Options.Assertions.Enabled(p.class.Name(), p.class.Loader().IsBoot()))
			case index == 0:
			case f.Kind() != layout.Ref:
				u.constants[f] = model.Value(p.file.Bits(index))
			default:
				text, err := u.classes.Heap.Intern(u.t, p.file.StringValue(index))
				if err != nil {
					return refuse(OutOfMemory, p.class, "the heap has no room for the value of %s", f.Name())
				}
				u.constants[f] = u.t.Hold(text)
			}
		}
	}
	return nil
}

// migrate grows objects and clears their removed fields, straight after a full collection. If the heap has no room, it changes nothing.
func (u *update) migrate() error {
	u.instances, u.mirrors = map[*model.Class]*extension{}, map[*model.Class]*extension{}
	for _, p := range u.plans {
		u.layOut(p)
	}
	byOffset := map[layout.Offset]*extension{}
	for c, e := range u.instances {
		byOffset[c.Offset()] = e
	}
	extensionOf := func(object model.Ref) *extension {
		if object.ClassMetadata().Shape == layout.ShapeMirror {
			return u.mirrors[u.space.Mirrored(object)]
		}
		return byOffset[object.ClassOffset()]
	}
	heap := u.classes.Heap
	if heap.Grow(func(object model.Ref) int {
		if e := extensionOf(object); e != nil {
			return int(e.size())
		}
		return object.Size()
	}) != nil {
		first := slices.IndexFunc(u.plans, func(p *plan) bool { return len(p.gainedFields) > 0 })
		return refuse(OutOfMemory, u.plans[first].class, "the heap has no room for the new fields")
	}
	u.describeObjects()
	var lost []*model.Field
	for _, p := range u.plans {
		lost = append(lost, p.lostFields...)
		for _, f := range p.gainedFields {
			u.restoreHandles(f)
		}
	}
	findHandle := u.handleFinder(lost)
	for object := range heap.Objects {
		findHandle(object)
		if e := extensionOf(object); e != nil {
			for _, f := range e.cleared {
				f.Set(object, 0)
			}
		}
	}
	for f, constant := range u.constants {
		f.Set(model.Null, constant.Value())
	}
	return nil
}

// layOut places a plan's new fields, the widest first.
func (u *update) layOut(p *plan) {
	widestFirst := func(a, b *model.Field) int { return cmp.Compare(b.Kind().Shift(), a.Kind().Shift()) }
	for _, f := range slices.SortedStableFunc(slices.Values(slices.Concat(p.gainedFields, p.lostFields)), widestFirst) {
		holders := u.holdersOf(f)
		if f.Offset != 0 {
			for _, e := range holders {
				e.cleared = append(e.cleared, f)
			}
			continue
		}
		size := int32(1) << f.Kind().Shift()
		f.Offset = mem.AlignUp(slices.MaxFunc(holders, func(a, b *extension) int { return cmp.Compare(a.end, b.end) }).end, size)
		for _, e := range holders {
			e.end = f.Offset + size
			if f.Kind() == layout.Ref {
				e.refs = append(e.refs, f.Offset)
			}
		}
	}
}

// holdersOf returns the extensions of all the objects that have f.
func (u *update) holdersOf(f *model.Field) (holders []*extension) {
	if c := f.Class(); f.IsStatic() {
		u.mirrors[c] = cmp.Or(u.mirrors[c], &extension{end: int32(c.Mirror().Size())})
		return []*extension{u.mirrors[c]}
	}
	for _, c := range u.affected {
		if c.IsSubtypeOf(f.Class()) {
			u.instances[c] = cmp.Or(u.instances[c], &extension{end: c.FieldsEnd})
			holders = append(holders, u.instances[c])
		}
	}
	return holders
}

// describeObjects tells the collector of the new sizes and references.
func (u *update) describeObjects() {
	store := func(c *model.Class, words []int32) layout.Offset {
		at, err := c.LoaderData().Arena.Allocate(4 * len(words))
		must(err)
		copy(mem.Slice[int32](at, len(words)), words)
		return layout.Offset(at)
	}
	for c, e := range u.instances {
		metadata := &c.Metadata
		u.resized = u.resized || metadata.Size != e.size() || len(e.refs) > 0
		c.FieldsEnd, metadata.Size = e.end, e.size()
		if len(e.refs) > 0 {
			refs := slices.Concat(mem.Slice[int32](u.space.At(metadata.RefOffsets), int(metadata.RefCount)), e.refs)
			metadata.RefOffsets, metadata.RefCount = store(c, refs), int32(len(refs))
		}
	}
	for c, e := range u.mirrors {
		if len(e.refs) > 0 {
			refs := slices.Concat(c.Mirror().FieldRefs(), e.refs)
			c.Metadata.MirrorRefs = store(c, slices.Insert(refs, 0, int32(len(refs))))
		}
	}
}
