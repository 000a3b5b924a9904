package embed

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A slice goes to Java as a new array, and the elements that Java changes are copied back.
// The caller's memory is touched only on the caller's goroutine, before the call returns,
// since a cancelled call's Java code runs on while the caller reuses that memory:
//
//  1. copySlice, on the caller's goroutine, takes the snapshot from which the array is made.
//  2. watch, before the method runs, takes a baseline: a copy of the array in Java's heap.
//  3. findChanges, after it, compares the array with that baseline, or with the snapshot for primitives.
//  4. copyBack, on the caller's goroutine and only if it has not given up, stores the changes.
//
// The comparison is never with the caller's slice. Other goroutines may be reading it, and a
// callback may have written to it, so an element that Java has not changed is never stored.

// sliceCopy is a slice that is an argument, or lies within one. A nil one stands for any other value.
type sliceCopy struct {
	original reflect.Value
	snapshot reflect.Value // the slices within it are snapshots too
	// If the elements can be slices, elements has them as the caller gave them, and nested their copies.
	elements reflect.Value
	nested   []*sliceCopy

	// These are local handles, and 0 for a nested slice, whose own are kept in its parent's baseline.
	array, baseline model.Handle

	after   reflect.Value // all of a primitive array that has changed
	changes []change      // or else the changed elements
}

type change struct {
	index int
	value reflect.Value
}

func isSlice(value any) bool {
	return reflect.ValueOf(value).Kind() == reflect.Slice && !isStream(value)
}

// copySlice returns what to pass in place of a value, and a sliceCopy if that is a slice.
func copySlice(value any, depth int) (any, *sliceCopy) {
	slice := reflect.ValueOf(value)
	if !isSlice(value) || slice.IsNil() || depth > maxNesting {
		return value, nil
	}
	clone := func() reflect.Value {
		return reflect.AppendSlice(reflect.MakeSlice(slice.Type(), 0, slice.Len()), slice)
	}
	c := &sliceCopy{original: slice, snapshot: clone()}
	c.elements = c.snapshot
	if kind := slice.Type().Elem().Kind(); kind == reflect.Slice || kind == reflect.Interface {
		c.elements, c.nested = clone(), make([]*sliceCopy, slice.Len())
		for i := range c.nested {
			var element any
			if element, c.nested[i] = copySlice(c.elements.Index(i).Interface(), depth+1); c.nested[i] != nil {
				c.snapshot.Index(i).Set(reflect.ValueOf(element))
			}
		}
	}
	return c.snapshot.Interface(), c
}

// sliceCopies has an entry for each argument of a call, or is empty if none is a slice.
type sliceCopies []*sliceCopy

// copySlices returns a list of arguments that shares no slice with the caller's.
func copySlices(args []any) ([]any, sliceCopies) {
	args = slices.Clone(args)
	var copies sliceCopies
	for i := range args {
		args[i] = copies.add(i, len(args), args[i])
	}
	return args, copies
}

// add returns what to pass as the argument at index, of count in all.
func (copies *sliceCopies) add(index, count int, arg any) any {
	arg, c := copySlice(arg, 0)
	if c != nil {
		if *copies == nil {
			*copies = make(sliceCopies, count)
		}
		(*copies)[index] = c
	}
	return arg
}

// watch says which array the argument at index has become.
func (b *backend) watch(t *thread.Thread, copies sliceCopies, index int, array model.Ref) error {
	if copies == nil || copies[index] == nil {
		return nil
	}
	c := copies[index]
	c.array = t.Hold(array)
	baseline, err := b.takeBaseline(t, c, c.array)
	c.baseline = t.Hold(baseline)
	return err
}

// isBitwise reports whether the slice's elements have the same bits as its array's.
func (c *sliceCopy) isBitwise() bool {
	element := c.snapshot.Type().Elem()
	return kindOfType(element) != 0 && element != intType
}

// takeBaseline returns a copy of the array, followed by the baseline of each nested slice. For a
// bitwise slice the snapshot is enough, and it returns null.
func (b *backend) takeBaseline(t *thread.Thread, c *sliceCopy, array model.Handle) (_ model.Ref, err error) {
	if c.isBitwise() {
		return model.Null, nil
	}
	defer t.CloseScope(t.OpenScope())
	class, n := b.Space.ClassOf(array.Get()), array.Get().Len()
	kind := class.Element().Kind()
	if kind == layout.Ref {
		if class, err = b.Classes.ArrayOf(t, b.Space.Known.Object); err != nil {
			return model.Null, err
		}
	}
	made, err := b.Heap.NewArray(t, class, n+int32(len(c.nested)))
	if err != nil {
		return model.Null, err
	}
	for i := range n {
		model.Store(made.ElementAt(i, kind.Shift()), kind, elementOf(array.Get(), i, kind))
	}
	baseline, element := t.Hold(made), t.Hold(model.Null)
	for i, nested := range c.nested {
		if nested == nil {
			continue
		}
		element.Set(array.Get().Element(int32(i)))
		inner, err := b.takeBaseline(t, nested, element)
		if err != nil {
			return model.Null, err
		}
		model.Store(baseline.Get().ElementAt(n+int32(i), kind.Shift()), kind, inner.Value())
	}
	return baseline.Get(), nil
}

func elementOf(array model.Ref, index int32, kind layout.Kind) model.Value {
	return model.Load(array.ElementAt(index, kind.Shift()), kind)
}

// findChanges comes after the method has returned or thrown. It is not a safepoint.
func (b *backend) findChanges(copies sliceCopies) error {
	for i, c := range copies {
		if c != nil && c.array != 0 {
			if err := b.compare(c, c.array.Get(), c.baseline.Get()); err != nil {
				return annotate(err, "troupe: copy back argument %d", i+1)
			}
		}
	}
	return nil
}

func (b *backend) compare(c *sliceCopy, array, baseline model.Ref) error {
	typ, n := c.snapshot.Type(), array.Len()
	if c.isBitwise() {
		if now := elementsOf(array, typ.Elem()); !bytes.Equal(bytesOf(now), bytesOf(c.snapshot)) {
			c.after = reflect.AppendSlice(reflect.MakeSlice(now.Type(), 0, now.Len()), now)
		}
		return nil
	}
	kind := b.Space.ClassOf(array).Element().Kind()
	var changes []change
	var given map[model.Value]int // where each of the caller's elements was
	for i := range n {
		now := elementOf(array, i, kind)
		if now == elementOf(baseline, i, kind) {
			continue
		}
		if given == nil {
			given = make(map[model.Value]int, n)
			for j := range n {
				given[elementOf(baseline, j, kind)] = int(j)
			}
		}
		value := reflect.Zero(typ.Elem())
		// An element that has only moved, as in a sort, keeps its Go type and identity.
		if from, moved := given[now]; moved {
			value = c.elements.Index(from)
		} else if converted, err := b.convert(now, kind, typ.Elem(), nil); err != nil {
			return err
		} else if converted.IsValid() {
			value = converted
		}
		changes = append(changes, change{int(i), value})
	}
	c.changes = changes
	for i, nested := range c.nested {
		if nested != nil {
			if err := b.compare(nested, baseline.Element(int32(i)), baseline.Element(n+int32(i))); err != nil {
				return err
			}
		}
	}
	return nil
}

// bytesOf views a slice of primitives, so that a NaN equals itself.
func bytesOf(slice reflect.Value) []byte {
	return reflect.SliceAt(byteType, slice.UnsafePointer(), slice.Len()*int(slice.Type().Elem().Size())).Bytes()
}

func (copies sliceCopies) copyBack() {
	for _, c := range copies {
		if c == nil {
			continue
		}
		if c.after.IsValid() {
			storeChanged(bytesOf(c.original), bytesOf(c.snapshot), bytesOf(c.after), int(c.after.Type().Elem().Size()))
		}
		for _, change := range c.changes {
			c.original.Index(change.index).Set(change.value)
		}
		sliceCopies(c.nested).copyBack()
	}
}

// storeChanged stores in to each element, of size bytes, in which after differs from before.
func storeChanged(to, before, after []byte, size int) {
	for i := range after {
		switch start := i &^ (size - 1); {
		case after[i] == before[i]:
		case size == 1:
			to[i] = after[i]
		default:
			copy(to[start:], after[start:start+size])
		}
	}
}

// arguments is what a call must know of its arguments once they have been converted.
type arguments struct {
	slices sliceCopies
	// handedOff says that the caller may give up while Java still has the arguments.
	handedOff bool
}

// pass records that the argument at index has become an object.
func (b *backend) pass(t *thread.Thread, p arguments, index int, arg any, object model.Ref) error {
	if object == model.Null {
		return nil
	}
	if p.handedOff {
		b.tieToCall(t, arg, object)
	}
	return b.watch(t, p.slices, index, object)
}

// tieToCall arranges for the streams and callbacks in an argument to be refused if t's call is
// cancelled. A stream that was made for the call is refused to every thread. A callback is refused
// only to t, because other calls may have the same handle. It is not a safepoint.
func (b *backend) tieToCall(t *thread.Thread, arg any, object model.Ref) {
	if object == model.Null {
		return
	}
	if class := b.Space.ClassOf(object); class.IsArray() {
		slice := reflect.ValueOf(arg)
		if slice.Kind() == reflect.Slice && class.Element().Kind() == layout.Ref && class.Element() != b.Space.Known.String {
			for i := range slice.Len() {
				b.tieToCall(t, slice.Index(i).Interface(), object.Element(int32(i)))
			}
		}
		return
	}
	switch peer := b.peerOf(object).(type) {
	case *stream:
		if _, madeEarlier := b.public.Handle(arg); !madeEarlier {
			peer.setOwner(b.host.CallOf(t))
		}
	case implementation:
		call := b.host.CallOf(t)
		if call.Callbacks == nil {
			call.Callbacks = map[int32]bool{}
		}
		call.Callbacks[b.peerID(object)] = true
	}
}
