package jvm

import (
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) arraycopy(_ *thread.Thread, a args) (value, error) {
	source, from, target, to, length := a.Ref(0), a.Int(1), a.Ref(2), a.Int(3), a.Int(4)
	if source == model.Null || target == model.Null {
		return 0, errNull
	}
	kind, shift := source.ClassMetadata().ElementKind, source.ClassMetadata().ElementShift
	if kind == 0 || kind != target.ClassMetadata().ElementKind {
		return 0, mismatch(n.Space.ClassOf(source), n.Space.ClassOf(target))
	}
	if from|to|length < 0 || length > source.Len()-from || length > target.Len()-to {
		return 0, n.outOfBounds(source, from, target, to, length)
	}
	if kind == layout.Ref && !model.IsSubtype(n.Space.Base, source.ClassOffset(), target.ClassOffset()) {
		return 0, n.copyChecking(source, from, target, to, length)
	}
	gc.Copy(target.ElementAt(to, shift), source.ElementAt(from, shift), int(length)<<shift, shift)
	if kind == layout.Ref {
		model.MarkCards(target.ElementAt(to, shift), int(length)<<shift)
	}
	return 0, nil
}

func (n *Natives) copyChecking(source model.Ref, from int32, target model.Ref, to, length int32) error {
	wanted := n.Space.ClassOf(target).Element()
	for i := range length {
		element := source.Element(from + i)
		if element != model.Null && !wanted.IsInstance(element) {
			given := n.Space.ClassOf(source).Element()
			if !wanted.IsSubtypeOf(given) {
				return model.ArrayStoreException.With("arraycopy: type mismatch: can not copy %s[] into %s[]", given, wanted)
			}
			return model.ArrayStoreException.With(
				"arraycopy: element type mismatch: can not cast one of the elements of %s[] to the type of the destination array, %s", given, wanted)
		}
		target.SetElement(to+i, element)
	}
	return nil
}

func elementName(array *model.Class) string {
	if array.Element().Primitive == 0 {
		return "object array"
	}
	return array.Element().Name()
}

func mismatch(source, target *model.Class) error {
	switch {
	case !source.IsArray():
		return model.ArrayStoreException.With("arraycopy: source type %s is not an array", source)
	case !target.IsArray():
		return model.ArrayStoreException.With("arraycopy: destination type %s is not an array", target)
	}
	return model.ArrayStoreException.With("arraycopy: type mismatch: can not copy %s[] into %s[]", elementName(source), elementName(target))
}

func (n *Natives) outOfBounds(source model.Ref, from int32, target model.Ref, to, length int32) error {
	what, index, array := "last destination", int64(to)+int64(length), target
	switch {
	case from < 0:
		what, index, array = "source", int64(from), source
	case to < 0:
		what, index = "destination", int64(to)
	case length < 0:
		return model.ArrayIndexOutOfBoundsException.With("arraycopy: length %d is negative", length)
	case length > source.Len()-from:
		what, index, array = "last source", int64(from)+int64(length), source
	}
	return model.ArrayIndexOutOfBoundsException.With("arraycopy: %s index %d out of bounds for %s[%d]",
		what, index, elementName(n.Space.ClassOf(array)), array.Len())
}
