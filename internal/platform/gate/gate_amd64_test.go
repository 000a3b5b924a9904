package gate

import (
	"bytes"
	"math"
	"runtime"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/troupe-vm/troupe/internal/arch/amd64"
	"github.com/troupe-vm/troupe/internal/platform/codecache"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func driver(t testing.TB, name string) mem.Addr {
	t.Helper()
	handle, err := purego.Dlopen(gatetest.Compile(t, "testdata/driver.c"), purego.RTLD_NOW)
	if err != nil {
		t.Fatal(err)
	}
	return SymbolIn(mem.Addr(handle), name)
}

func newTable(t testing.TB, n int, handler func(int, *Frame)) *Table {
	t.Helper()
	table, err := NewTable(n, handler, func(value any, stack []byte) { t.Errorf("%v\n%s", value, stack) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = table.Close() })
	return table
}

func install(t testing.TB, code []byte) mem.Addr {
	t.Helper()
	cache, err := codecache.New(len(code))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cache.Close() })
	addr, err := cache.Install(code)
	if err != nil {
		t.Fatal(err)
	}
	return addr
}

func increment(_ int, f *Frame) { f.Return(f.Arg(0) + 1) }

// addPairs adds the arguments of the driver's weigh, and returns their weight.
func addPairs(v *Invocation, pairs int) (weight float64) {
	v.Int(uint64(pairs))
	for i := 1; i <= pairs; i++ {
		v.Int(uint64(3 * i))
		v.Float(math.Float64bits(float64(i) / 2))
		weight += 3.5 * float64(i*i)
	}
	return weight
}

func weigh(pairs uint64, args VaList) uint64 {
	sum := 0.0
	for i := 1.0; i <= float64(pairs); i++ {
		sum += i * float64(args.Int())
		sum += i * math.Float64frombits(args.Float())
	}
	return math.Float64bits(sum)
}

func TestMixedArgumentsInBothDirections(t *testing.T) {
	table := newTable(t, 2, func(slot int, f *Frame) {
		if slot == 0 {
			f.Return(weigh(f.Arg(0), f.Args(1)))
		} else {
			f.Return(weigh(f.Arg(0), VaListAt(mem.Addr(f.Arg(1)))))
		}
	})
	inC, asVaList := driver(t, "weigh"), driver(t, "as_va_list")
	for pairs := range MaxArguments / 2 {
		for _, fn := range []mem.Addr{inC, table.Entry(0), asVaList} {
			var v Invocation
			if fn == asVaList {
				v.Int(uint64(table.Entry(1)))
			}
			want := addPairs(&v, pairs)
			if _, got := v.Call(fn, nil); math.Float64frombits(got) != want {
				t.Fatalf("%d pairs weigh %v, want %v", pairs, math.Float64frombits(got), want)
			}
		}
	}
}

func TestIntegerArgumentsOverflowToAnAlignedStack(t *testing.T) {
	misalignment := driver(t, "misalignment")
	args := []uintptr{10, 11, 12, 13, 14, 15, 16, 17, 18}
	table := newTable(t, len(args), func(slot int, f *Frame) {
		if rest := f.Args(slot); rest.Int() == f.Arg(slot) {
			f.Return(f.Arg(slot))
		}
	})
	for i, want := range args {
		if got := Call(table.Entry(i), args[:i+1]...); got != want {
			t.Errorf("argument %d is %d", i, got)
		}
		if off := Call(misalignment, args[:i+1]...); off != 0 {
			t.Errorf("%d arguments leave the stack off by %d", i+1, off)
		}
	}
}

//go:noinline
func useStack(depth int) byte {
	var pad [1024]byte
	if depth > 0 {
		pad[depth%len(pad)] = useStack(depth - 1)
	}
	return pad[0]
}

func TestResultsSurviveAMovingStack(t *testing.T) {
	var table *Table
	table = newTable(t, 1, func(_ int, f *Frame) {
		useStack(int(1000 - 10*f.Arg(0)))
		runtime.GC()
		if n := f.Arg(0); n > 0 {
			f.Return(n + uint64(Call(table.Entry(0), uintptr(n-1))))
		}
	})
	var v Invocation
	v.Int(100)
	if rax, xmm0 := v.Call(table.Entry(0), nil); rax != 5050 || xmm0 != 5050 {
		t.Errorf("got %d and %d", rax, xmm0)
	}
}

func TestForeignThreadsKeepTheirMUntilTheyExit(t *testing.T) {
	onThreads, table := driver(t, "repeat_on_threads"), newTable(t, 1, increment)
	if !runtimeBindsMs() {
		t.Error("Ms are not kept bound")
	}
	before := runtime.NumGoroutine()
	for range 20 {
		if sum := Call(onThreads, uintptr(table.Entry(0)), 100, 16); sum != 16*5050 {
			t.Fatalf("sum is %d", sum)
		}
	}
	if after := runtime.NumGoroutine(); after > before {
		t.Errorf("%d goroutines became %d", before, after)
	}
}

func TestPanicStopsAtTheGate(t *testing.T) {
	var value any
	var stack []byte
	table, err := NewTable(1, func(int, *Frame) { panic("lost") }, func(v any, s []byte) { value, stack = v, s })
	if err != nil {
		t.Fatal(err)
	}
	if got := Call(table.Entry(0), 7); got != 0 || value != "lost" || !bytes.Contains(stack, []byte(t.Name()+".func1")) {
		t.Errorf("returned %d after %v at\n%s", got, value, stack)
	}
	if err := table.Close(); err != nil {
		t.Error(err)
	}
}

func TestGeneratedCodeEntersTheGate(t *testing.T) {
	table := newTable(t, 4, func(slot int, f *Frame) { *mem.Addr(f.Arg(0)).U64() = uint64(slot) })
	var a amd64.Assembler
	a.Mov(amd64.S64, TokenRegister, amd64.Imm64(table.Token(3)))
	a.Mov(amd64.S64, amd64.RAX, amd64.Imm64(Address()))
	a.Jmp(amd64.RAX)
	word := Malloc(8)
	defer Free(word)
	Call(install(t, a.Finish()), uintptr(word))
	if *word.U64() != 3 {
		t.Errorf("reached slot %d", *word.U64())
	}
}

func TestCopiedEntriesOutliveTheirTable(t *testing.T) {
	table := newTable(t, 2, increment)
	second := install(t, table.Code()) + EntrySize
	if got := Call(second, 1); got != 2 {
		t.Errorf("open table returned %d", got)
	}
	if err := table.Close(); err != nil {
		t.Fatal(err)
	}
	newTable(t, 2, increment) // takes the same place in the registry
	if got := Call(second, 1); got != 0 {
		t.Errorf("closed table returned %d", got)
	}
}

func TestLibc(t *testing.T) {
	text := Realloc(CString("troupe"), 1<<20)
	defer Free(text)
	if n := Call(Symbol("strlen"), uintptr(text)); n != 6 || text.CString() != "troupe" {
		t.Errorf("%q has length %d", text.CString(), n)
	}
	if Symbol("no_such_symbol") != 0 || Symbol("strlen\x00x") != 0 || Malloc(math.MaxInt) != 0 {
		t.Error("a failure gave an address")
	}
}

func TestCrossingsAllocateNothing(t *testing.T) {
	entry := newTable(t, 1, increment).Entry(0)
	if n := testing.AllocsPerRun(100, func() {
		Call(entry, 1, 2, 3, 4, 5, 6, 7, 8)
		var v Invocation
		addPairs(&v, 10)
		v.Call(entry, nil)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkCrossing(b *testing.B) {
	var a amd64.Assembler
	a.Ret()
	empty, entry := install(b, a.Finish()), uintptr(newTable(b, 1, increment).Entry(0))
	repeat, onThreads := driver(b, "repeat"), driver(b, "repeat_on_threads")
	b.Run("Run", func(b *testing.B) {
		for b.Loop() {
			Run(empty, nil)
		}
	})
	b.Run("Call", func(b *testing.B) {
		for b.Loop() {
			Call(empty, 1, 2, 3)
		}
	})
	b.Run("Invocation", func(b *testing.B) {
		for b.Loop() {
			var v Invocation
			addPairs(&v, 1)
			v.Call(empty, nil)
		}
	})
	b.Run("Entry", func(b *testing.B) { Call(repeat, entry, uintptr(b.N)) })
	b.Run("ForeignEntry", func(b *testing.B) { Call(onThreads, entry, uintptr(b.N), 1) })
}
