package hprof

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// class is a class as the dump describes it.
type class struct {
	*model.Class
	serial  int
	super   *class
	fields  []field // its own
	size    int     // of an instance's values, in the dump
	statics []static
	// resolved is the roots of its class loader data, if it is the first class there.
	resolved []model.Ref
}

type field struct {
	name   uint64
	kind   layout.Kind
	offset int32
}

type static struct {
	name  uint64
	kind  layout.Kind
	value model.Value
}

func (d *dump) declareClasses() {
	represented := map[*model.LoaderData]bool{}
	for c := range d.Space.Classes.All() {
		if c.Primitive != 0 || c.Mirror() == model.Null { // the last are being defined
			continue
		}
		described := d.declare(c)
		if !c.IsArray() && !represented[c.LoaderData()] {
			represented[c.LoaderData()], described.resolved = true, slices.Collect(c.LoaderData().Constants)
		}
		if described.resolved != nil {
			described.statics = append(described.statics, static{d.text("<resolved_references>"), layout.Ref, described.resolvedID().Value()})
		}
	}
}

// resolvedID is an address at which no object lies.
func (c *class) resolvedID() model.Ref { return model.Ref(mem.Of(&c.Metadata)) }

// declare writes the record that names c, after that of its superclass.
func (d *dump) declare(c *model.Class) *class {
	if known := d.byID[c.Metadata.ID]; known != nil {
		return known
	}
	described := &class{Class: c}
	if c.Super() != nil {
		described.super = d.declare(c.Super())
		described.size = described.super.size
	}
	d.describeFields(described)
	d.classes, d.byID[c.Metadata.ID] = append(d.classes, described), described
	described.serial = len(d.classes)

	name := d.text(c.Name())
	d.record(tagLoadClass, 4+idSize+4+idSize)
	d.u4(described.serial)
	d.ref(c.Mirror())
	d.u4(noTrace)
	d.u8(name)
	return described
}

func (d *dump) describeFields(c *class) {
	for f := range c.Fields.All {
		if f.IsStatic() {
			c.statics = append(c.statics, static{d.text(f.Name()), f.Kind(), f.Get(model.Null)})
		} else {
			c.fields = append(c.fields, field{d.text(f.Name()), f.Kind(), f.Offset})
		}
	}
	if c.Name() == "jdk/internal/vm/StackChunk" && c.Loader().IsBoot() {
		c.fields = append(c.fields, field{d.text("<frames>"), layout.Ref, layout.ChunkWords}, field{d.text("<references>"), layout.Ref, layout.ChunkRefs})
	}
	for _, f := range c.fields {
		c.size += sizeOf(f.kind)
	}
	// The format has no place for a Class object's own fields, through which class values and reflection's caches are kept.
	for f := range d.Space.Known.Class.Fields.All {
		if !f.IsStatic() && f.Kind() == layout.Ref && f.Get(c.Mirror()).Ref() != model.Null {
			c.statics = append(c.statics, static{d.text("<" + f.Name() + ">"), layout.Ref, f.Get(c.Mirror())})
		}
	}
}

func (d *dump) dumpClass(c *class) {
	var super model.Ref
	if c.super != nil && !c.IsInterface() {
		super = c.super.Mirror()
	}
	d.entry(classDump)
	d.ref(c.Mirror())
	d.u4(noTrace)
	for _, object := range [...]model.Ref{
		super, c.Loader().Object.Get(), d.Get(c.Mirror(), "signers").Ref(), d.Get(c.Mirror(), "protectionDomain").Ref(), model.Null, model.Null,
	} {
		d.ref(object)
	}
	d.u4(c.size)
	d.u2(0) // constants
	statics := c.statics[:min(len(c.statics), math.MaxUint16)]
	d.u2(len(statics))
	for _, s := range statics {
		d.u8(s.name)
		d.u1(typeOf(s.kind))
		d.value(s.kind, s.value)
	}
	d.u2(len(c.fields))
	for _, f := range c.fields {
		d.u8(f.name)
		d.u1(typeOf(f.kind))
	}
}
