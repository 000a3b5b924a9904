package intrinsic

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Unsafe has well over a hundred accessors that take a base object and an offset, so a grammar
// stands for their rows. A name is a verb, a type and a suffix, and the verb and the type fix the descriptor:
//
//	compareAndExchange Long Acquire   (Ljava/lang/Object;JJJ)J
//
// The forms that take a byte order, and the atomic ones for types narrower than an int, have no
// intrinsic. The JDK builds them from those that have.

const unsafeClass = "jdk/internal/misc/Unsafe"

// Order is how an access is ordered against other accesses, as in VarHandle.
type Order uint8

// The orders, weakest first.
const (
	Plain Order = iota
	Opaque
	Acquire
	Release
	Volatile
)

type accessType struct {
	name, descriptor string
}

var accessTypes = [...]accessType{
	{"Int", "I"}, {"Long", "J"}, {"Reference", object}, {"Boolean", "Z"}, {"Byte", "B"},
	{"Char", "C"}, {"Short", "S"}, {"Float", "F"}, {"Double", "D"},
}

// Sets of types, as their kinds.
const (
	anyType       = "IJLZBCSFD"
	atomicTypes   = "IJL"
	summableTypes = "IJ"
	multibyte     = "IJCS"
)

type suffix struct {
	name  string
	order Order
}

type verb struct {
	name     string
	id       ID
	values   int    // how many follow the offset
	result   string // "" for the type of the access
	kinds    string
	suffixes []suffix
}

var (
	updateSuffixes = []suffix{{"", Volatile}, {"Acquire", Acquire}, {"Release", Release}}

	verbs = [...]verb{
		{"get", Get, 0, "", anyType, []suffix{{"", Plain}, {"Opaque", Opaque}, {"Acquire", Acquire}, {"Volatile", Volatile}}},
		{"put", Put, 1, "V", anyType, []suffix{{"", Plain}, {"Opaque", Opaque}, {"Release", Release}, {"Volatile", Volatile}}},
		{"get", Get, 0, "", multibyte, []suffix{{"Unaligned", Plain}}},
		{"put", Put, 1, "V", multibyte, []suffix{{"Unaligned", Plain}}},
		{"compareAndSet", CompareAndSet, 2, "Z", atomicTypes, []suffix{{"", Volatile}}},
		{"weakCompareAndSet", CompareAndSet, 2, "Z", atomicTypes, []suffix{{"", Volatile}, {"Plain", Plain}, {"Acquire", Acquire}, {"Release", Release}}},
		{"compareAndExchange", CompareAndExchange, 2, "", atomicTypes, updateSuffixes},
		{"getAndAdd", GetAndAdd, 1, "", summableTypes, updateSuffixes},
		{"getAndSet", GetAndSet, 1, "", atomicTypes, updateSuffixes},
	}
)

func (v *verb) serves(t accessType) bool { return strings.IndexByte(v.kinds, t.descriptor[0]) >= 0 }

func (v *verb) descriptor(t accessType) string {
	result := v.result
	if result == "" {
		result = t.descriptor
	}
	return "(" + object + "J" + strings.Repeat(t.descriptor, v.values) + ")" + result
}

func findAccessor(name, descriptor string) Intrinsic {
	for i := range verbs {
		v := &verbs[i]
		afterVerb, ok := strings.CutPrefix(name, v.name)
		if !ok {
			continue
		}
		for _, t := range accessTypes {
			afterType, ok := strings.CutPrefix(afterVerb, t.name)
			if !ok || !v.serves(t) {
				continue
			}
			n := slices.IndexFunc(v.suffixes, func(s suffix) bool { return s.name == afterType })
			if n >= 0 && descriptor == v.descriptor(t) {
				return Intrinsic{ID: v.id, Kind: layout.KindOf(t.descriptor), Order: v.suffixes[n].order}
			}
		}
	}
	return Intrinsic{}
}

func allAccessors(yield func(Method) bool) {
	for _, v := range verbs {
		for _, t := range accessTypes {
			for _, s := range v.suffixes {
				if v.serves(t) && !yield(Method{unsafeClass, v.name + t.name + s.name, v.descriptor(t)}) {
					return
				}
			}
		}
	}
}
