package jni

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
)

// The modes of a Release function, besides 0.
const (
	commitMode = 1 // copy back, and keep the buffer
	abortMode  = 2 // free the buffer, and copy nothing
)

func (e *Env) getArrayLength(args arguments) (model.Value, error) {
	return model.Int(args.ref(1).Len()), nil
}

func (e *Env) allocateArray(class *model.Class, length int32) (model.Ref, error) {
	if length < 0 {
		return model.Null, model.NegativeArraySizeException.With("%d", length)
	}
	return e.b.vm.Heap.NewArray(e.t, class, length)
}

func newArray(kind layout.Kind) body {
	return func(e *Env, args arguments) (model.Value, error) {
		array, err := e.allocateArray(e.t.Space.Known.ArrayOf(kind), args.int(1))
		return array.Value(), err
	}
}

func (e *Env) newObjectArray(args arguments) (model.Value, error) {
	element := e.class(args, 2)
	if element.Primitive != 0 {
		return 0, model.IllegalArgumentException.With("NewObjectArray: %s is a primitive type", element)
	}
	class, err := e.b.vm.Classes.ArrayOf(e.t, element)
	if err == nil {
		err = e.initialize(element.Innermost())
	}
	if err != nil {
		return 0, err
	}
	array, err := e.allocateArray(class, args.int(1))
	if initial := args.ref(3); err == nil && initial != model.Null {
		for i := range array.Len() {
			array.SetElement(i, initial)
		}
	}
	return array.Value(), err
}

func checkIndex(array model.Ref, index int32) error {
	if uint32(index) >= uint32(array.Len()) {
		return model.ArrayIndexOutOfBoundsException.With("Index %d out of bounds for length %d", index, array.Len())
	}
	return nil
}

func (e *Env) getObjectArrayElement(args arguments) (model.Value, error) {
	array, index := args.ref(1), args.int(2)
	if err := checkIndex(array, index); err != nil {
		return 0, err
	}
	return array.Element(index).Value(), nil
}

func (e *Env) setObjectArrayElement(args arguments) (model.Value, error) {
	array, index, value, space := args.ref(1), args.int(2), args.ref(3), e.t.Space
	if err := checkIndex(array, index); err != nil {
		return 0, err
	}
	if class := space.ClassOf(array); value != model.Null && !class.Element().IsInstance(value) {
		inner := ""
		for c := class.Element(); c.IsArray(); c = c.Element() {
			inner += "[]"
		}
		return 0, model.ArrayStoreException.With("type mismatch: can not store %s to %s[%d]%s",
			space.ClassOf(value), class.Innermost(), index, inner)
	}
	array.SetElement(index, value)
	return 0, nil
}

// contents returns the bytes of length elements of a primitive array, from start on. It does not copy.
func contents(array model.Ref, kind layout.Kind, start, length int32) []byte {
	return array.ElementAt(start, kind.Shift()).Bytes(int(length) << kind.Shift())
}

func getArrayElements(kind layout.Kind) body {
	return func(_ *Env, args arguments) (model.Value, error) {
		array := args.ref(1)
		data := contents(array, kind, 0, array.Len())
		buffer := gate.Malloc(max(len(data), 1))
		if buffer == 0 {
			return 0, errNoMemory
		}
		copy(buffer.Bytes(len(data)), data)
		reportCopy(args.addr(2), len(data) > 0)
		return model.Value(buffer), nil
	}
}

func releaseArrayElements(kind layout.Kind) body {
	return func(_ *Env, args arguments) (model.Value, error) {
		array, buffer, mode := args.ref(1), args.addr(2), args.int(3)
		if mode != abortMode {
			data := contents(array, kind, 0, array.Len())
			copy(data, buffer.Bytes(len(data)))
		}
		if mode != commitMode {
			gate.Free(buffer)
		}
		return 0, nil
	}
}

// arrayRegion views the elements that a Region function names, and C's buffer for them.
func arrayRegion(args arguments, kind layout.Kind) (elements, buffer []byte, err error) {
	array, start, length := args.ref(1), args.int(2), args.int(3)
	switch {
	case length < 0:
		return nil, nil, model.ArrayIndexOutOfBoundsException.With("Length %d is negative", length)
	case start < 0 || start > array.Len()-length:
		return nil, nil, model.ArrayIndexOutOfBoundsException.With("Array region %d..%d out of bounds for length %d",
			start, int64(start)+int64(length), array.Len())
	}
	elements = contents(array, kind, start, length)
	return elements, args.addr(4).Bytes(len(elements)), nil
}

func getArrayRegion(kind layout.Kind) body {
	return func(_ *Env, args arguments) (model.Value, error) {
		elements, buffer, err := arrayRegion(args, kind)
		copy(buffer, elements)
		return 0, err
	}
}

func setArrayRegion(kind layout.Kind) body {
	return func(_ *Env, args arguments) (model.Value, error) {
		elements, buffer, err := arrayRegion(args, kind)
		copy(elements, buffer)
		return 0, err
	}
}

// getPrimitiveArrayCritical gives C the array itself, pinned until the release. A copy would cost
// Inflater, which passes whole arrays with offsets, time in proportion to the array at each step.
func (e *Env) getPrimitiveArrayCritical(args arguments) (model.Value, error) {
	array := args.ref(1)
	if array.ClassMetadata().Shape != layout.ShapePrimitiveArray {
		e.fatal("GetPrimitiveArrayCritical: the object is not an array of primitives")
	}
	reportCopy(args.addr(2), false)
	return model.Value(array.At(layout.ArrayData)), e.t.Pin(array)
}

func (e *Env) releasePrimitiveArrayCritical(args arguments) (model.Value, error) {
	if elements := args.addr(2); e.t.Space.Contains(elements) && elements != args.ref(1).At(layout.ArrayData) {
		e.fatal("ReleasePrimitiveArrayCritical: the array is not at that address")
	}
	e.t.Unpin(args.ref(1))
	return 0, nil
}
