package api

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
)

// This file serves the code that troupe-bind generates, through package bind.

// VMOf returns what a *troupe.VM refers to. The root package sets it, since no other can reach that field.
var VMOf func(vm any) *VM

// MemberKind says how a member is used.
type MemberKind uint8

// The kinds. A constructor is a Method. Throw names no member: it throws its receiver, and so copies that as an exception.
const (
	Method MemberKind = iota
	Getter
	Setter
	Throw
)

// Member names a method or a field exactly.
type Member struct {
	Kind                    MemberKind
	Class, Name, Descriptor string
	// Words is how many arguments the caller has, with any receiver.
	Words  int
	Result reflect.Type // nil to discard it
}

// Slot is a member's place in the linkTable of every VM. It is taken at the first call, so a member that is never used has none.
type Slot struct{ index atomic.Int32 }

var slots atomic.Int32

// linkTable holds the members that one VM has resolved. They are here, and not in the generated
// code's variables, so that those serve any number of VMs and keep none alive.
type linkTable struct {
	mu    sync.Mutex // for writers
	calls atomic.Pointer[[]atomic.Pointer[Prepared]]
}

// Linked returns what Link has put in a slot, or nil.
func (vm *VM) Linked(slot *Slot) Prepared {
	if open := vm.open.Load(); open != nil {
		if calls, index := open.links.calls.Load(), int(slot.index.Load()); calls != nil && index < len(*calls) {
			if call := (*calls)[index].Load(); call != nil {
				return *call
			}
		}
	}
	return nil
}

// Link resolves a member, and keeps it in a slot until Close.
func (vm *VM) Link(ctx context.Context, slot *Slot, m Member) (Prepared, error) {
	b, err := vm.Backend()
	if err != nil {
		return nil, err
	}
	call, err := b.Link(ctx, m)
	if open := vm.open.Load(); open != nil && err == nil {
		if slot.index.Load() == 0 {
			slot.index.CompareAndSwap(0, slots.Add(1))
		}
		open.links.put(int(slot.index.Load()), call)
	}
	return call, err
}

func (table *linkTable) put(index int, call Prepared) {
	table.mu.Lock()
	defer table.mu.Unlock()
	var calls []atomic.Pointer[Prepared]
	if old := table.calls.Load(); old != nil {
		calls = *old
	}
	if index >= len(calls) {
		larger := make([]atomic.Pointer[Prepared], 2*index)
		for i := range calls {
			larger[i].Store(calls[i].Load())
		}
		calls = larger
		table.calls.Store(&larger)
	}
	calls[index].Store(&call)
}

// Thrown returns the *troupe.Exception that the object has become, or nil. A generated exception type is a handle, and prints that.
func (h *Handle) Thrown() error {
	if err := h.thrown.Load(); err != nil {
		return *err
	}
	return nil
}

// SetThrown sets what Thrown returns.
func (h *Handle) SetThrown(err error) { h.thrown.Store(&err) }

// BoundType is a generated type: a string for an enum, or else a pointer to a type that is defined as troupe.Object.
type BoundType interface{ JavaClass() string }

var boundClasses sync.Map // string by reflect.Type

// BoundClass returns the name of the class that a generated type stands for, or "" for any other type.
func BoundClass(typ reflect.Type) string {
	if kind := typ.Kind(); kind != reflect.Pointer && (kind != reflect.String || typ.PkgPath() == "") {
		return ""
	}
	class, known := boundClasses.Load(typ)
	if !known {
		class = ""
		bound, ok := reflect.Zero(typ).Interface().(BoundType)
		if ok && (typ.Kind() == reflect.String || typ.ConvertibleTo(reflect.TypeFor[*Handle]())) {
			class = bound.JavaClass()
		}
		boundClasses.Store(typ, class)
	}
	return class.(string)
}

// NullString goes to Java as null. It is known by its address, so no text that a program reads can be taken for it.
var NullString = strings.Clone("null")

var nullAddress = reflect.ValueOf(NullString).UnsafePointer()

// IsNullString reports whether s is NullString.
func IsNullString(s string) bool {
	return s == NullString && reflect.ValueOf(s).UnsafePointer() == nullAddress
}
