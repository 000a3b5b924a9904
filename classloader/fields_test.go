package classloader_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/classloader/internal/fakevm"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func TestInstanceFieldLayout(t *testing.T) {
	const ref = " Ljava/lang/Object;"
	type offsets = map[string]int32
	for _, test := range []struct {
		name    string
		classes hierarchy // the last is C
		want    offsets
		size    int32
		refs    []int32
	}{
		{"no fields", hierarchy{{"class C", "static s J"}}, offsets{}, 8, nil},
		{
			"primitives by falling size, then references",
			hierarchy{{"class C", "r" + ref, "b B", "i I", "l J", "s S"}},
			offsets{"l": 8, "i": 16, "s": 20, "b": 22, "r": 24}, 32, []int32{24},
		},
		{
			"equal sizes keep their order",
			hierarchy{{"class C", "z F", "a I", "m F"}},
			offsets{"z": 8, "a": 12, "m": 16}, 24, nil,
		},
		{
			"small fields fill the gap before a long",
			hierarchy{{"class A", "a B"}, {"class C extends A", "l J", "i I", "s S", "b B"}},
			offsets{"l": 16, "i": 12, "s": 10, "b": 9}, 24, nil,
		},
		{
			"a field takes the smallest gap in a superclass",
			hierarchy{{"class A", "a B"}, {"class B extends A", "l J", "s S"}, {"class C extends B", "b B"}},
			offsets{"b": 9}, 24, nil,
		},
		{
			"references come first after a reference",
			hierarchy{{"class A", "a" + ref}, {"class C extends A", "i I", "r" + ref}},
			offsets{"r": 12, "i": 16}, 24, []int32{8, 12},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			vm := fakevm.New(t)
			test.classes.link(vm)
			c, got := vm.Boot.Find("C"), offsets{}
			for f := range c.Fields.All {
				if !f.IsStatic() {
					got[f.Name()] = f.Offset
				}
			}
			if !maps.Equal(got, test.want) || c.Metadata.Size != test.size {
				t.Errorf("got %v in %d bytes, want %v in %d", got, c.Metadata.Size, test.want, test.size)
			}
			if refs := mem.Slice[int32](vm.Space.At(c.Metadata.RefOffsets), int(c.Metadata.RefCount)); !slices.Equal(refs, test.refs) {
				t.Errorf("the collector follows %v, want %v", refs, test.refs)
			}
		})
	}
}

func TestStaticReferencesLeadTheMirror(t *testing.T) {
	vm := fakevm.New(t)
	c, start := vm.Class("class C", "static l J", "static a [I", "static b [I"), vm.Space.Known.Class.Metadata.Size
	for name, want := range map[string]int32{"a": 0, "b": 4, "l": 8} {
		if got := c.Field(name).Offset - start; got != want {
			t.Errorf("%s lies %d bytes after Class's own fields, want %d", name, got, want)
		}
	}
	if size := c.Mirror().Size(); size != int(start)+16 {
		t.Errorf("the mirror has %d bytes, want %d", size, start+16)
	}
}
