package intrinsic

import (
	"testing"

	"github.com/troupe-vm/troupe/internal/layout"
)

func TestFind(t *testing.T) {
	const base = "(Ljava/lang/Object;J"
	for m, want := range map[Method]Intrinsic{
		{"java/lang/Math", "min", "(JJ)J"}:                                {Min, layout.Long, Plain},
		{"java/lang/StrictMath", "sqrt", "(D)D"}:                          {Sqrt, layout.Double, Plain},
		{"java/lang/Math", "sqrt", "(F)F"}:                                {},
		{"java/lang/Integer", "min", "(II)I"}:                             {},
		{"Other", "getInt", base + ")I"}:                                  {},
		{unsafeClass, "getInt", base + ")I"}:                              {Get, layout.Int, Plain},
		{unsafeClass, "getInt", "(J)I"}:                                   {},
		{unsafeClass, "getInt", base + ")J"}:                              {},
		{unsafeClass, "getIntRelease", base + ")I"}:                       {},
		{unsafeClass, "getCharUnaligned", base + ")C"}:                    {Get, layout.Char, Plain},
		{unsafeClass, "getCharUnaligned", base + "Z)C"}:                   {},
		{unsafeClass, "putBooleanVolatile", base + "Z)V"}:                 {Put, layout.Boolean, Volatile},
		{unsafeClass, "getAndAddLongAcquire", base + "J)J"}:               {GetAndAdd, layout.Long, Acquire},
		{unsafeClass, "weakCompareAndSetIntPlain", base + "II)Z"}:         {CompareAndSet, layout.Int, Plain},
		{unsafeClass, "compareAndSetByte", base + "BB)Z"}:                 {},
		{unsafeClass, "getAndSetReference", base + object + ")" + object}: {GetAndSet, layout.Ref, Volatile},
	} {
		if got := Find(m.Class, m.Name, m.Descriptor); got != want {
			t.Errorf("%v is %v, want %v", m, got, want)
		}
	}
}

func TestEachRowIsFoundAndEachIDHasARow(t *testing.T) {
	var used [Count]bool
	seen := map[Method]bool{}
	for m := range All() {
		id := Find(m.Class, m.Name, m.Descriptor).ID
		if id == None || seen[m] {
			t.Errorf("%v is not found, or is listed twice", m)
		}
		used[id], seen[m] = true, true
	}
	for id := None + 1; id < Count; id++ {
		if !used[id] {
			t.Errorf("no method has ID %d", id)
		}
	}
}
