package model

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSpace(t *testing.T) *Space {
	s := must(NewSpace(mem.PageSize, 0))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// object makes up the nth reference. Nothing here looks inside an object.
func (s *Space) object(n int) Ref { return Ref(s.Heap.Start + mem.Addr(n)*layout.ObjectAlign) }

// collect is a full collection in which only roots lead to objects, beyond those given.
func (s *Space) collect(reachable ...Ref) {
	marked := map[layout.NarrowRef]bool{}
	for _, object := range reachable {
		marked[object.Narrow()] = true
	}
	mark := func(root *layout.NarrowRef) { marked[*root] = true }
	s.VisitRoots(StrongRoots, mark)
	undecided := s.AllLoaderData()
	for before := 0; len(undecided) != before; {
		before = len(undecided)
		undecided = slices.DeleteFunc(undecided, func(d *LoaderData) bool {
			needed := d.IsNeeded(func(stored layout.NarrowRef) bool { return marked[stored] })
			if needed {
				d.visitRoots(RootClass|RootConstant, mark)
			}
			return needed
		})
	}
	s.Unload(undecided)
}

func TestMetadataIsReusedCleanAndNeverShared(t *testing.T) {
	type block struct {
		owner Ref
		bytes []byte
		fill  byte
	}
	s, random := newSpace(t), rand.New(rand.NewPCG(1, 1))
	var blocks []block
	var alive []Ref
	var peak int64
	for n := range 3000 {
		loader := must(s.NewLoader(s.object(n), ""))
		for range random.IntN(4) {
			size := 1 + random.IntN(1<<random.IntN(15))
			b := block{s.object(n), must(loader.Arena.Allocate(size)).Bytes(size), byte(1 + n%255)}
			if bytes.Count(b.bytes, []byte{0}) != size {
				t.Fatalf("loader %d was given metadata that is not zero", n)
			}
			copy(b.bytes, bytes.Repeat([]byte{b.fill}, size))
			blocks = append(blocks, b)
		}
		alive, peak = append(alive, s.object(n)), max(peak, s.MetadataUsed())
		if n%50 != 0 {
			continue
		}
		alive = slices.DeleteFunc(alive, func(Ref) bool { return random.IntN(2) == 0 })
		blocks = slices.DeleteFunc(blocks, func(b block) bool { return !slices.Contains(alive, b.owner) })
		s.collect(alive...)
		for _, b := range blocks {
			if bytes.Count(b.bytes, []byte{b.fill}) != len(b.bytes) {
				t.Fatalf("a live loader's metadata was overwritten before loader %d", n)
			}
		}
	}
	if span := int64(s.MetadataEnd() - layout.Metadata); span > 2*peak {
		t.Errorf("metadata spans %d bytes, though at most %d were in use", span, peak)
	}
	s.collect()
	if s.MetadataUsed() != 0 || len(s.free) != 1 {
		t.Errorf("with every loader gone, %d bytes are in use and there are %d holes", s.MetadataUsed(), len(s.free))
	}
}

func TestArenaFailsAtTheEndOfItsRange(t *testing.T) {
	arena := newSpace(t).NewArena()
	if _, err := arena.Allocate(layout.Heap); !errors.Is(err, ErrMetadataFull) {
		t.Errorf("got %v", err)
	}
	must(arena.Allocate(1))
}

func TestLoaderDataLivesOnlyThroughLiveLoaderData(t *testing.T) {
	s := newSpace(t)
	var loaders []*Loader
	for n := range 6 {
		loaders = append(loaders, must(s.NewLoader(s.object(n), string(rune('a'+n)))))
	}
	for from, to := range map[int]int{2: 1, 1: 0, 3: 4, 4: 3} { // a chain against the order, and a cycle
		must(loaders[from].NewRoot(s.object(to)))
	}
	loaders[5].MakePermanent()
	var unloaded string
	s.Unloading.Listen(func(dead Unloading) {
		for _, l := range dead.Loaders {
			unloaded += l.Name
		}
	})
	s.collect(s.object(2))
	if unloaded != "de" {
		t.Errorf("unloaded %q, want the cycle alone", unloaded)
	}
	s.collect()
	if unloaded != "deabc" {
		t.Errorf("unloaded %q, want all but the immortal one", unloaded)
	}
	if l := must(s.NewLoader(s.object(9), "")); l.ID >= loaders[5].ID {
		t.Errorf("a new loader has number %d, though lower ones are free", l.ID)
	}
}
