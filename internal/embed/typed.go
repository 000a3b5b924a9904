package embed

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// typedCall is a method with the conversions that its Go types need.
type typedCall struct {
	b          *backend
	method     *model.Method
	field      *model.Field // instead of a method, for a binding's getter or setter
	kind       api.MemberKind
	parameters []typedParameter // any receiver is the first
	virtual    bool
	bound      bool         // generated code makes the call
	result     reflect.Type // nil for Void
	resultKind layout.Kind  // of that Go type, if it is primitive
}

type typedParameter struct {
	javaType
	kind     layout.Kind // of the Go type, if it is primitive
	flexible bool        // the Go type is int
}

func (b *backend) Prepare(ctx context.Context, class, method string, result reflect.Type, parameters []reflect.Type) (api.Prepared, error) {
	return b.resolveIn(ctx, class, func(t *thread.Thread, c *model.Class) (*typedCall, error) {
		return b.resolveTyped(t, c, method, result, parameters)
	})
}

// resolveIn loads a class, and resolves a call of one of its members.
func (b *backend) resolveIn(ctx context.Context, class string, resolve func(*thread.Thread, *model.Class) (*typedCall, error)) (api.Prepared, error) {
	permit, err := b.host.Acquire(ctx)
	if err != nil {
		return nil, b.publicError(err)
	}
	send := permit.HandOff
	if permit.RunsOnCaller() {
		send = permit.Run
	}
	return handOff(ctx, b, send, nil, func(t *thread.Thread) (api.Prepared, error) {
		c, err := b.findClass(t, class)
		if err != nil {
			return nil, err
		}
		return resolve(t, c)
	})
}

func (b *backend) resolveTyped(t *thread.Thread, class *model.Class, method string, result reflect.Type, types []reflect.Type) (*typedCall, error) {
	call := &typedCall{b: b, result: result, resultKind: kindOfType(result)}
	chosen, err := b.chooseForTypes(t, class, method, false, types)
	if errors.Is(err, errNoMethod) && len(types) > 0 && types[0] == b.objectType {
		staticErr := err
		if chosen, err = b.chooseForTypes(t, class, method, true, types[1:]); errors.Is(err, errNoMethod) {
			err = errors.Join(staticErr, err)
		}
		call.virtual, call.parameters, types = true, []typedParameter{{javaType: javaType{class: class}}}, types[1:]
	}
	if err != nil {
		return nil, err
	}
	call.method = chosen.Method
	for i, typ := range types {
		call.parameters = append(call.parameters, typedParameter{parameterType(chosen.Method, i, chosen.Parameters[i]), kindOfType(typ), typ == intType})
	}
	declared := classfile.Result(call.method.Descriptor())
	if call.method.IsConstructor() {
		declared = class.Descriptor()
	}
	if result != nil && !b.canReceive(result, declared) {
		return nil, fmt.Errorf("troupe: the result of %s.%s cannot be a Go %v", b.info(class).name(), signature(call.method), result)
	}
	return call, nil
}

func (c *typedCall) Call(ctx context.Context, args api.Words) (result api.Word, err error) {
	if api.InBubble() {
		return api.Word{}, api.ErrInBubble
	}
	permit, err := c.b.host.Acquire(ctx)
	switch {
	case err != nil:
		return api.Word{}, c.b.publicError(err)
	case !permit.RunsOnCaller():
		return c.handOff(ctx, permit, &args)
	}
	p := arguments{slices: c.copySlices(&args)}
	err = permit.Run(ctx, func(t *thread.Thread) (err error) {
		result, err = c.run(t, &args, p)
		return c.b.finishCall(t, err)
	})
	if err := p.slices.finish(c.b.publicError(err)); err != nil {
		return api.Word{}, err
	}
	return result, nil
}

// typedJob is what a call that is handed off shares with its thread. It is used again unless the call
// is abandoned, since allocating these as closures took a fifth of a short call's time.
type typedJob struct {
	call    *typedCall
	args    api.Words
	given   arguments
	result  api.Word
	failure error
	work    func(*thread.Thread) error
}

var typedJobs = sync.Pool{New: func() any {
	j := new(typedJob)
	j.work = func(t *thread.Thread) error {
		j.result, j.failure = j.call.run(t, &j.args, j.given)
		j.failure = j.call.b.finishCall(t, j.failure)
		return nil
	}
	return j
}}

func (c *typedCall) handOff(ctx context.Context, permit gohost.Permit, args *api.Words) (api.Word, error) {
	j := typedJobs.Get().(*typedJob)
	j.call, j.args = c, api.Words{First: args.First, More: slices.Clone(args.More)}
	j.given = arguments{slices: c.copySlices(&j.args), handedOff: true}
	if err := permit.HandOff(ctx, j.work); err != nil {
		return api.Word{}, c.b.publicError(err)
	}
	result, err := j.result, j.given.slices.finish(c.b.publicError(j.failure))
	*j = typedJob{work: j.work}
	if typedJobs.Put(j); err != nil {
		return api.Word{}, err
	}
	return result, nil
}

func (c *typedCall) copySlices(args *api.Words) (copies sliceCopies) {
	for i := range c.parameters {
		if c.parameters[i].kind == 0 {
			arg := args.At(i)
			arg.Other = copies.add(i, len(c.parameters), arg.Other)
		}
	}
	return copies
}

func (c *typedCall) run(t *thread.Thread, args *api.Words, given arguments) (api.Word, error) {
	b := c.b
	var buffer [api.StackWords]javaValue
	values := buffer[:0]
	for i := range c.parameters {
		p := &c.parameters[i]
		var value javaValue
		var err error
		if arg := args.At(i); p.kind != 0 {
			value, err = b.primitiveToJava(t, arg.Bits, p.kind, p.flexible, p.class)
		} else if value, err = b.toJavaAs(t, arg.Other, p.javaType); err == nil {
			err = b.pass(t, given, i, arg.Other, value.held.Get())
		}
		if err != nil {
			return api.Word{}, c.refuse(i, err)
		}
		values = append(values, value)
	}
	var receiver model.Handle
	if c.virtual {
		receiver, values = values[0].held, values[1:]
	}
	var value model.Value
	var kind layout.Kind
	var err error
	if c.kind == api.Method {
		value, kind, err = b.invokeWatching(t, c.method, receiver, values, given.slices)
	} else {
		value, kind, err = c.access(t, receiver, values)
	}
	if err != nil || c.result == nil {
		return api.Word{}, err
	}
	return c.convertResult(t, value, kind)
}

// refuse says which argument an error is about. In generated code the receiver is not one of them.
func (c *typedCall) refuse(index int, err error) error {
	if c.bound && c.virtual {
		index--
	}
	if index < 0 {
		return annotate(err, "troupe: the receiver of %s", c.title())
	}
	return annotate(err, "troupe: argument %d of %s", index+1, c.title())
}

func (c *typedCall) convertResult(t *thread.Thread, value model.Value, kind layout.Kind) (result api.Word, err error) {
	switch {
	case c.bound && kind == layout.Ref && value.Ref() == model.Null && (c.resultKind != 0 || c.result == stringType):
		err = nullResult{}
	case c.resultKind == 0:
		result.Other, err = c.b.toGo(t, value, kind, c.result)
	case kind != layout.Ref:
		value, _ = interp.Widen(value, kind, c.resultKind) // resolveTyped has checked
		result.Bits = uint64(value)
	default:
		bits, ok := c.b.Engine.Unbox(value.Ref(), c.resultKind)
		result.Bits = uint64(bits)
		if !ok {
			err = c.b.mismatch(value.Ref(), "Go's "+c.result.String())
		}
	}
	if err != nil {
		return api.Word{}, annotate(err, "troupe: the result of %s", c.title())
	}
	return result, nil
}
