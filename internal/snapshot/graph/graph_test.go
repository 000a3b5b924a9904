package graph

import (
	"bytes"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"
)

type owner struct{ callback func() }

type node struct {
	sync.Mutex
	name     string
	weights  []uint16
	none     []int
	empty    []*node
	next     atomic.Pointer[node]
	byName   map[string]*node
	pair     [2]*node
	page     *[2]*node
	owner    *owner
	view     []byte
	address  uintptr
	callback func()
}

func TestRoundTrip(t *testing.T) {
	before, after := []byte("the region"), []byte("the region")
	first, second := &owner{func() {}}, new(owner)
	a := &node{name: "a", weights: []uint16{1, 2, 3, 4}[:3], empty: []*node{}, owner: first, view: before[4:6], address: uintptr(unsafe.Pointer(&before[2]))}
	b := &node{name: "b", weights: []uint16{5}, byName: map[string]*node{"a": a, "": nil}, pair: [2]*node{a, a}, page: &[2]*node{1: a}}
	a.next.Store(b)
	a.byName = b.byName

	var file bytes.Buffer
	if err := Save(&file, a, Outside(first), RegionOf(before)); err != nil {
		t.Fatal(err)
	}
	if _, err := Load[node](bytes.NewReader(file.Bytes()[:file.Len()-1]), Outside(second), RegionOf(after)); err == nil {
		t.Error("half a graph is loaded")
	}
	x, err := Load[node](&file, Outside(second), RegionOf(after))
	if err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	y := x.next.Load()
	x.weights, x.byName["new"] = append(x.weights, 9), y
	for claim, holds := range map[string]bool{
		"values are kept":              x.name == "a" && y.name == "b" && reflect.DeepEqual(x.weights, []uint16{1, 2, 3, 9}),
		"appending spoils no other":    reflect.DeepEqual(y.weights, []uint16{5}),
		"nil and empty stay apart":     x.none == nil && x.empty != nil && len(x.empty) == 0,
		"sharing and cycles are kept":  y.pair == [2]*node{x, x} && *y.page == [2]*node{1: x} && y.byName["a"] == x && y.byName["new"] == y && len(y.byName) == 3,
		"what is outside is relocated": x.owner == second && &x.view[0] == &after[4] && cap(x.view) == cap(a.view) && x.address == uintptr(unsafe.Pointer(&after[2])),
	} {
		if !holds {
			t.Errorf("it is not so that %s", claim)
		}
	}
}

func TestWhatCannotBeSaved(t *testing.T) {
	for _, n := range []*node{{callback: func() {}}, {address: 1}, {owner: &owner{func() {}}}} {
		if err := Save(new(bytes.Buffer), n); err == nil || !strings.Contains(err.Error(), "cannot be saved") {
			t.Errorf("saving %+v gives %v", n, err)
		}
	}
}
