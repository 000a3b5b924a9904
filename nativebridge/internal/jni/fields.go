package jni

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// fieldAt is the address of the field that a Get or Set function names.
func (e *Env) fieldAt(args arguments) (mem.Addr, error) {
	id := fieldID(args.Arg(2))
	if id&fieldMayChange != 0 {
		if err := e.b.ids.field(id).Missing(); err != nil {
			return 0, err
		}
	}
	offset := int32(uint32(id) >> fieldOffsetShift)
	if id&fieldIsStatic != 0 {
		return e.t.Space.ClassAt(layout.Offset(id >> fieldClassShift)).Mirror().At(offset), nil
	}
	return args.ref(1).At(offset), nil
}

func getField(kind layout.Kind) body {
	return func(e *Env, args arguments) (model.Value, error) {
		if e.t.Space.Debugged {
			e.announceField(args, nil)
		}
		at, err := e.fieldAt(args)
		if err != nil {
			return 0, err
		}
		return model.Load(at, kind), nil
	}
}

// newValue is what a Set function is to store.
func newValue(args arguments, kind layout.Kind) model.Value {
	switch kind {
	case layout.Float, layout.Double:
		return model.Value(args.FloatArg(0))
	case layout.Ref:
		return args.ref(3).Value()
	}
	return model.Value(args.Arg(3))
}

func setField(kind layout.Kind) body {
	return func(e *Env, args arguments) (model.Value, error) {
		if e.t.Space.Debugged {
			e.announceField(args, new(newValue(args, kind)))
		}
		at, err := e.fieldAt(args)
		if err != nil {
			return 0, err
		}
		model.Store(at, kind, newValue(args, kind))
		if args.Arg(2)&(fieldIsVolatile|fieldMayChange) != 0 {
			mem.Fence()
		}
		if id := fieldID(args.Arg(2)); id&fieldIsStatic != 0 {
			e.noteStaticWrite(e.b.ids.field(id))
		}
		return 0, nil
	}
}

// noteStaticWrite invalidates the code that has folded a final field as a constant.
func (e *Env) noteStaticWrite(f *model.Field) {
	if f.Is(classfile.AccFinal) && f.Class().State() == model.Initialized && f.Class().FinalsKept.Break() {
		e.b.vm.Engine.Revalidate(e.t)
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
			e.b.noteMember(f.Class(), name)
			return e.b.ids.forField(f), nil
		case static:
			return 0, model.NoSuchFieldError.With("%s", name)
		}
		return 0, model.NoSuchFieldError.With("%s.%s %s", class, name, descriptor)
	}
}
