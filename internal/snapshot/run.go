package snapshot

import (
	"fmt"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
)

// This file knows where the JDK keeps what belongs to a run.

// perRun lists the classes that are initialized again, with their subclasses, and the static
// fields that they keep: those that are set by a step of the boot which is not taken again.
var perRun = map[string][]string{
	// Properties, and what is made of them.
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

// ClassLoaders insists on registering each catalog of services anew. This class alone has
// instances that outlive its statics, so it is initialized before they can be used.
const catalog = "jdk/internal/module/ServicesCatalog"

// lazilySet lists static fields that are cleared, in classes that stay initialized.
var lazilySet = map[string]string{
	"java/lang/ClassLoader":                  "scl",
	"java/nio/charset/Charset":               "defaultCharset",
	"jdk/internal/reflect/ReflectionFactory": "config",
}

func forgetRun(vm *vm.VM, builtIn func(*model.Method) bool) error {
	system := vm.Classes.SystemLoader().Object.Get()
	vm.Space.ClassOf(system).Field("ucp").Set(system, model.Null.Value())
	for c := range vm.Space.Classes.All() {
		if c.State() != model.Initialized {
			continue
		}
		if belongsToRun(c) {
			classloader.Uninitialize(c, perRun[c.Name]...)
			continue
		}
		if field, ok := lazilySet[c.Name]; ok {
			c.Field(field).Set(model.Null, model.Null.Value())
		}
		for _, m := range c.Methods {
			if m.IsNative() && m.Body.Load() != nil && !builtIn(m) {
				return fmt.Errorf("this JDK's boot calls C in %s, which a snapshot would not do again", m.External())
			}
		}
	}
	return nil
}

func belongsToRun(c *model.Class) bool {
	for ; c != nil; c = c.Super {
		if _, listed := perRun[c.Name]; listed {
			return true
		}
	}
	return false
}

// checkLasting guards the lists above against a JDK that has changed.
func checkLasting(vm *vm.VM, object, holder model.Ref) error {
	c := vm.Space.ClassOf(object)
	if (c.State() == model.Initialized || c.Name == catalog) && !c.IsSubtypeOf(vm.Space.Known.Thread) && c.Name != "java/nio/DirectByteBuffer" {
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
