package jni

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	. "github.com/troupe-vm/troupe/internal/arch/amd64"
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/codecache"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// place lays out the C arguments of a native method.
func place(flags uint16, descriptor string) (args []cArgument, stackBytes, handleBytes int32) {
	space := must(model.NewSpace(0, 0))
	defer space.Close()
	boot := must(space.NewLoader(model.Null, "boot"))
	class := must(boot.NewClass(model.ClassOrigin{Name: "Test", Loader: boot, Package: boot.Package("")}))
	m := must(class.NewMethod("test", descriptor, flags, nil))
	n := &nativeMethod{method: m, parameters: parameterKinds(m)}
	return n.placeArguments(must(model.NewBody(m, ir.Native(m.Signature()))))
}

func TestArgumentsFollowSystemV(t *testing.T) {
	names := map[Reg]string{RSI: "rsi", RDX: "rdx", RCX: "rcx", R8: "r8", R9: "r9"}
	for _, c := range []struct {
		descriptor, want string
		stack, handles   int32
	}{
		{"()V", "rsi", 0, 1},
		{"(Ljava/lang/String;D)I", "rsi rdx xmm0", 0, 2},
		{"(FIDJ)V", "rsi xmm0 rdx xmm1 rcx", 0, 1},
		{"(ZBCSI[I)V", "rsi rdx rcx r8 r9 sp+0 sp+8", 16, 2},
		{"(DDDDDDDDFI)V", "rsi xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 sp+0 rdx", 8, 1},
		{"(JJJJJF)V", "rsi rdx rcx r8 r9 sp+0 xmm0", 8, 1},
	} {
		args, stack, handles := place(classfile.AccStatic, c.descriptor)
		var got []string
		for _, arg := range args {
			switch r := arg.register.(type) {
			case Reg:
				got = append(got, names[r])
			case XMM:
				got = append(got, fmt.Sprintf("xmm%d", int(r)))
			default:
				got = append(got, fmt.Sprintf("sp+%d", arg.stack))
			}
		}
		if strings.Join(got, " ") != c.want || stack != c.stack || handles != c.handles*model.HandleSize {
			t.Errorf("%s goes to %v, with %d bytes of stack and %d of handles; want %+v", c.descriptor, got, stack, handles, c)
		}
	}
}

// TestCGetsTheArgumentsOfTheJavaFrame runs the stub's loads, and reads the result as a C function would.
func TestCGetsTheArgumentsOfTheJavaFrame(t *testing.T) {
	const (
		descriptor        = "(JLA;DLA;IFLA;LA;)V" // the last two references go on the stack
		context, handles  = 0x10000, 0x20000      // the code only computes addresses from these
		object, null, big = 0x77, 0, 5 << 40
	)
	double, float := math.Float64bits(1.5), uint64(math.Float32bits(2.5))
	handle := func(i uint64) uint64 { return handles + i*model.HandleSize }
	parameters := []uint64{big, 0, object, double, 0, null, 9, float, object, null} // by slot
	wantInts := []uint64{context + uint64(layout.ContextNative), handle(0), big, handle(1), 0, 9, handle(3), 0}

	var ints, floats []uint64
	function := must(gate.NewTable(1, func(_ int, f *gate.Frame) {
		ints, floats = nil, []uint64{f.FloatArg(0), f.FloatArg(1)}
		for i := range wantInts {
			ints = append(ints, f.Arg(i))
		}
	}, func(reason any, stack []byte) { t.Errorf("%v\n%s", reason, stack) }))
	cache, frame := must(codecache.New(mem.PageSize)), must(mem.Map(mem.PageSize))
	t.Cleanup(func() { _, _, _ = function.Close(), cache.Close(), frame.Unmap() })

	for flags, slots := range map[uint16][]uint64{classfile.AccStatic: parameters, 0: append([]uint64{object}, parameters...)} {
		for i, value := range slots {
			mem.Slice[uint64](frame.Start, len(slots)+1)[len(slots)-i] = value
		}
		args, stackBytes, _ := place(flags, descriptor)
		w, saved := new(transition.Writer), []Reg{abi.Frame, firstHandle, abi.Context}
		for _, r := range saved {
			w.Push(r)
		}
		w.Sub(S64, RSP, Imm(mem.AlignUp(stackBytes, 16)))
		w.Mov(S64, abi.Frame, Imm64(frame.Start))
		w.Mov(S32, firstHandle, Imm(handles))
		w.Mov(S32, abi.Context, Imm(context))
		loadArguments(w, args)
		w.CallC(function.Entry(0))
		w.Add(S64, RSP, Imm(mem.AlignUp(stackBytes, 16)))
		for _, r := range slices.Backward(saved) {
			w.Pop(r)
		}
		w.Ret()
		gate.Call(must(cache.Install(w.Finish())))
		if !slices.Equal(ints, wantInts) || !slices.Equal(floats, []uint64{double, float}) {
			t.Errorf("with flags %#x, C gets %x and %x; want %x and %x", flags, ints, floats, wantInts, []uint64{double, float})
		}
	}
}

func TestNarrowIgnoresUndefinedBits(t *testing.T) {
	const dirty = 0xdead_beef_1234_8080
	for kind, want := range map[layout.Kind]model.Value{
		layout.Boolean: 1, layout.Byte: model.Int(-0x80), layout.Short: model.Int(-0x7f80), layout.Char: 0x8080,
		layout.Int: 0x1234_8080, layout.Float: 0x1234_8080, layout.Long: dirty, layout.Double: dirty,
	} {
		if got := narrow(dirty, kind); got != want {
			t.Errorf("%c is %#x, want %#x", kind, got, want)
		}
	}
}
