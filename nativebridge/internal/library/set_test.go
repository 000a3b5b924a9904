package library

import (
	"debug/elf"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func javaHome(t testing.TB) string { return jdktest.Home(t).Dir }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openAt returns a Set whose JVM_ActiveProcessorCount answers cpus.
func openAt(t testing.TB, home string, cpus uint64) (s *Set) {
	t.Helper()
	s, err := Open(home, func(symbol int, f *gate.Frame) {
		if name := s.Symbols()[symbol]; name != "JVM_ActiveProcessorCount" {
			t.Errorf("unexpected call of %s", name)
		}
		f.Return(cpus)
	}, func(value any, stack []byte) { t.Errorf("%v\n%s", value, stack) })
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func open(t testing.TB, cpus uint64) *Set { return openAt(t, javaHome(t), cpus) }

func function(t testing.TB, s *Set, library, name string) mem.Addr {
	t.Helper()
	handle, err := s.Load(filepath.Join(s.dir, library))
	check(t, err)
	fn := s.Lookup(handle, name)
	if fn == 0 {
		t.Fatalf("%s lacks %s", library, name)
	}
	return fn
}

func cString(t *testing.T, s string) uintptr {
	text := gate.CString(s)
	t.Cleanup(func() { gate.Free(text) })
	return uintptr(text)
}

func mappings(t *testing.T) string {
	maps, err := os.ReadFile("/proc/self/maps")
	check(t, err)
	return string(maps)
}

func TestSymbolsAreWhatTheJDKImports(t *testing.T) {
	s := open(t, 1)
	want := []string{"JNI_CreateJavaVM", "JNI_GetCreatedJavaVMs", "JNI_GetDefaultJavaVMInitArgs"}
	libraries, _ := filepath.Glob(filepath.Join(s.dir, "*.so"))
	for _, path := range libraries {
		file, err := elf.Open(path)
		check(t, err)
		imports, err := file.ImportedSymbols()
		check(t, errors.Join(err, file.Close()))
		for _, symbol := range imports {
			if symbol.Library == jvmName && s.Lookup(s.jvm, symbol.Name) == 0 {
				t.Errorf("%s needs %s", path, symbol.Name)
			}
			if strings.HasPrefix(symbol.Name, "JVM_") {
				want = append(want, symbol.Name)
			}
		}
	}
	slices.Sort(want)
	if want = slices.Compact(want); !slices.Equal(s.Symbols(), want) {
		t.Errorf("got %v\nwant %v", s.Symbols(), want)
	}
	first := s.Lookup(s.jvm, want[0])
	for i, name := range s.Symbols() {
		if offset := s.Lookup(s.jvm, name) - first; offset != mem.Addr(i)*gate.EntrySize {
			t.Errorf("%s is %d bytes after the first symbol, and not at entry %d", name, offset, i)
		}
	}
}

func TestSetsAreSeparateAndLeaveNothingBehind(t *testing.T) {
	sets := []*Set{open(t, 100), open(t, 101), open(t, 102)}
	statics := map[mem.Addr]bool{}
	for i, s := range sets {
		if s.InPlace() != (i == 0) {
			t.Errorf("set %d: InPlace is %t", i, s.InPlace())
		}
		// libzip comes first, to bring libjava in as a dependency.
		if crc := gate.Call(function(t, s, "libzip.so", "Java_java_util_zip_CRC32_update"), 0, 0, 0, 'a'); uint32(crc) != 0xe8b7be43 {
			t.Errorf("set %d: CRC is %#x", i, crc)
		}
		if cpus := gate.Call(function(t, s, "libjava.so", "Java_java_lang_Runtime_availableProcessors")); int(int32(cpus)) != 100+i {
			t.Errorf("set %d reached the handler of %d", i, cpus)
		}
		statics[function(t, s, "libjava.so", "JNU_ThrowByName")] = true
		for _, name := range []string{"nio", "jimage", "management_ext", "instrument", "jdwp", "verify", "syslookup"} {
			_, err := s.Load(filepath.Join(s.dir, "lib"+name+".so"))
			check(t, err)
		}
		if hotspot, _ := s.Load(filepath.Join(s.dir, "server", jvmName)); hotspot != s.jvm || s.Lookup(0, "JVM_Halt") != 0 {
			t.Errorf("set %d: libjvm.so is not its own, or is global", i)
		}
	}
	if maps := mappings(t); len(statics) != len(sets) || strings.Contains(maps, "server/libjvm.so") || strings.Contains(maps, "rwx") {
		t.Errorf("%d copies of libjava, with mappings\n%s", len(statics), maps)
	}
	for _, s := range sets {
		check(t, s.Close())
	}
	if maps := mappings(t); strings.Contains(maps, "jvm.so") || strings.Contains(maps, "java.so") {
		t.Errorf("still mapped:\n%s", maps)
	}
	if _, err := sets[0].Load(filepath.Join(sets[0].dir, "libjava.so")); !errors.Is(err, ErrClosed) {
		t.Errorf("Load after Close: %v", err)
	}
	if !open(t, 1).InPlace() {
		t.Error("the real names were not freed")
	}
}

func TestConcurrentSets(t *testing.T) {
	var vms sync.WaitGroup
	for i := range uint64(8) {
		vms.Go(func() {
			t.Run("vm", func(t *testing.T) {
				fn := function(t, open(t, i), "libjava.so", "Java_java_lang_Runtime_availableProcessors")
				if got := uint32(gate.Call(fn)); got != uint32(i) {
					t.Errorf("VM %d reached VM %d", i, got)
				}
			})
		})
	}
	vms.Wait()
}

func TestForeignLibraries(t *testing.T) {
	s, path := open(t, 1), gatetest.Compile(t, "testdata/plugin.c", "-Wl,-z,lazy")
	handle, err := s.Load(path)
	check(t, err)
	if got := int32(gate.Call(s.Lookup(handle, "plugin_answer"))); got != 42 || s.Lookup(0, "plugin_answer") != 0 {
		t.Errorf("the answer is %d, or is global", got)
	}
	s.Unload(handle)
	s.Unload(handle)
	if strings.Contains(mappings(t), path) {
		t.Error("still mapped")
	}
}

func TestCopyFindsBundledDependency(t *testing.T) {
	home := t.TempDir()
	check(t, os.Mkdir(filepath.Join(home, "lib"), 0o700))
	check(t, os.Symlink(filepath.Join(javaHome(t), "lib/libjava.so"), filepath.Join(home, "lib/libjava.so")))
	check(t, os.Rename(gatetest.Compile(t, "testdata/plugin.c", "-Wl,-z,lazy,-soname,libplugin.so"), filepath.Join(home, "libplugin.so")))
	check(t, os.Rename(gatetest.Compile(t, "testdata/client.c", "-L"+home, "-lplugin", "-Wl,-rpath,$ORIGIN/.."), filepath.Join(home, "lib/libclient.so")))
	open(t, 1)
	if got := int32(gate.Call(function(t, openAt(t, home, 1), "libclient.so", "client_answer"))); got != 43 {
		t.Errorf("the answer is %d", got)
	}
}

func TestErrors(t *testing.T) {
	for _, s := range []*Set{open(t, 1), open(t, 1)} {
		for _, path := range []string{filepath.Join(t.TempDir(), "libnone.so"), filepath.Join(s.dir, "libnone.so")} {
			if _, err := s.Load(path); err == nil || !strings.HasPrefix(err.Error(), path+": cannot open shared object file") {
				t.Errorf("Load(%s): %v", path, err)
			}
		}
	}
	if _, err := Open(t.TempDir(), nil, nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("Open of an empty directory: %v", err)
	}
}

func TestJioPrintsToBuffers(t *testing.T) {
	s := open(t, 1)
	buffer := cString(t, strings.Repeat("x", 32))
	// libjava has a jio_snprintf of its own, which calls our jio_vsnprintf.
	for _, library := range []string{jvmName, "libjava.so"} {
		for _, c := range []struct {
			size   uint64
			result int32
			text   string
		}{{12, 11, "1 2 3 4 2.5"}, {11, -1, "1 2 3 4 2."}, {0, -1, "1 2 3 4 2."}} {
			var call gate.Invocation
			for _, arg := range []uint64{uint64(buffer), c.size, uint64(cString(t, "%d %d %d %d %.1f")), 1, 2, 3, 4} {
				call.Int(arg)
			}
			call.Float(math.Float64bits(2.5))
			result, _ := call.Call(function(t, s, library, "jio_snprintf"), nil)
			if text := mem.Addr(buffer).CString(); int32(result) != c.result || text != c.text {
				t.Errorf("%s, %d bytes: %d, %q", library, c.size, int32(result), text)
			}
		}
	}
}

func TestJioPrintsToStreams(t *testing.T) {
	s, path := open(t, 1), filepath.Join(t.TempDir(), "out")
	stream := gate.Call(gate.Symbol("fopen"), cString(t, path), cString(t, "w"))
	defer gate.Call(gate.Symbol("fclose"), stream)
	for _, library := range []string{jvmName, "libjava.so"} {
		if n := int32(gate.Call(function(t, s, library, "jio_fprintf"), stream, cString(t, "<%d>"), 7)); n != 3 {
			t.Errorf("%s printed %d bytes", library, n)
		}
	}
	if text, err := os.ReadFile(path); string(text) != "<7><7>" {
		t.Errorf("the file holds %q, %v", text, err)
	}
}

func BenchmarkStart(b *testing.B) {
	home := javaHome(b)
	start := func(libraries ...string) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				s, err := Open(home, nil, nil)
				check(b, err)
				for _, name := range libraries {
					_, err := s.Load(filepath.Join(s.dir, name))
					check(b, err)
				}
				check(b, s.Close())
			}
		}
	}
	b.Run("Symbols", func(b *testing.B) {
		for b.Loop() {
			_, err := jvmSymbols(filepath.Join(home, "lib"))
			check(b, err)
		}
	})
	b.Run("Open", start())
	b.Run("InPlace", start("libjava.so"))
	open(b, 1)
	b.Run("Copy", start("libjava.so"))
}
