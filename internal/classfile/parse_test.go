package classfile_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
)

const sample = `public sealed class Sample<T> implements Cloneable {
	static final double HALF = 0.5;
	final int notStatic = 1;
	@SuppressWarnings("x") @Deprecated(since = "1") @SafeVarargs
	static <E> Runnable run(long n, E... rest) throws Exception {
		try {
			class Local {}
			return () -> {};
		} catch (Error e) { return null; }
	}
	static final class Leaf extends Sample<String> {}
	record Pair(int left, java.util.List<String> right) {}
}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func parse(t testing.TB, data []byte) *classfile.File {
	t.Helper()
	f, err := classfile.Parse(data, classfile.Options{})
	must(t, err)
	return f
}

func compileSample(t testing.TB) map[string]*classfile.File {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(jdktest.Compile(t, sample), "*.class"))
	must(t, err)
	files := map[string]*classfile.File{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		f := parse(t, data)
		files[f.Name()] = f
	}
	return files
}

func TestAccessors(t *testing.T) {
	files := compileSample(t)
	f := files["Sample"]
	equal(t, []string{f.SuperName(), f.ClassName(f.Interfaces[0]), f.SourceFile(), f.Signature()}, []string{
		"java/lang/Object", "java/lang/Cloneable", "Sample.java", "<T:Ljava/lang/Object;>Ljava/lang/Object;Ljava/lang/Cloneable;",
	})
	equal(t, f.Bits(f.ConstantValue(&f.Fields[0])), math.Float64bits(0.5))
	equal(t, f.ConstantValue(&f.Fields[1]), 0)
	equal(t, f.ClassName(f.PermittedSubclasses()[0]), "Sample$Leaf")
	equal(t, len(f.NestMembers()), 3)
	equal(t, len(f.InnerClasses()), 4)
	equal(t, f.Attribute("Record"), nil)

	run := &f.Methods[1]
	equal(t, slices.Collect(f.Annotations(run)), []string{"Ljava/lang/Deprecated;", "Ljava/lang/SafeVarargs;"})
	equal(t, f.MemberAttribute(run, "Deprecated"), []byte{})
	equal(t, f.ClassName(f.Exceptions(run)[0]), "java/lang/Exception")
	code, _ := f.Code(run)
	equal(t, f.ClassName(code.Handlers[0].CatchType), "java/lang/Error")
	equal(t, f.LineNumber(run, 1), 8)
	equal(t, f.LocalVariables(&code)[2], classfile.LocalVariable{Length: 9, Slot: 2, Name: "rest", Descriptor: "[Ljava/lang/Object;"})
	bootstrap, name, _ := f.Dynamic(uint16(code.Bytecode[2]))
	handle, args := f.Bootstrap(bootstrap)
	kind, ref := f.MethodHandle(handle)
	_, factory, _ := f.MemberRef(ref)
	equal(t, []string{name, factory, f.MethodType(args[0])}, []string{"run", "metafactory", "()V"})
	equal(t, kind, classfile.RefInvokeStatic)

	f = files["Sample$1Local"]
	_, method := f.EnclosingMethod()
	name, _ = f.NameAndType(method)
	equal(t, []string{name, f.ClassName(f.NestHost())}, []string{"run", "Sample"})
	equal(t, f.PermittedSubclasses(), nil)

	f = files["Sample$Pair"]
	components, _ := f.RecordComponents()
	equal(t, f.MemberSignature(&components[1]), "Ljava/util/List<Ljava/lang/String;>;")
	parameters, _ := f.MethodParameters(&f.Methods[0])
	equal(t, f.Utf8(parameters[1].Name), "right")

	for n := range len(f.Bytes()) {
		for _, trusted := range []bool{false, true} {
			_, err := classfile.Parse(f.Bytes()[:n], classfile.Options{Trusted: trusted})
			if err == nil || err.Error() != "java/lang/ClassFormatError: Truncated class file" {
				t.Fatalf("first %d bytes: %v", n, err)
			}
		}
	}
}

func TestLineNumberPrefersTheFirstExactAndTheLastNearEntry(t *testing.T) {
	c := classtest.New("C", classfile.Java8)
	c.AddMethod(classfile.AccStatic, "m", "()V", c.Code(0, 0, "nop, line 1, line 2, nop, return"))
	f := parse(t, c.Bytes())
	for bci, want := range []int{-1, 1, 2, -1} {
		equal(t, f.LineNumber(&f.Methods[0], bci), want)
	}
}

func TestOldFilesAreReadByTheirOwnRules(t *testing.T) {
	c := classtest.New("I", classfile.Java4)
	c.Flags = classfile.AccInterface | classfile.AccModule
	c.AddMethod(classfile.AccNative, "<clinit>", "()V", c.Code(0, 0, "return"))
	c.AddAttribute("Signature", c.Utf8("x"), 0)
	f := parse(t, c.Bytes())
	equal(t, f.Flags, classfile.AccInterface|classfile.AccAbstract)
	equal(t, f.Methods[0].Flags, classfile.AccStatic)
	equal(t, f.Signature(), "")
}

func TestDescriptors(t *testing.T) {
	const descriptor = "(J[[DLa)b;Z)[La);"
	equal(t, slices.Collect(classfile.Parameters(descriptor)), []string{"J", "[[D", "La)b;", "Z"})
	equal(t, classfile.Result(descriptor), "[La);")
	equal(t, classfile.ParameterSlots(descriptor), 5)
}

// startupClasses returns the classes that the JDK lists as needed to start.
func startupClasses(t testing.TB) (classes [][]byte) {
	t.Helper()
	home := jdktest.Home(t)
	image, err := jimage.Open(home.Modules())
	must(t, err)
	t.Cleanup(func() { must(t, image.Close()) })
	list, err := os.ReadFile(filepath.Join(home.LibDir(), "classlist"))
	must(t, err)
	for name := range strings.Lines(string(list)) {
		if data, ok, _ := image.Find("java.base", strings.TrimSpace(name)+".class"); ok {
			classes = append(classes, data)
		}
	}
	return classes[:450]
}

func TestTrustedParseAllocatesLittle(t *testing.T) {
	for _, data := range startupClasses(t) {
		n := testing.AllocsPerRun(3, func() {
			_, err := classfile.Parse(data, classfile.Options{Trusted: true})
			must(t, err)
		})
		if n > 7 {
			t.Errorf("%s: %v allocations", parse(t, data).Name(), n)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	classes := startupClasses(b)
	for name, trusted := range map[string]bool{"trusted": true, "checked": false} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, err := classfile.Parse(classes[i%len(classes)], classfile.Options{Trusted: trusted}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range compileSample(f) {
		f.Add(file.Bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, trustedErr := classfile.Parse(data, classfile.Options{Trusted: true})
		file, err := classfile.Parse(data, classfile.Options{})
		if err == nil {
			must(t, trustedErr)
			readEverything(t, file)
		} else if !errors.As(err, new(*classfile.Error)) {
			t.Errorf("not a Java error: %v", err)
		}
	})
}

// readEverything calls the accessors, none of which may panic on a checked file.
func readEverything(t *testing.T, f *classfile.File) {
	t.Helper()
	for n := range f.PoolSize() {
		i := uint16(n)
		f.Bits(i)
		f.MemberRef(i)
		f.MethodHandle(i)
		if bootstrap, name, _ := f.Dynamic(i); name != "" {
			handle, _ := f.Bootstrap(bootstrap)
			equal(t, f.Tag(handle), classfile.TagMethodHandle)
		}
	}
	f.InnerClasses()
	f.EnclosingMethod()
	f.NestMembers()
	components, _ := f.RecordComponents()
	for _, m := range slices.Concat(f.Fields, f.Methods, components) {
		for descriptor := range f.Annotations(&m) {
			equal(t, descriptor != "", true)
		}
		f.MemberSignature(&m)
	}
	for _, m := range f.Methods {
		classfile.Result(f.Utf8(m.Descriptor))
		f.MethodParameters(&m)
		f.Exceptions(&m)
		code, ok := f.Code(&m)
		equal(t, ok, m.Flags&(classfile.AccAbstract|classfile.AccNative) == 0)
		f.LineNumber(&m, 0)
		f.LocalVariables(&code)
	}
}
