package embed

import (
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// chooseForTypes treats a handle as a java.lang.Object if an overload takes one, and otherwise as any reference.
// Varargs are not gathered, but take a slice.
func (b *backend) chooseForTypes(t *thread.Thread, class *model.Class, method string, virtual bool, types []reflect.Type) (*overload.Candidate, error) {
	args := make([]overload.Argument, len(types))
	for i, typ := range types {
		c, err := b.classOfType(t, typ)
		if err == nil {
			args[i], err = b.argumentOf(t, c, typ)
		}
		if err != nil {
			return nil, usageError(err)
		}
	}
	f, err := b.findOverloads(t, class, method, virtual)
	if err != nil {
		return nil, err
	}
	fixed := *f
	fixed.candidates = slices.DeleteFunc(slices.Clone(f.candidates), func(c *overload.Candidate) bool { return len(c.Parameters) != len(args) })
	if best, spread := overload.Choose(fixed.candidates, args); len(best) == 0 || spread {
		for i := range args {
			if args[i].Class == b.Space.Known.Object {
				args[i].Class = nil
			}
		}
	}
	if len(fixed.candidates) == 0 {
		return nil, f.missing(args, "")
	}
	chosen, _, err := fixed.choose(args)
	if err != nil {
		return nil, err
	}
	for i, arg := range args {
		if !b.mayConvert(arg, types[i], chosen.Parameters[i]) {
			return nil, f.missing(args, "")
		}
	}
	return chosen, nil
}

// mayConvert reports whether some value of a Go type converts to a Java type.
func (b *backend) mayConvert(arg overload.Argument, typ reflect.Type, to *model.Class) bool {
	switch {
	case typ == anyType || typ == b.objectType:
		return true
	case typ == intType && (fitsInteger(0, to.Primitive) || fitsInteger(0, boxedKind(to))):
		return true
	case arg.Class.IsArray() && to.IsArray() && (typ.Elem() == intType || typ.Elem() == anyType || typ.Elem() == b.objectType):
		return true
	}
	return overload.IsSubtype(arg.Class, to) || arg.Converted != nil && overload.IsSubtype(arg.Converted, to)
}
