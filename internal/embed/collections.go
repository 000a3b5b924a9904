package embed

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// This file converts between Go's slices and maps, and Java's collections.

const (
	javaCollection = "java.util.Collection"
	javaMap        = "java.util.Map"
	javaIterator   = "java.util.Iterator"
)

// at adds a step to the path of an error, unless that is a Java exception.
func at(err error, step string) error {
	if isThrown(err) {
		return err
	}
	return api.At(err, step)
}

func atIndex(err error, index int) error { return at(err, fmt.Sprintf("[%d]", index)) }

func atKey(err error, key reflect.Value) error {
	if text, ok := key.Interface().(string); ok || key.Kind() == reflect.String {
		return at(err, fmt.Sprintf("[%q]", cmp.Or(text, key.String())))
	} else if !hasParts(key.Type()) {
		return at(err, fmt.Sprintf("[%v]", key))
	}
	return at(err, "[a key]") // which may be too deep to print
}

func (c javaConverter) newCollection(slice reflect.Value, to javaType) (model.Handle, error) {
	wanted, err := c.typeArgument(c.t, to, 0, 1)
	if err != nil {
		return 0, err
	}
	lib := c.library(c.t)
	collection := lib.static(lib.choose(collectionClasses, to.class), constructor+"()")
	add := lib.method(javaCollection, "add", true)
	for i := 0; i < slice.Len() && lib.err == nil; i++ {
		scope := c.t.OpenScope()
		element, err := c.part(slice.Index(i), wanted)
		if err != nil {
			return 0, atIndex(err, i)
		}
		lib.invoke(add, collection, element)
		c.t.CloseScope(scope)
	}
	return collection.held, lib.err
}

type mapEntry struct{ key, value reflect.Value }

// sortedEntries orders numbers and strings, so that Java sees the same map each time.
func sortedEntries(m reflect.Value) []mapEntry {
	entries := make([]mapEntry, 0, m.Len())
	for key, value := range m.Seq2() {
		entries = append(entries, mapEntry{key, value})
	}
	slices.SortFunc(entries, func(a, b mapEntry) int { return compareKeys(a.key, b.key) })
	return entries
}

func compareKeys(a, b reflect.Value) int {
	if a.Kind() == reflect.Interface {
		a, b = a.Elem(), b.Elem()
	}
	switch {
	case a.Kind() != b.Kind():
		return cmp.Compare(a.Kind(), b.Kind())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	}
	return 0
}

func (c javaConverter) newMap(entries []mapEntry, to javaType) (model.Handle, error) {
	var wanted [2]javaType
	for i := range wanted {
		var err error
		if wanted[i], err = c.typeArgument(c.t, to, i, len(wanted)); err != nil {
			return 0, err
		}
	}
	lib := c.library(c.t)
	result := lib.static(lib.choose(mapClasses, to.class), constructor+"()")
	put := lib.method(javaMap, "put", true)
	for _, entry := range entries {
		if lib.err != nil {
			return 0, lib.err
		}
		scope := c.t.OpenScope()
		key, err := c.part(entry.key, wanted[0])
		var value javaValue
		if err == nil {
			value, err = c.part(entry.value, wanted[1])
		}
		if err != nil {
			return 0, atKey(err, entry.key)
		}
		lib.invoke(put, result, key, value)
		c.t.CloseScope(scope)
	}
	if size := lib.virtual(result, javaMap, "size").bits.Int(); lib.err == nil && int(size) != len(entries) {
		return 0, errKeysCollide
	}
	return result.held, lib.err
}

var errKeysCollide = errors.New("two keys of the map would become one")

// collectionToGo takes all the elements in one call, so that a synchronized collection is seen whole.
func (c *goConverter) collectionToGo(collection javaValue, to reflect.Type) (reflect.Value, error) {
	lib := c.library(c.t)
	elements := lib.virtual(collection, javaCollection, "toArray()")
	if lib.err != nil {
		return reflect.Value{}, lib.err
	} else if elements.held.Get() == model.Null {
		return reflect.Value{}, c.mismatch(model.Null, "a collection's elements")
	}
	return c.arrayToGo(elements.held, layout.Ref, to)
}

// eachEntry calls visit with each key and value of a Map.
func (c *goConverter) eachEntry(m javaValue, visit func(key, value javaValue) error) error {
	const entryClass = javaMap + "$Entry"
	lib := c.library(c.t)
	entries := lib.virtual(lib.virtual(m, javaMap, "entrySet"), javaCollection, "iterator")
	hasNext, next := lib.method(javaIterator, "hasNext", true), lib.method(javaIterator, "next", true)
	getKey, getValue := lib.method(entryClass, "getKey", true), lib.method(entryClass, "getValue", true)
	for lib.invoke(hasNext, entries).bits.Bool() {
		scope := c.t.OpenScope()
		entry := lib.invoke(next, entries)
		if lib.err == nil && !getKey.Class().IsInstance(entry.held.Get()) {
			return c.mismatch(entry.held.Get(), entryClass)
		}
		if key, value := lib.invoke(getKey, entry), lib.invoke(getValue, entry); lib.err == nil {
			lib.err = visit(key, value)
		}
		c.t.CloseScope(scope)
	}
	return lib.err
}

func (c *goConverter) mapToGo(m javaValue, to reflect.Type) (reflect.Value, error) {
	result := reflect.MakeMap(to)
	return result, c.eachEntry(m, func(javaKey, javaValue javaValue) error {
		key, value, size := reflect.New(to.Key()).Elem(), reflect.New(to.Elem()).Elem(), result.Len()
		if err := c.store(key, javaKey.get(), layout.Ref); err != nil {
			return at(err, "[a key]")
		} else if !key.Comparable() {
			return at(c.mismatch(javaKey.held.Get(), "a key of a Go map"), "[a key]")
		}
		if err := c.store(value, javaValue.get(), layout.Ref); err != nil {
			return atKey(err, key)
		}
		if result.SetMapIndex(key, value); result.Len() == size {
			return atKey(errKeysCollide, key)
		}
		return nil
	})
}

var errOtherKey = errors.New("a key is no string")

// hasStringKeys reports whether each key of a Map is a String.
func (c *goConverter) hasStringKeys(m javaValue) (bool, error) {
	err := c.eachEntry(m, func(key, _ javaValue) error {
		if !c.Space.Known.String.IsInstance(key.held.Get()) {
			return errOtherKey
		}
		return nil
	})
	if errors.Is(err, errOtherKey) {
		return false, nil
	}
	return true, err
}

// nextElement advances an Iterator.
func (b *backend) nextElement(t *thread.Thread, held model.Handle) (any, error) {
	lib, iterator := b.library(t), javaValue{held: held}
	if !lib.virtual(iterator, javaIterator, "hasNext").bits.Bool() {
		return api.End{}, lib.err
	}
	element := lib.virtual(iterator, javaIterator, "next")
	if lib.err != nil {
		return nil, lib.err
	}
	return b.toResult(t, element.get(), layout.Ref, nil)
}
