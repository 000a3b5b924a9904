//go:build linux && amd64

package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// typedCall is a method with the conversions that its Go types need.
type typedCall struct {
	g          *guest
	method     *model.Method
	parameters []typedParameter // any receiver is the first
	virtual    bool
	result     reflect.Type // nil for Void
	resultKind layout.Kind  // of that Go type, if it is primitive
}

type typedParameter struct {
	class    *model.Class
	kind     layout.Kind // of the Go type, if it is primitive
	flexible bool        // the Go type is int
}

func (g *guest) prepare(ctx context.Context, class, method string, types []reflect.Type) (prepared, error) {
	turn, err := g.machine.Admit(ctx)
	if err != nil {
		return nil, g.explain(err)
	}
	send := turn.HandOff
	if turn.Here() {
		send = turn.Run
	}
	return handOff(ctx, g, send, nil, func(t *thread.Thread) (prepared, error) {
		c, err := g.findClass(t, class)
		if err != nil {
			return nil, err
		}
		return g.resolveTyped(t, c, method, types[0], types[1:])
	})
}

func (g *guest) resolveTyped(t *thread.Thread, class *model.Class, method string, result reflect.Type, types []reflect.Type) (*typedCall, error) {
	call := &typedCall{g: g, result: result, resultKind: kindOfType(result)}
	chosen, err := g.chooseForTypes(t, class, method, false, types)
	if errors.Is(err, errNoMethod) && len(types) > 0 && types[0] == objectType {
		staticErr := err
		if chosen, err = g.chooseForTypes(t, class, method, true, types[1:]); errors.Is(err, errNoMethod) {
			err = errors.Join(staticErr, err)
		}
		call.virtual, call.parameters, types = true, []typedParameter{{class: class}}, types[1:]
	}
	if err != nil {
		return nil, err
	}
	call.method = chosen.Method
	for i, typ := range types {
		call.parameters = append(call.parameters, typedParameter{chosen.Parameters[i], kindOfType(typ), typ == intType})
	}
	declared := classfile.Result(call.method.Descriptor)
	if call.method.IsConstructor() {
		declared = class.Descriptor()
	}
	if result == reflect.TypeFor[Void]() {
		call.result = nil
	} else if !canReceive(result, declared) {
		return nil, fmt.Errorf("troupe: the result of %s.%s cannot be a Go %v", g.info(class).name(), signature(call.method), result)
	}
	return call, nil
}

// chooseForTypes takes a handle for an Object if it can, and otherwise for any reference.
// Varargs are not gathered, but take a slice.
func (g *guest) chooseForTypes(t *thread.Thread, class *model.Class, method string, virtual bool, types []reflect.Type) (*overload.Candidate, error) {
	args := make([]overload.Argument, len(types))
	for i, typ := range types {
		c, err := g.classOfType(t, typ)
		if err == nil {
			args[i], err = g.argumentOf(t, c, typ)
		}
		if err != nil {
			return nil, misuse(err)
		}
	}
	f, err := g.family(t, class, method, virtual)
	if err != nil {
		return nil, err
	}
	fixed := *f
	fixed.candidates = slices.DeleteFunc(slices.Clone(f.candidates), func(c *overload.Candidate) bool { return len(c.Parameters) != len(args) })
	if best, spread := overload.Choose(fixed.candidates, args); len(best) == 0 || spread {
		for i := range args {
			if args[i].Class == g.Space.Known.Object {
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
		if !mayConvert(arg, types[i], chosen.Parameters[i]) {
			return nil, f.missing(args, "")
		}
	}
	return chosen, nil
}

// mayConvert reports whether some value of a Go type converts to a Java type.
func mayConvert(arg overload.Argument, typ reflect.Type, to *model.Class) bool {
	switch {
	case typ == anyType || typ == objectType:
		return true
	case typ == intType && (fitsInteger(0, to.Primitive) || fitsInteger(0, boxedKind(to))):
		return true
	case arg.Class.IsArray() && to.IsArray() && (typ.Elem() == intType || typ.Elem() == anyType || typ.Elem() == objectType):
		return true
	}
	return overload.IsSubtype(arg.Class, to) || arg.Converted != nil && overload.IsSubtype(arg.Converted, to)
}

func (c *typedCall) call(ctx context.Context, args words) (result word, err error) {
	if inBubble() {
		return word{}, errInBubble
	}
	turn, err := c.g.machine.Admit(ctx)
	switch {
	case err != nil:
		return word{}, c.g.explain(err)
	case !turn.Here():
		return c.handOff(ctx, turn.HandOff, args)
	}
	p := passed{slices: c.copySlices(&args)}
	err = turn.Run(ctx, func(t *thread.Thread) (err error) {
		result, err = c.run(t, &args, p)
		return c.g.conclude(t, err)
	})
	p.slices.copyBack()
	if err != nil {
		return word{}, c.g.explain(err)
	}
	return result, nil
}

// handOff is apart from call, whose variables would otherwise move to the heap.
func (c *typedCall) handOff(ctx context.Context, send func(context.Context, func(*thread.Thread) error) error, args words) (word, error) {
	p := passed{slices: c.copySlices(&args), handedOff: true}
	return handOff(ctx, c.g, send, p.slices, func(t *thread.Thread) (word, error) { return c.run(t, &args, p) })
}

func (c *typedCall) copySlices(args *words) (copies sliceCopies) {
	for i, p := range c.parameters {
		if p.kind == 0 {
			args[i].other = copies.add(i, len(c.parameters), args[i].other)
		}
	}
	return copies
}

func (c *typedCall) run(t *thread.Thread, args *words, given passed) (word, error) {
	g := c.g
	var buffer [len(args)]javaValue
	values := buffer[:len(c.parameters)]
	for i, p := range c.parameters {
		var err error
		if p.kind != 0 {
			values[i], err = g.primitiveToJava(t, args[i].bits, p.kind, p.flexible, p.class)
		} else if values[i], err = g.toJava(t, args[i].other, p.class, 0); err == nil {
			err = g.pass(t, given, i, args[i].other, values[i].held.Get())
		}
		if err != nil {
			return word{}, about(err, "troupe: argument %d of %s", i+1, signature(c.method))
		}
	}
	var receiver model.Handle
	if c.virtual {
		receiver, values = values[0].held, values[1:]
	}
	value, kind, err := g.invoke(t, c.method, receiver, values)
	err = cmp.Or(err, g.findChanges(given.slices))
	if err != nil || c.result == nil {
		return word{}, err
	}
	return c.convertResult(value, kind)
}

func (c *typedCall) convertResult(value model.Value, kind layout.Kind) (result word, err error) {
	switch {
	case c.resultKind == 0:
		result.other, err = c.g.toGo(value, kind, c.result)
	case kind != layout.Ref:
		value, _ = interp.Widen(value, kind, c.resultKind) // resolveTyped has checked
		result.bits = uint64(value)
	default:
		bits, ok := c.g.Engine.Unbox(value.Ref(), c.resultKind)
		if result.bits = uint64(bits); !ok {
			err = c.g.mismatch(value.Ref(), "Go's "+c.result.String())
		}
	}
	if err != nil {
		return word{}, about(err, "troupe: the result of %s", signature(c.method))
	}
	return result, nil
}
