package gc

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// exhaust holds byte arrays until the heap is full, drops them, and returns the bytes that it held.
func (vm *fakeVM) exhaust(length int32) (held int) {
	defer vm.main.CloseScope(vm.main.OpenScope())
	for chain := vm.main.Hold(model.Null); ; {
		link, err := vm.New(vm.main, vm.node)
		if err == nil {
			link.SetRef(nodeLeft, chain.Get())
			chain.Set(link)
			link, err = vm.NewArray(vm.main, vm.bytes, length)
		}
		if errors.Is(err, ErrHeapFull) {
			return held
		}
		chain.Get().SetRef(nodeRight, must(link, err))
		held += nodeSize + link.Size()
	}
}

func TestLiveDataCanFillTheHeap(t *testing.T) {
	for _, flags := range []string{"-Xmx2m", "-Xmx32m", "-Xmx32m -Xmn30m", "-Xmx33333333 -Xms32000k"} {
		vm := newVM(t, nil, strings.Fields(flags)...)
		limit := int(vm.Stats().Max)
		for _, length := range []int32{0, 1500, 2100, 8000, 300_000, 3 << 20} {
			if held := vm.exhaust(length); held > limit || held+int(length) < limit*97/100 {
				t.Errorf("%s: arrays of %d fill %d of %d bytes", flags, length, held, limit)
			}
			if _, err := vm.NewArray(vm.main, vm.bytes, int32(limit*9/10)); err != nil {
				t.Errorf("%s: after arrays of %d: %v", flags, length, err)
			}
			if s := vm.Stats(); s.Used > s.Committed || s.Committed > s.Max {
				t.Errorf("%s: %+v", flags, s)
			}
		}
	}
}

// Copying reads pairs of words, and the addresses after eden may not be committed.
func TestLastObjectOfEdenIsCopied(t *testing.T) {
	const odd, even = 8, 0 // lengths that make three words, and two
	vm := newVM(t, nil, "-Xmx1g")
	first, c := vm.newNode(1), vm.main.Context
	for left := uint64(0); vm.eden.free() > 0 || left != 3*wordSize; left = c.AllocEnd - c.AllocTop {
		must(vm.NewArray(vm.main, vm.bytes, []int32{odd, even}[left/wordSize%2]))
	}
	first.Get().SetRef(nodeLeft, must(vm.NewArray(vm.main, vm.bytes, odd)))
	if vm.run(young); first.Get().Ref(nodeLeft).Len() != odd || vm.Stats().Young.Count != 1 {
		t.Error("the array is lost, or was not the last")
	}
}

func TestArrayLengths(t *testing.T) {
	vm := newVM(t, nil, "-Xmx8m")
	for length, want := range map[int32]string{
		-3:                "java.lang.NegativeArraySizeException: -3",
		math.MaxInt32 - 1: "java.lang.OutOfMemoryError: Requested array size exceeds VM limit",
		math.MaxInt32 - 2: "java.lang.OutOfMemoryError: Java heap space",
	} {
		if _, err := vm.NewArray(vm.main, vm.objects, length); err == nil || err.Error() != want {
			t.Errorf("length %d gives %v, want %s", length, err, want)
		}
	}
}

func TestEveryHeapFitsItsSpace(t *testing.T) {
	for _, heap := range []int64{2 << 20, 1<<30 + 1, 28 << 30, options.LargestHeap} {
		for _, nursery := range []int64{0, 1, heap - 1} {
			if got := Reserve(&options.Options{MaxHeap: heap, NurserySize: nursery}); got < heap || got > model.MaxHeapReserve {
				t.Errorf("a heap of %d with a nursery of %d reserves %d", heap, nursery, got)
			}
		}
	}
}

func TestObjectsAgeBeforePromotion(t *testing.T) {
	vm := newVM(t, nil, "-Xmx64m")
	node := vm.newNode(7)
	vm.run(young)
	if !vm.isYoung(node.Get()) {
		t.Error("one collection promotes an object")
	}
	for range maxAge {
		vm.run(young)
	}
	if vm.isYoung(node.Get()) || node.Get().Int(nodeID) != 7 {
		t.Error("a lasting object is not promoted")
	}
}

func TestHeapGrowsAndShrinks(t *testing.T) {
	vm := newVM(t, nil, "-Xmx1g")
	small := vm.Stats().Committed
	array := vm.main.Hold(must(vm.NewArray(vm.main, vm.bytes, 300<<20)))
	if s := vm.Stats(); small > 64<<20 || s.Committed < 300<<20 {
		t.Errorf("the heap grows from %d to %d", small, s.Committed)
	}
	array.Set(model.Null)
	vm.Collect(vm.main, "Test")
	if s := vm.Stats(); s.Committed > small || s.Old.PeakUsed < 300<<20 || vm.old.touched > vm.old.start+mem.Addr(small) {
		t.Errorf("the heap stays large: %+v", s)
	}
	vm.releaseFreePages()
	if vm.old.touched != vm.old.start {
		t.Error("an idle heap keeps its free pages")
	}
}

func TestStressCollectsAndLogs(t *testing.T) {
	var log bytes.Buffer
	vm := newVM(t, &log, "-Xmx16m", "-XX:GCStress=10", "-Xlog:gc")
	stale := must(vm.New(vm.main, vm.node))
	for range 79 {
		must(vm.New(vm.main, vm.node))
	}
	if s := vm.Stats(); s.Young.Count+s.CyclePauses.Count != 7 || s.CyclePauses.Count != 1 || s.Full.Count != 1 || vm.main.Allocated.Load() != 80*nodeSize {
		t.Errorf("80 allocations of %d bytes in all give %+v", vm.main.Allocated.Load(), s)
	}
	if *stale.At(0).U64() != poisonWord {
		t.Error("freed memory is not poisoned")
	}
	if text := log.String(); strings.Count(text, "\n") != 8 || strings.Count(text, "Pause Young (Stress)") != 6 {
		t.Errorf("the log is\n%s", text)
	}
}

func TestStrings(t *testing.T) {
	vm := newVM(t, nil, "-Xmx16m", "-XX:GCStress=1")
	for text, units := range map[string][]uint16{
		"": {}, "ab": {'a', 'b'}, "\xc0\x80é": {0, 0xe9}, "a€": {'a', 0x20ac}, "\xed\xa0\x80": {0xd800},
	} {
		s := vm.main.Hold(must(vm.NewString(vm.main, text)))
		if vm.Text(s.Get()) != text || !slices.Equal(vm.UTF16(s.Get()), units) {
			t.Errorf("%q comes back as %q", text, vm.Text(s.Get()))
		}
		if _, coder := vm.contents(s.Get()); (coder == utf16) != (len(units) > 0 && slices.Max(units) > 0xff) {
			t.Errorf("%q has coder %d", text, coder)
		}
		if must(vm.InternString(vm.main, s)) != s.Get() {
			t.Errorf("%q is not its own interned string", text)
		}
		vm.run(young)
		if must(vm.Intern(vm.main, text)) != s.Get() {
			t.Errorf("%q is interned twice", text)
		}
	}
	plain := vm.main.Hold(must(vm.Intern(vm.main, "A")))
	if overlong := must(vm.Intern(vm.main, "\xc1\x81")); overlong != plain.Get() {
		t.Error("two spellings of a text are interned apart")
	}
}

func TestInternedStringsDie(t *testing.T) {
	vm := newVM(t, nil, "-Xmx2m")
	for i := range 200_000 {
		must(vm.Intern(vm.main, strconv.Itoa(i)))
	}
	if n := vm.interned.used; n > 1<<16 {
		t.Errorf("the table has %d entries", n)
	}
}

func TestCopyOverlaps(t *testing.T) {
	const size = 8192
	region, rng := must(mem.Map(size)), rand.New(rand.NewPCG(1, 2))
	got := region.Start.Bytes(size)
	for range 2000 {
		for i := range got {
			got[i] = byte(i * 7 / 5)
		}
		want, shift := bytes.Clone(got), uint8(rng.IntN(4))
		draw := func() int { return rng.IntN(1<<rng.IntN(10)) << shift }
		to, from, n := draw(), draw(), draw()
		copy(want[to:to+n], want[from:])
		Copy(region.Start+mem.Addr(to), region.Start+mem.Addr(from), n, shift)
		if !bytes.Equal(got, want) {
			t.Fatalf("%d bytes from %d to %d, with shift %d", n, from, to, shift)
		}
	}
	if err := region.Unmap(); err != nil {
		t.Error(err)
	}
}
