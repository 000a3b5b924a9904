package bind

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"sync"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

// The ways in which a [Member] is used. A constructor is the method "<init>".
const (
	Method = api.Method
	Getter = api.Getter
	Setter = api.Setter
)

// Member is a method or a field whose result is an R, or [troupe.Void]. Each VM resolves it at its first
// call there, and later finds it by an index. It must not be copied or changed after its first call.
type Member[R any] struct {
	Kind                    api.MemberKind
	Class, Name, Descriptor string

	slot api.Slot
}

// Call uses the member in a VM. Any receiver is the first argument.
func (m *Member[R]) Call(ctx context.Context, vm *troupe.VM, args ...Arg) (R, error) {
	if vm == nil {
		return api.Unpack[R](api.Word{}, m.refuse("the VM is nil"))
	}
	return api.Unpack[R](call(ctx, api.VMOf(vm), m, &m.slot, nil, args))
}

// CallOn uses the member of an object.
func (m *Member[R]) CallOn(ctx context.Context, receiver *troupe.Object, args ...Arg) (R, error) {
	if receiver == nil || (*api.Handle)(receiver).VM() == nil {
		return api.Unpack[R](api.Word{}, m.refuse("the object is null"))
	}
	return api.Unpack[R](call(ctx, (*api.Handle)(receiver).VM(), m, &m.slot, receiver, args))
}

func (m *Member[R]) refuse(why string) error {
	return fmt.Errorf("troupe: cannot use %s.%s: %s", m.Class, m.Name, why)
}

func (m *Member[R]) describe() api.Member {
	return api.Member{Kind: m.Kind, Class: m.Class, Name: m.Name, Descriptor: m.Descriptor, Result: reflect.TypeFor[R]()}
}

// spills holds the arguments that do not fit api.Words, since Go would move the caller's own to the heap.
var spills = sync.Pool{New: func() any { return new([]api.Word) }}

// call is apart from Member so that it is compiled once, and not for each R.
func call(ctx context.Context, vm *api.VM, m interface{ describe() api.Member }, slot *api.Slot, receiver *troupe.Object, args []Arg) (_ api.Word, err error) {
	var words api.Words
	count := 0
	if receiver != nil {
		words.First[0].Other, count = receiver, 1
	}
	prepared := vm.Linked(slot)
	if prepared == nil {
		member := m.describe()
		if member.Words = count + len(args); member.Result == reflect.TypeFor[troupe.Void]() {
			member.Result = nil
		}
		if prepared, err = vm.Link(ctx, slot, member); err != nil {
			return api.Word{}, err
		}
	}
	for ; len(args) > 0 && count < len(words.First); count++ {
		words.First[count], args = args[0], args[1:]
	}
	if len(args) == 0 {
		return prepared.Call(ctx, words)
	}
	spill := spills.Get().(*[]api.Word)
	*spill = append((*spill)[:0], args...)
	words.More = *spill
	result, err := prepared.Call(ctx, words)
	clear(*spill)
	spills.Put(spill)
	return result, err
}

// Arg is an argument. Each call of a member must have one for each parameter, made by the function for its type.
type Arg = api.Word

// Boolean is an argument of that type.
func Boolean(v bool) Arg {
	if v {
		return Arg{Bits: 1}
	}
	return Arg{}
}

// Byte is an argument of that type.
func Byte(v int8) Arg { return Arg{Bits: uint64(v)} }

// Char is an argument of that type.
func Char(v uint16) Arg { return Arg{Bits: uint64(v)} }

// Short is an argument of that type.
func Short(v int16) Arg { return Arg{Bits: uint64(v)} }

// Int is an argument of that type.
func Int(v int32) Arg { return Arg{Bits: uint64(v)} }

// Long is an argument of that type.
func Long(v int64) Arg { return Arg{Bits: uint64(v)} }

// Float is an argument of that type.
func Float(v float32) Arg { return Arg{Bits: uint64(math.Float32bits(v))} }

// Double is an argument of that type.
func Double(v float64) Arg { return Arg{Bits: math.Float64bits(v)} }

// Ref is an argument of any other type.
func Ref(v any) Arg { return Arg{Other: v} }

// Varargs is the last argument of a variadic method. With no values it is an empty array, and not null.
func Varargs[T any](values []T) Arg {
	if values == nil {
		values = []T{}
	}
	if _, plain := any(values).([]any); plain || reflect.TypeFor[T]().Kind() != reflect.Interface {
		return Ref(values)
	}
	// A Go interface for a class and its subtypes names no class.
	plain := make([]any, len(values))
	for i, value := range values {
		plain[i] = value
	}
	return Ref(plain)
}
