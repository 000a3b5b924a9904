package nativebridge

import (
	"debug/elf"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/jdk/contract"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/diagnose"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/nativebridge/internal/ffm"
	"github.com/troupe-vm/troupe/nativebridge/internal/jni"
	"github.com/troupe-vm/troupe/nativebridge/internal/jvm"
	"github.com/troupe-vm/troupe/thread"
)

// vmModules has the modules with native methods that a VM supplies. Flight Recorder's
// and JVMCI's modules are left out, since Troupe supplies none of theirs.
var vmModules = []string{"java.base", "java.instrument", "java.management", "java.rmi", "jdk.attach", "jdk.management", "jdk.management.agent"}

func TestEachNativeIsAccountedFor(t *testing.T) {
	home := jdktest.Home(t)
	// Finding a native only looks in tables, so empty parts will do.
	parts := &vm.VM{Space: &model.Space{}, Options: &options.Options{}, Classes: &classloader.Registry{}, Threads: &thread.Group{}}
	b := &Bridge{builtIn: jvm.New(parts), replaced: new(jni.Bridge).Natives()}
	maps.Copy(b.replaced, new(ffm.Linker).Natives())
	b.Provide(new(diagnose.Tools), &management.Beans{VM: parts})
	exported := exportedSymbols(t, home.LibDir())

	for _, m := range nativeMethods(t, home.Modules()) {
		members := contract.MembersOf(m.Class().Name())
		listed := func(use contract.Use) bool {
			return slices.ContainsFunc(members, func(c contract.Member) bool { return c.Is(use) && c.Name == m.Name() && c.Descriptor == m.Descriptor() })
		}
		inGo, inC := b.findInGo(m) != nil, isExported(exported, m)
		var problem string
		switch {
		case listed(contract.Native):
			if !inGo {
				problem = "is listed as implemented in Go, but is not"
			}
		case listed(contract.Unsupported):
			// The management beans bind these to a function that throws.
			if inC && !inGo {
				problem = "is listed as unsupported, but a C library exports it"
			}
		case inGo:
			problem = "is implemented in Go, but is not listed"
		case !inC && !listed(contract.Registered):
			problem = "has no implementation, and is not listed as unsupported"
		}
		if problem != "" {
			t.Errorf("%s.%s%s %s", m.Class().Name(), m.Name(), m.Descriptor(), problem)
		}
	}
}

// nativeMethods returns the native methods of vmModules, with only what binding looks at.
func nativeMethods(t *testing.T, path string) (methods []*model.Method) {
	t.Helper()
	image, err := jimage.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = image.Close() })
	space, err := model.NewSpace(0, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = space.Close() })
	boot, _ := space.NewLoader(model.Null, "boot") // it allocates nothing
	for module, name := range image.All() {
		if !slices.Contains(vmModules, module) || !strings.HasSuffix(name, ".class") || name == "module-info.class" {
			continue
		}
		data, _, err := image.Find(module, name)
		if err != nil {
			t.Fatal(err)
		}
		file, err := classfile.Parse(data, classfile.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		class, err := boot.NewClass(model.ClassOrigin{Name: file.Name(), Loader: boot, Package: boot.Package("")})
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range file.Methods {
			if m.Flags&classfile.AccNative != 0 {
				method, err := class.NewMethod(file.Utf8(m.Name), file.Utf8(m.Descriptor), m.Flags, nil)
				if err != nil {
					t.Fatal(err)
				}
				methods = append(methods, method)
			}
		}
	}
	if len(methods) == 0 {
		t.Fatal("the image has no native methods")
	}
	return methods
}

// exportedSymbols returns what the libraries in dir define. HotSpot's is in a folder below.
func exportedSymbols(t *testing.T, dir string) map[string]bool {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.so"))
	if err != nil {
		t.Fatal(err)
	}
	exported := map[string]bool{}
	for _, path := range paths {
		file, err := elf.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		symbols, err := file.DynamicSymbols()
		_ = file.Close()
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, symbol := range symbols {
			if symbol.Section != elf.SHN_UNDEF {
				exported[symbol.Name] = true
			}
		}
	}
	return exported
}

func isExported(exported map[string]bool, m *model.Method) bool {
	return slices.ContainsFunc(jni.SymbolsOf(m.Class().Name(), m.Name(), m.Descriptor()), func(symbol string) bool { return exported[symbol] })
}
