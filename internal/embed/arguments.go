package embed

import (
	"bytes"
	"errors"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/embed/api"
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
	// If the elements have parts, elements has them as the caller gave them, and nested their copies.
	elements reflect.Value
	nested   []*sliceCopy

	// These are local handles, and 0 for a nested slice, whose own are kept in its parent's baseline.
	array, baseline model.Handle

	after   reflect.Value // all of a primitive array that has changed
	changes []change      // or else the changed elements

	loan *loan // if this is set, the argument is no slice, and nothing else is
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
	if lent, ok := value.(api.Loan); ok && depth == 0 {
		l := &loan{bytes: lent.Bytes}
		return l, &sliceCopy{loan: l}
	} else if !isSlice(value) || slice.IsNil() || depth > maxNesting {
		return snapshotOf(value, depth), nil
	}
	clone := func() reflect.Value {
		return reflect.AppendSlice(reflect.MakeSlice(slice.Type(), 0, slice.Len()), slice)
	}
	c := &sliceCopy{original: slice, snapshot: clone()}
	c.elements = c.snapshot
	if hasParts(slice.Type().Elem()) {
		c.elements, c.nested = clone(), make([]*sliceCopy, slice.Len())
		for i := range c.nested {
			var element any
			element, c.nested[i] = copySlice(c.elements.Index(i).Interface(), depth+1)
			if _, failed := element.(tooDeep); failed {
				return element, nil
			} else if element != nil {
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
	if copies == nil || copies[index] == nil || !b.Space.ClassOf(array).IsArray() {
		return nil
	}
	c := copies[index]
	c.array = t.Hold(array)
	baseline, err := b.takeBaseline(t, c, c.array)
	c.baseline = t.Hold(baseline)
	return err
}

// isBitwise reports whether the slice's elements have the same bits as its array's.
func (b *backend) isBitwise(c *sliceCopy, array model.Ref) bool {
	return isBitwise(c.snapshot.Type().Elem()) && b.Space.ClassOf(array).Element().Primitive != 0
}

// takeBaseline returns a copy of the array, followed by the baseline of each nested slice. For a
// bitwise slice the snapshot is enough, and a collection is not copied back: then it returns null.
func (b *backend) takeBaseline(t *thread.Thread, c *sliceCopy, array model.Handle) (_ model.Ref, err error) {
	if !b.Space.ClassOf(array.Get()).IsArray() || b.isBitwise(c, array.Get()) {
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

// invokeWatching is invoke followed by findChanges, whether the method returns or throws.
func (b *backend) invokeWatching(t *thread.Thread, m *model.Method, receiver model.Handle, args []javaValue, copies sliceCopies) (model.Value, layout.Kind, error) {
	value, kind, err := b.invoke(t, m, receiver, args)
	switch {
	case copies == nil:
		return value, kind, err
	case err != nil:
		thrown := b.Classes.Catch(t, err)
		_ = b.findChanges(t, copies) // the method's own exception matters more
		return 0, 0, t.Throw(thrown.Get())
	}
	result := hold(t, value, kind)
	err = b.findChanges(t, copies)
	return result.get(), kind, err
}

func (b *backend) findChanges(t *thread.Thread, copies sliceCopies) error {
	for i, c := range copies {
		if c != nil && c.array != 0 {
			if err := b.compare(t, c, c.array.Get(), c.baseline.Get()); err != nil {
				return annotate(err, "troupe: copy back argument %d", i+1)
			}
		}
	}
	return nil
}

func (b *backend) compare(t *thread.Thread, c *sliceCopy, arrayNow, baselineNow model.Ref) error {
	typ := c.snapshot.Type()
	if !b.Space.ClassOf(arrayNow).IsArray() {
		return nil
	} else if b.isBitwise(c, arrayNow) {
		if now := elementsOf(arrayNow, typ.Elem()); !bytes.Equal(bytesOf(now), bytesOf(c.snapshot)) {
			c.after = reflect.AppendSlice(reflect.MakeSlice(now.Type(), 0, now.Len()), now)
		}
		return nil
	}
	defer t.CloseScope(t.OpenScope())
	array, baseline, kind := t.Hold(arrayNow), t.Hold(baselineNow), b.Space.ClassOf(arrayNow).Element().Kind()
	changes, converter := c.changedElements(arrayNow, baselineNow, kind), goConverter{backend: b, t: t}
	for i, change := range changes {
		if !change.value.IsValid() {
			changes[i].value = reflect.New(typ.Elem()).Elem()
			if err := converter.store(changes[i].value, elementOf(array.Get(), int32(change.index), kind), kind); err != nil {
				return atIndex(err, change.index)
			}
		}
	}
	c.changes = changes
	for i, nested := range c.nested {
		if nested != nil {
			if err := b.compare(t, nested, baseline.Get().Element(int32(i)), baseline.Get().Element(array.Get().Len()+int32(i))); err != nil {
				return atIndex(err, i)
			}
		}
	}
	return nil
}

// changedElements gives a value only to an element that has moved, as in a sort, which keeps its Go type and identity.
func (c *sliceCopy) changedElements(array, baseline model.Ref, kind layout.Kind) (changes []change) {
	var given map[model.Value]int // where each of the caller's elements was
	for i := range array.Len() {
		now := elementOf(array, i, kind)
		if now == elementOf(baseline, i, kind) {
			continue
		}
		if given == nil {
			given = make(map[model.Value]int, array.Len())
			for j := range array.Len() {
				given[elementOf(baseline, j, kind)] = int(j)
			}
		}
		var value reflect.Value
		if from, moved := given[now]; moved {
			value = c.elements.Index(from)
		}
		changes = append(changes, change{int(i), value})
	}
	return changes
}

// bytesOf views a slice of primitives, so that a NaN equals itself.
func bytesOf(slice reflect.Value) []byte {
	return reflect.SliceAt(byteType, slice.UnsafePointer(), slice.Len()*int(slice.Type().Elem().Size())).Bytes()
}

// finish copies back and ends the loans, and returns the call's error with any of its own.
func (copies sliceCopies) finish(err error) error {
	copies.copyBack()
	for _, c := range copies {
		if c == nil || c.loan == nil || c.loan.end == nil {
			continue
		}
		if failure := c.loan.end(); failure != nil {
			err = errors.Join(err, failure)
		}
	}
	return err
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
		if call == nil {
			return
		} else if call.Callbacks == nil {
			call.Callbacks = map[int32]bool{}
		}
		call.Callbacks[b.peerID(object)] = true
	}
}
