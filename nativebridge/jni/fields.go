package jni

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
)

// fieldID is a jfieldID: the Offset of the field's class in the high half, and
// in the low half the field's own offset above two flags.
type fieldID uint64

const (
	fieldIsStatic    = 1
	fieldIsVolatile  = 2
	fieldOffsetShift = 2
	fieldClassShift  = 32
)

func idOf(f *model.Field) fieldID {
	id := fieldID(f.Class.Offset())<<fieldClassShift | fieldID(f.Offset)<<fieldOffsetShift
	if f.IsStatic() {
		id |= fieldIsStatic
	}
	if f.Is(classfile.AccVolatile) {
		id |= fieldIsVolatile
	}
	return id
}

func (id fieldID) class(space *model.Space) *model.Class {
	return space.ClassAt(layout.Offset(id >> fieldClassShift))
}

// field returns the field that id names, or nil.
func (id fieldID) field(space *model.Space) *model.Field {
	fields := id.class(space).Fields
	for i := range fields {
		if idOf(&fields[i]) == id {
			return &fields[i]
		}
	}
	return nil
}

// fieldAt is the address of the field that a Get or Set function names.
func (e *Env) fieldAt(args arguments) mem.Addr {
	id := fieldID(args.Arg(2))
	offset := int32(uint32(id) >> fieldOffsetShift)
	if id&fieldIsStatic != 0 {
		return id.class(e.t.Space).Mirror().At(offset)
	}
	return args.ref(1).At(offset)
}

func getField(kind layout.Kind) body {
	return func(e *Env, args arguments) (model.Value, error) { return model.Load(e.fieldAt(args), kind), nil }
}

func setField(kind layout.Kind) body {
	return func(e *Env, args arguments) (model.Value, error) {
		value := model.Value(args.Arg(3))
		switch kind {
		case layout.Float, layout.Double:
			value = model.Value(args.FloatArg(0))
		case layout.Ref:
			value = args.ref(3).Value()
		}
		model.Store(e.fieldAt(args), kind, value)
		if args.Arg(2)&fieldIsVolatile != 0 {
			mem.Fence()
		}
		return 0, nil
	}
}

func getFieldID(static bool) body {
	return func(e *Env, args arguments) (model.Value, error) {
		class, name, descriptor := e.class(args, 1), args.text(2), args.text(3)
		if err := e.initialize(class); err != nil {
			return 0, err
		}
		switch f := classloader.FindField(class, name, descriptor); {
		case f != nil && f.IsStatic() == static:
			return model.Value(idOf(f)), nil
		case static:
			return 0, model.NoSuchFieldError.With("%s", name)
		}
		return 0, model.NoSuchFieldError.With("%s.%s %s", class, name, descriptor)
	}
}
