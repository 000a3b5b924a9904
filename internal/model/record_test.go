package model

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/ir"
)

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return hasPointers(f.Type) })
	case reflect.Array:
		return hasPointers(t.Elem())
	}
	return t.Kind() > reflect.Complex128
}

// Go's collector would not see such a pointer, and a snapshot would keep it for another process.
func TestRecordsHaveNoGoPointers(t *testing.T) {
	for _, record := range []reflect.Type{
		reflect.TypeFor[Class](), reflect.TypeFor[Method](), reflect.TypeFor[Field](), reflect.TypeFor[Body](),
		reflect.TypeFor[linkedSite](), reflect.TypeFor[resolution](), reflect.TypeFor[Image](), reflect.TypeFor[classImage](),
		reflect.TypeFor[loaderImage](), reflect.TypeFor[moduleImage](), reflect.TypeFor[packageImage](), reflect.TypeFor[linkerImage](),
	} {
		if hasPointers(record) {
			t.Errorf("a %s has a Go pointer", record)
		}
	}
	if !hasPointers(reflect.TypeFor[Package]()) {
		t.Error("pointers are not found")
	}
}

func TestRecordsEndWithWhatTheirTablesFollow(t *testing.T) {
	for _, record := range []reflect.Type{reflect.TypeFor[Class](), reflect.TypeFor[Body]()} {
		if last := record.Field(record.NumField() - 1); last.Offset+last.Type.Size() != record.Size() {
			t.Errorf("%s has padding after %s", record, last.Name)
		}
	}
	if size := reflect.TypeFor[Body]().Size(); size%ir.InstrSize != 0 {
		t.Errorf("a Body has %d bytes, so instructions straddle cache lines", size)
	}
}

func TestIndexFindsWhatItWasMadeFrom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 100 {
		var entries []IndexEntry
		want := map[uint32][]uint32{}
		for value := range uint32(size) {
			hash := random.Uint32N(64) << random.Uint32N(28)
			entries, want[hash] = append(entries, IndexEntry{hash, value + 1}), append(want[hash], value+1)
		}
		want[1<<31|1] = nil
		index := MakeIndex(entries)
		for hash, values := range want {
			if got := slices.Collect(index.Find(hash)); !slices.Equal(got, values) {
				t.Fatalf("of %d entries, hash %#x has %v, want %v", size, hash, got, values)
			}
		}
	}
}
