package embedding

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/troupe-vm/troupe"
)

// bothWays runs a test with calls that stay on its goroutine, and with calls that are handed off.
func bothWays(t *testing.T, test func(*testing.T, context.Context)) {
	t.Run("lent", func(t *testing.T) { test(t, background) })
	t.Run("handed off", func(t *testing.T) { test(t, t.Context()) })
}

func TestValues(t *testing.T) {
	vm := newVM(t, troupe.WithOptions("-XX:GCStress=500"))
	bothWays(t, func(t *testing.T, ctx context.Context) {
		for _, v := range []any{
			nil, true, int8(-3), uint16(0xffff), int16(-5), int32(math.MinInt32), int64(math.MaxInt64), float32(-1.5), 2.25,
			"", "plain", "nul\x00 é € 😀", []byte{0, 255}, []byte{}, []bool{true, false}, []uint16{1}, []int16{-1}, []int32{1, -2},
			[]int64{1 << 40}, []float32{0.5}, []float64{-0.5}, []string{"a", "😀"}, [][]int32{{1}, nil}, [][]byte{{1}},
			[]any{int32(1), "two", nil, []any{3.0}},
		} {
			got(vm.CallStatic(ctx, "App", "echo", v)).is(t, v)
		}
		got(vm.CallStatic(ctx, "App", "echo", 1)).is(t, int32(1))
		got(vm.CallStatic(ctx, "App", "echo", 1<<40)).is(t, int64(1<<40))
		got(vm.CallStatic(ctx, "App", "echo", byte(255))).is(t, int8(-1))
		got(vm.CallStatic(ctx, "App", "echo", []int{1, 2})).is(t, []int32{1, 2})
		got(vm.CallStatic(ctx, "App", "echo", []string(nil))).is(t, nil)
		got(vm.CallStatic(ctx, "App", "echo", (*troupe.Object)(nil))).is(t, nil)
		got(vm.CallStatic(ctx, "App", "nothing")).is(t, nil)
		got(vm.CallStatic(ctx, "App", "narrow", -7)).is(t, int16(-7))
		got(vm.CallStatic(ctx, "App", "count", []any{"a", nil})).is(t, int32(2))
		got(vm.CallStatic(ctx, "java.lang.String", "format", "%d %s %.1f", 1, "b", 2.0)).is(t, "1 b 2.0")

		got(vm.CallStatic(ctx, "App", "narrow", 1<<20)).fails(t, "cannot use 1048576 as short")
		got(vm.CallStatic(ctx, "App", "add", int64(1), 2)).fails(t, "add(int, int)")
		got(vm.CallStatic(ctx, "App", "add", nil, 2)).fails(t, "cannot use null as int")
		got(vm.CallStatic(ctx, "App", "echo", []int{1 << 40})).fails(t, "as int")
		got(vm.CallStatic(ctx, "App", "echo", make(chan int))).fails(t, "no counterpart")
		got(vm.CallStatic(ctx, "App", "count", []any{1})).fails(t, "as java.lang.String")
		endless := []any{nil}
		endless[0] = endless
		got(vm.CallStatic(ctx, "App", "echo", endless)).fails(t, "too deeply")
		if cycle := must(vm.CallStatic(ctx, "App", "cycle")).([]any); !cycle[1].(*troupe.Object).InstanceOf("[Ljava.lang.Object;") {
			t.Errorf("an array that holds itself is %#v", cycle)
		}
	})
}

func TestOverloads(t *testing.T) {
	vm, ctx := newVM(t), background
	for want, calls := range map[string][][]any{
		"int": {{1}, {int8(1)}, {uint16(1)}}, "long": {{int64(1)}, {1 << 40}}, "double": {{float32(1)}},
		"Object": {{true}, {[]byte{}}, {must(vm.NewValue(ctx, 1))}}, "CharSequence": {{"s"}, {nil}},
		"int...2": {{1, 2, 3}, {1, []int32{2, 3}}},
	} {
		for _, args := range calls {
			got(vm.CallStatic(ctx, "App", "pick", args...)).is(t, want)
		}
	}
	got(vm.CallStatic(ctx, "App", "pick(J)Ljava/lang/String;", 1)).is(t, "long")
	got(vm.CallStatic(ctx, "App", "pick(Ljava/lang/Object;)", "s")).is(t, "Object")
	got(vm.CallStatic(ctx, "App", "vague", 1, 2)).fails(t, "ambiguous", "vague(java.lang.Integer, java.lang.Object)", "vague(java.lang.Object, java.lang.Integer)")
	got(vm.CallStatic(ctx, "App", "pick", "a", "b")).fails(t, "pick(long) as pick(J)Ljava/lang/String;", "pick(int, int[])")
	got(vm.CallStatic(ctx, "App", "pick(", 1)).fails(t, "pick(long)")
	got(vm.CallStatic(ctx, "App", "gret")).fails(t, "greet")
	got(vm.CallStatic(ctx, "App", "length", "private")).fails(t, "no public static method App.length")
	got(vm.CallStatic(ctx, "App", "<clinit>")).fails(t, "no public")
	got(vm.CallStatic(ctx, "jdk.internal.misc.VM", "isBooted")).fails(t, "does not export")
	for _, name := range []string{"Absent", "", "java/lang/Math", "[", "a..b"} {
		got(vm.CallStatic(ctx, name, "f")).throws(t, "java.lang.ClassNotFoundException")
	}

	got(got(vm.CallStatic(ctx, "App", "hidden")).object(t).Call(ctx, "apply", "s")).is(t, "public")
	list := got(vm.CallStatic(ctx, "java.util.List", "of", 1, 2)).object(t)
	got(got(list.Call(ctx, "iterator")).object(t).Call(ctx, "next")).is(t, int32(1))
	builder := got(vm.NewObject(ctx, "java.lang.StringBuilder(I)V", 4)).object(t)
	got(builder.Call(ctx, "append", uint16('c'))).object(t)
	got(builder.Call(ctx, "length")).is(t, int32(1))
	got(builder.Call(ctx, "compareTo", "s")).fails(t, "compareTo(java.lang.StringBuilder)")
	got(vm.NewObject(ctx, "java.lang.Number")).throws(t, "java.lang.InstantiationException")
}

func TestObjectsAndFields(t *testing.T) {
	vm, other, ctx := newVM(t), newVM(t), background
	app := got(vm.NewObject(ctx, "App", 3)).object(t)
	got(app.Get(ctx, "field")).is(t, int64(3))
	got(0, app.Set(ctx, "field", 1<<40)).is(t, 0)
	got(app.Get(ctx, "field")).is(t, int64(1<<40))
	got(0, app.Set(ctx, "field", "s")).fails(t, "App.field", "as long")
	got(0, vm.SetStatic(ctx, "App", "counter", 41)).is(t, 0)
	got(vm.CallStatic(ctx, "App", "next")).is(t, int32(42))
	got(other.GetStatic(ctx, "App", "counter")).is(t, int32(0))
	got(vm.GetStatic(ctx, "App", "CONSTANT")).is(t, "constant")
	got(0, vm.SetStatic(ctx, "App", "CONSTANT", "s")).fails(t, "final")
	got(vm.GetStatic(ctx, "App", "going")).fails(t, "no public static field", "counter")

	array := got(vm.NewValue(ctx, make([]int32, 2))).object(t)
	got(vm.CallStatic(ctx, "App", "fill", array)).is(t, nil)
	got(array.Get(ctx, "length")).is(t, int32(2))
	got(0, array.Set(ctx, "length", 3)).fails(t, "final")
	got(array.Value(ctx)).is(t, []int32{9, 9})

	got(other.CallStatic(ctx, "App", "echo", app)).fails(t, "another VM")
	app.Release()
	got(app.Get(ctx, "field")).fails(t, "released")
	got((*troupe.Object)(nil).Call(ctx, "toString")).fails(t, "null")
}

func TestHandlesAreFreed(t *testing.T) {
	vm, ctx := newVM(t), background
	for _, letGo := range []func(*troupe.Object){func(o *troupe.Object) { o.Release() }, func(*troupe.Object) {}} {
		object := must(vm.NewObject(ctx, "App"))
		reference := must(vm.NewObject(ctx, "java.lang.ref.WeakReference", object))
		got(0, vm.Collect(ctx)).is(t, 0)
		got(reference.Call(ctx, "refersTo", object)).is(t, true)
		letGo(object)
		runtime.GC()
		got(0, vm.Collect(ctx)).is(t, 0)
		got(reference.Call(ctx, "get")).is(t, nil)
	}
	megabyte := must(troupe.Func0[*troupe.Object](ctx, vm, "App", "megabyte"))
	for range 300 { // several heaps' worth, with nothing to make Go collect
		got(megabyte(ctx)).object(t)
	}
}

func TestCallsComeFromTheClassPath(t *testing.T) {
	services := filepath.Join(t.TempDir(), "META-INF/services")
	if err := errors.Join(os.MkdirAll(services, 0o755), os.WriteFile(filepath.Join(services, "java.lang.Object"), []byte("App"), 0o644)); err != nil {
		t.Fatal(err)
	}
	vm := newVM(t, troupe.WithClassPath(filepath.Join(services, "../..")))
	bothWays(t, func(t *testing.T, ctx context.Context) {
		got(got(vm.CallStatic(ctx, "java.lang.Class", "forName", "App")).object(t).Call(ctx, "getName")).is(t, "App")
		current := got(vm.CallStatic(ctx, "java.lang.Thread", "currentThread")).object(t)
		got(current.Call(ctx, "setContextClassLoader", nil)).is(t, nil)
		loader := got(vm.CallStatic(ctx, "java.util.ServiceLoader", "load", must(vm.CallStatic(ctx, "java.lang.Class", "forName", "java.lang.Object")))).object(t)
		got(got(loader.Call(ctx, "findFirst")).object(t).Call(ctx, "isPresent")).is(t, true)
		serialized := must(vm.CallStatic(ctx, "App", "serialize", must(vm.NewObject(ctx, "App$Point", 5)))).([]byte)
		in := got(vm.NewObject(ctx, "java.io.ObjectInputStream", bytes.NewReader(serialized))).object(t)
		got(got(in.Call(ctx, "readObject")).object(t).Call(ctx, "x")).is(t, int32(5))
	})
}

func TestTypedCalls(t *testing.T) {
	vm := newVM(t)
	bothWays(t, func(t *testing.T, ctx context.Context) {
		got(must(troupe.Func2[int, int, int](ctx, vm, "App", "add"))(ctx, -3, 1)).is(t, -2)
		got(must(troupe.Func2[int, int, int](ctx, vm, "App", "add"))(ctx, 1<<40, 1)).fails(t, "argument 1")
		got(must(troupe.Func2[float32, float64, float64](ctx, vm, "java.lang.Math", "max"))(ctx, 1.5, -1)).is(t, 1.5)
		got(must(troupe.Func1[byte, int8](ctx, vm, "App", "echo"))(ctx, 200)).is(t, int8(-56))
		got(must(troupe.Func1[string, int32](ctx, vm, "App", "echo"))(ctx, "s")).fails(t, "cannot use java.lang.String as Go's int32")
		got(must(troupe.Func1[[]int32, []int](ctx, vm, "App", "echo"))(ctx, []int32{4})).is(t, []int{4})
		got(must(troupe.Func0[troupe.Void](ctx, vm, "App", "nothing"))(ctx)).is(t, troupe.Void{})
		got(must(troupe.Func0[troupe.Void](ctx, vm, "App", "fail"))(ctx)).throws(t, "java.lang.IllegalStateException")
		text := got(must(troupe.Func1[string, *troupe.Object](ctx, vm, "App", "greet"))(ctx, "Go")).object(t)
		substring := must(troupe.Func3[*troupe.Object, int32, int32, string](ctx, vm, "java.lang.String", "substring"))
		got(substring(ctx, text, 0, 5)).is(t, "Hello")
		got(substring(ctx, nil, 0, 5)).throws(t, "java.lang.NullPointerException")
		app := got(must(troupe.Func1[int64, *troupe.Object](ctx, vm, "App", "<init>"))(ctx, 8)).object(t)
		got(substring(ctx, app, 0, 5)).fails(t, "cannot use App as java.lang.String")
		got(must(troupe.Func4[any, any, any, any, *troupe.Object](ctx, vm, "java.util.Map", "of"))(ctx, 1, "a", 2, app)).object(t)

		got(troupe.Func2[int32, int32, string](ctx, vm, "App", "add")).fails(t, "cannot be a Go string")
		got(troupe.Func2[int64, int32, int32](ctx, vm, "App", "add")).fails(t, "add(int, int)")
		got(troupe.Func0[int32](ctx, vm, "App", "nothing")).fails(t, "cannot be a Go int32")
		got(troupe.Func1[chan int, any](ctx, vm, "App", "echo")).fails(t, "no counterpart")
	})

	add := must(troupe.Func2[int32, int32, int32](background, vm, "App", "add"))
	hash, app := must(troupe.Func1[*troupe.Object, int64](background, vm, "App", "hashCode")), must(vm.NewObject(background, "App"))
	if allocations := testing.AllocsPerRun(1000, func() {
		must(add(background, 1000, 2000))
		must(hash(background, app))
	}); allocations != 0 {
		t.Errorf("a typed call makes %v allocations", allocations)
	}
}

func TestExceptions(t *testing.T) {
	vm, ctx := newVM(t), background
	got(vm.CallStatic(ctx, "App", "overflow")).throws(t, "java.lang.StackOverflowError")
	got(vm.CallStatic(ctx, "App", "exhaust")).throws(t, "java.lang.OutOfMemoryError")
	e := got(vm.CallStatic(ctx, "App", "fail")).exception(t, "java.lang.RuntimeException")
	got(e.Throwable().Call(ctx, "getMessage")).is(t, "outer")
	jdk := got(vm.CallStatic(ctx, "java.lang.Integer", "parseInt", "x")).exception(t, "java.io.Serializable")
	got(0, vm.Close(ctx)).is(t, 0)

	got(e.Error(), nil).is(t, "java.lang.IllegalStateException: outer")
	got(got(0, e.Unwrap()).exception(t, "java.io.IOException").Message, nil).is(t, "inner")
	got(e.InstanceOf("java.lang.Error"), nil).is(t, false)
	got(e.Throwable().Call(ctx, "getMessage")).failsWith(t, troupe.ErrClosed)
	got(0, fmt.Errorf("%s", fmt.Sprintf("%+v %+v", e, jdk))).fails(t,
		"\tat App.fail(App.java:", "Caused by: java.io.FileNotFoundException: inner", "at java.lang.Integer.parseInt(Integer.java:")
}

func TestStreamAdapters(t *testing.T) {
	vm, text := newVM(t), strings.Repeat("0123456789", 20_000)
	bothWays(t, func(t *testing.T, ctx context.Context) {
		var out bytes.Buffer
		got(vm.CallStatic(ctx, "App", "copy", iotest.DataErrReader(strings.NewReader(text)), bufio.NewWriter(&out))).is(t, int64(len(text)))
		got(vm.CallStatic(ctx, "App", "copy", bytes.NewBufferString("ab"), &out)).is(t, int64(2))
		got(out.String() == text+"ab", nil).is(t, true)
		broken := got(vm.CallStatic(ctx, "App", "copy", iotest.ErrReader(io.ErrClosedPipe), io.Discard))
		broken.throws(t, "java.io.IOException")
		broken.failsWith(t, io.ErrClosedPipe)
	})
}

func TestOptions(t *testing.T) {
	t.Setenv("JAVA_TOOL_OPTIONS", "-Dfrom=environment")
	jars := t.TempDir()
	if err := os.WriteFile(filepath.Join(jars, "a.jar"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	ctx, cancel := context.WithCancel(background)
	vm := must(troupe.New(ctx, troupe.WithClassPath(classes, jars+"/*"), troupe.WithOptions("-Dkey=value"), troupe.WithMaxHeap(32<<20),
		troupe.WithStdout(&stdout), troupe.WithStderr(&stderr), troupe.WithStdin(strings.NewReader("liné\n"))))
	defer vm.Close(background)
	cancel()
	property := must(troupe.Func1[string, string](background, vm, "java.lang.System", "getProperty"))
	got(property(background, "key")).is(t, "value")
	got(property(background, "from")).failsWith(t, troupe.ErrNull)
	got(property(background, "java.class.path")).is(t, classes+":"+jars+"/a.jar")
	got(got(vm.CallStatic(background, "java.lang.Runtime", "getRuntime")).object(t).Call(background, "maxMemory")).is(t, int64(32<<20))
	got(vm.CallStatic(background, "App", "readLine")).is(t, "liné")
	got(vm.CallStatic(background, "App", "writeRaw")).is(t, nil)
	got(0, vm.RunMain(background, "App", "a", "b c")).is(t, 0)
	got(0, vm.RunMain(background, "App$Instance")).is(t, 0)
	got(0, vm.RunMain(background, "Lib")).fails(t, "no main method")
	got(stdout.String()+stderr.String(), nil).is(t, "raw channel é😀a|b cinstance!")

	got(troupe.New(ctx)).failsWith(t, context.Canceled)
	got(troupe.New(background, troupe.WithClassPath("absent.jar"))).failsWith(t, os.ErrNotExist)
	got(troupe.New(background, troupe.WithClassPath("absent/*"))).failsWith(t, os.ErrNotExist)
	got(troupe.New(background, troupe.WithOptions("-Xnonsense"))).fails(t, "-Xnonsense")
	got(troupe.New(background, troupe.WithJavaHome(jars))).fails(t, jars)
	got(troupe.New(background, troupe.WithPoolSize(0))).fails(t, "at least 1")
	got(troupe.New(background, troupe.WithNative("App", "enter", 3))).fails(t, "want a function")
	got(troupe.New(background, troupe.WithNative("app/Main", "enter", func() {}))).fails(t, "app.Main")
	got(troupe.New(background, troupe.WithOptions("--add-modules=absent"), troupe.WithStdout(nil))).fails(t, "module system")
}
