package jni

import (
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// serveExport serves libjvm.so. Only the functions that C code calls are here:
// a native method that libjava merely forwards to the VM is bound in Go.
// C has no VM access as it calls them, and many take no JNIEnv.
func (b *Bridge) serveExport(symbol int, f *gate.Frame) {
	f.Return(uint64(b.export(b.libraries.Symbols()[symbol], arguments{f})))
}

func (b *Bridge) export(name string, args arguments) model.Value {
	switch name {
	case "JNI_GetCreatedJavaVMs":
		return b.getCreatedJavaVMs(args)
	case "JNI_CreateJavaVM":
		if b.destroyed.Load() {
			return model.Int(statusError)
		}
		return model.Int(statusExists)
	case "JNI_GetDefaultJavaVMInitArgs":
		version := int32(*args.addr(0).U32())
		if version == version1_1 { // it is refused, but gets the first version that is not, and a stack size
			const version1_2, javaStackSize = 0x10002, 24
			*args.addr(0).U32(), *(args.addr(0) + javaStackSize).U32() = version1_2, uint32(b.vm.Options.StackSize)
		}
		if version == version1_1 || !isSupported(version) {
			return model.Int(statusError)
		}
		return statusOK
	case "JVM_IsSupportedJNIVersion":
		return model.Bool(isSupported(args.int(0)))

	case "JVM_LoadLibrary":
		return b.loadLibrary(args)
	case "JVM_LoadZipLibrary":
		handle, _ := b.libraries.Load(filepath.Join(b.vm.Options.JavaHome, "lib", "libzip.so"))
		return model.Value(handle)
	case "JVM_UnloadLibrary":
		b.libraries.Unload(args.addr(0))
		return 0
	case "JVM_FindLibraryEntry":
		return model.Value(b.libraries.Lookup(args.addr(0), args.text(1)))
	case "JVM_IsStaticallyLinked":
		return model.Bool(false)
	case "JVM_PrintWarningAtDynamicAgentLoad":
		return model.Bool(b.vm.Options.Diagnostics.DynamicAgents == options.WarnOfAgents)

	case "JVM_RawMonitorCreate":
		return model.Value(b.rawMonitors.Add(new(sync.Mutex)))
	case "JVM_RawMonitorDestroy":
		b.rawMonitors.Remove(uint32(args.Arg(0)))
		return 0
	case "JVM_RawMonitorEnter":
		b.rawMonitors.Get(uint32(args.Arg(0))).Lock()
		return statusOK
	case "JVM_RawMonitorExit":
		b.rawMonitors.Get(uint32(args.Arg(0))).Unlock()
		return 0

	case "JVM_NativePath":
		return model.Value(args.Arg(0))
	case "JVM_NanoTime":
		return model.Long(clock.Now())
	case "JVM_CurrentTimeMillis":
		return model.Long(time.Now().UnixMilli())
	case "JVM_ActiveProcessorCount":
		return model.Int(int32(b.vm.Options.AvailableProcessors()))
	case "JVM_GetManagement":
		return model.Value(b.vm.Management(args.int(0)))
	case "JVM_IsUseContainerSupport":
		return model.Bool(b.vm.Options.ContainerSupport)
	case "JVM_FindClassFromBootLoader":
		return b.withEnv(name, args, returnsRef, (*Env).findBootClass)
	case "JVM_GetTemporaryDirectory":
		return b.withEnv(name, args, returnsRef, func(e *Env, _ arguments) (model.Value, error) {
			directory, err := b.vm.Heap.NewString(e.t, "/tmp")
			return directory.Value(), err
		})
	}
	return b.withEnv(name, args, 0, func(*Env, arguments) (model.Value, error) {
		return 0, model.UnsatisfiedLinkError.With("Troupe's libjvm.so does not implement %s", name)
	})
}

// withEnv runs the part of an export that needs the heap, as a JNI function of the calling thread.
func (b *Bridge) withEnv(name string, args arguments, traits trait, run body) model.Value {
	e := b.Current()
	if e == nil {
		fmt.Fprintf(b.vm.Stderr, "%s was called on a thread that is not attached\n", name)
		return 0
	}
	return e.serve(&function{name: name, traits: traits, run: run}, args)
}

// findBootClass returns null, and throws nothing, if there is no such class. The JDK's launcher finds its helpers with it.
func (e *Env) findBootClass(args arguments) (model.Value, error) {
	classes := e.b.vm.Classes
	c, err := classes.Find(e.t, classes.Boot, args.text(1))
	if err != nil || c == nil {
		return 0, err
	}
	return c.Mirror().Value(), nil
}

func (b *Bridge) getCreatedJavaVMs(args arguments) model.Value {
	var created uint32
	if !b.destroyed.Load() {
		created = 1
	}
	if created > 0 && args.int(1) > 0 {
		*mem.At[mem.Addr](args.addr(0)) = b.JavaVM()
	}
	if count := args.addr(2); count != 0 {
		*count.U32() = created
	}
	return statusOK
}

// Destroyed records that the VM has ended as by DestroyJavaVM, so that an exit handler finds none.
// After System.exit it still finds one.
func (b *Bridge) Destroyed() { b.destroyed.Store(true) }

func (b *Bridge) loadLibrary(args arguments) model.Value {
	path, throws := args.text(0), uint8(args.Arg(1)) != 0
	handle, err := b.libraries.Load(path)
	if err == nil || !throws {
		return model.Value(handle)
	}
	return b.withEnv("JVM_LoadLibrary", args, 0, func(*Env, arguments) (model.Value, error) {
		return 0, model.UnsatisfiedLinkError.With("%s", mutf8.FromGo(path+": "+err.Error()))
	})
}
