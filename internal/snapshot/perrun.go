package snapshot

import (
	"fmt"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
)

// This file lists where the JDK keeps per-run state, and clears it before a snapshot is saved.

// perRun lists the classes that are initialized again in each run, as are their subclasses. With each are the static
// fields whose values survive, because a step of the boot that a restored VM skips has set them.
var perRun = map[string][]string{
	// Properties, and values derived from them.
	"java/lang/System":                  {"bootLayer"},
	"jdk/internal/misc/VM":              {"javaLangInvokeInited"},
	"jdk/internal/util/StaticProperty":  nil,
	"jdk/internal/util/SystemProps":     nil,
	"jdk/internal/util/SystemProps$Raw": nil,
	"sun/launcher/LauncherHelper":       nil,
	// The class path. The loaders themselves stay, in ArchivedClassLoaders.
	"jdk/internal/loader/ClassLoaders": nil,
	"jdk/internal/loader/URLClassPath": nil,
	catalog:                            nil,
	"sun/net/util/IPAddressUtil":       nil,
	// The directory, the standard streams, and the IDs that C holds for them.
	"java/io/File":             nil,
	"java/io/FileDescriptor":   nil,
	"java/io/FileInputStream":  nil,
	"java/io/FileOutputStream": nil,
	"java/io/RandomAccessFile": nil,
	"java/io/UnixFileSystem":   nil,
	// Threads and signals.
	"java/lang/Terminator":               nil,
	"java/lang/Thread$ThreadIdentifiers": nil,
	"java/lang/ref/Finalizer":            nil,
	"jdk/internal/misc/Signal":           nil,
	// The salt that orders Set.of and Map.of.
	"java/util/ImmutableCollections": {"archivedObjects"},
}

// ClassLoaders refuses to register a ServicesCatalog twice, so that class's statics are reset. It is the only
// per-run class whose instances are saved, so Bootstrap initializes it before any of them can be used.
const catalog = "jdk/internal/module/ServicesCatalog"

// lazilySet lists static fields that are cleared, in classes that stay initialized.
var lazilySet = map[string]string{
	"java/lang/ClassLoader":                  "scl",
	"java/nio/charset/Charset":               "defaultCharset",
	"jdk/internal/reflect/ReflectionFactory": "config",
}

func resetPerRunState(vm *vm.VM, builtIn func(*model.Method) bool) error {
	system := vm.Classes.SystemLoader().Object.Get()
	vm.Space.ClassOf(system).Field("ucp").Set(system, model.Null.Value())
	for c := range vm.Space.Classes.All() {
		if c.State() != model.Initialized {
			continue
		}
		if isPerRun(c) {
			classloader.Uninitialize(c, perRun[c.Name()]...)
			continue
		}
		if field, ok := lazilySet[c.Name()]; ok {
			c.Field(field).Set(model.Null, model.Null.Value())
		}
		for m := range c.Methods.All {
			if m.IsNative() && m.Body.Load() != nil && !builtIn(m) {
				return fmt.Errorf("this JDK's boot calls C in %s, which a snapshot would not do again", m.External())
			}
		}
	}
	return nil
}

func isPerRun(c *model.Class) bool {
	for ; c != nil; c = c.Super() {
		if _, listed := perRun[c.Name()]; listed {
			return true
		}
	}
	return false
}

// checkSaveable fails for an object that holds per-run state, which means that the lists above do not fit this JDK.
func checkSaveable(vm *vm.VM, object, holder model.Ref) error {
	c := vm.Space.ClassOf(object)
	if (c.State() == model.Initialized || c.Name() == catalog) && !c.IsSubtypeOf(vm.Space.Known.Thread) && c.Name() != "java/nio/DirectByteBuffer" {
		return nil
	}
	where := "a constant"
	if holder != model.Null {
		where = vm.Space.ClassOf(holder).String()
		if vm.Space.ClassOf(holder) == vm.Space.Known.Class {
			where = vm.Space.Mirrored(holder).String()
		}
	}
	return fmt.Errorf("in this JDK %s keeps a %s, which belongs to one run", where, c)
}
