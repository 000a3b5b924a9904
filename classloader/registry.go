// Package classloader loads, links and initializes classes, and resolves their
// constant pools, as chapter 5 of the JVM specification has it.
//
// Each function that takes a thread is a safepoint, and may run Java code. Its
// errors are Java exceptions, as package model describes.
package classloader

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/classstore"
	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/thread"
)

// Java runs Java code for the loader.
type Java interface {
	Call(t *thread.Thread, m *model.Method, args ...model.Value) (model.Value, error)
	CallVirtual(t *thread.Thread, m *model.Method, args ...model.Value) (model.Value, error)
	// Raise makes err the pending exception.
	Raise(t *thread.Thread, err error)
	Box(t *thread.Thread, kind layout.Kind, v model.Value) (model.Ref, error)
	// Revalidate invalidates the compiled code that has relied on a broken model.Dependency.
	Revalidate(t *thread.Thread)
}

// Claims lets one thread at a time define a name in a loader.
type Claims interface {
	// Claim waits until no other thread is defining the name. It reports false if that
	// would deadlock, because the class is its own supertype.
	Claim(t *thread.Thread, loader *model.Loader, name string) bool
	Release(loader *model.Loader, name string)
}

// Agents reports classes to JVMTI. Each method is a safepoint, and may run Java code.
type Agents interface {
	// Transform may change the bytes of a class that is about to be defined.
	// The original, if it gives one, is passed on to Loaded.
	Transform(t *thread.Thread, d Definition) (_ Definition, original []byte)
	Loaded(t *thread.Thread, c *model.Class, original []byte)
	// Prepared says that c is linked, and that none of its code has run.
	Prepared(t *thread.Thread, c *model.Class)
}

// Config is what a Registry is made from.
type Config struct {
	Space   *model.Space
	Heap    *gc.Heap
	Claims  Claims
	Options *options.Options
	Cache   *sharedcache.Cache // nil if there is none
	Log     *logging.Log       // may be nil
}

// DefinedClass is a new class, and where its file came from.
type DefinedClass struct {
	Class  *model.Class
	Source string
}

// Registry holds the classes, loaders and modules of one VM.
type Registry struct {
	Config
	// Java must be set before any class is initialized.
	Java Java
	Boot *model.Loader
	// Defined is published for each class that is derived from a class file.
	Defined events.Topic[DefinedClass]
	// Restored is published once the classes of a snapshot are there, for which Defined is not. None of their code has run.
	Restored events.Topic[struct{}]
	// Agents is nil until it is set, with the world stopped.
	Agents Agents

	known         *model.Known
	bootPath      *bootPath
	mirror        mirrorFields
	system        atomic.Pointer[model.Loader]
	javaBase      atomic.Pointer[model.Module]
	constraints   constraintTable
	pending       pendingSupertypes
	plainLambdas  bool // see keepsMetafactory
	plainBoot     bool // the boot loader has only the JDK's classes, as they are
	files         fileTable
	classPath     classstore.ClassPath
	store         storeUse
	hiddenCount   atomic.Uint64
	loadedCount   atomic.Int64
	unloadedCount atomic.Int64
	unloadable    unloadableSize

	mu      invariant.Mutex[invariant.Classes] // for linkers, and for making loaders and modules
	linkers map[linkerKey]*model.Method
}

// New opens the JDK's image.
func New(config Config) (*Registry, error) {
	boot, err := config.Space.NewLoader(model.Null, "'bootstrap'")
	if err != nil {
		return nil, err
	}
	boot.Privileged = true
	path, err := openBootPath(config.Options)
	if err != nil {
		return nil, err
	}
	r := &Registry{Config: config, Boot: boot, known: &config.Space.Known, bootPath: path}
	r.classPath = classPathOf(config.Options)
	r.plainBoot = len(config.Options.PatchModules) == 0 && len(config.Options.BootClassPath) == 0
	r.plainLambdas = keepsMetafactory(config.Options)
	config.Space.Unloading.Listen(r.forget)
	return r, nil
}

// Close unmaps the image, and with it the names and code of the JDK's classes.
func (r *Registry) Close() error { return r.bootPath.close() }

// AppendBootPath lets the boot loader search one more directory or jar. The world is stopped.
func (r *Registry) AppendBootPath(path string) {
	invariant.WorldStopped()
	r.bootPath.appended = append(r.bootPath.appended, r.bootPath.open([]string{path})...)
}

// Image returns the mapped lib/modules file.
func (r *Registry) Image() []byte { return r.bootPath.image.Mapping() }

// LoaderOf returns the Go side of a java.lang.ClassLoader, or of null. It is no safepoint.
func (r *Registry) LoaderOf(object model.Ref) (*model.Loader, error) {
	if object == model.Null {
		return r.Boot, nil
	}
	id := object.At(layout.MemberTarget).Atomic32()
	if id.Load() == 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
	}
	if id.Load() != 0 {
		return r.Space.Loaders.Get(id.Load()), nil
	}
	field := func(name string) model.Ref { return r.known.ClassLoader.Field(name).Get(object).Ref() }
	loader, err := r.Space.NewLoader(object, r.loaderName(object))
	if err != nil {
		return nil, err
	}
	r.unloadable.bytes.Add(loaderOverhead)
	class := r.Space.ClassOf(object)
	loader.Privileged = class.Loader() == r.Boot && class.Name() == "jdk/internal/loader/ClassLoaders$PlatformClassLoader"
	builtIn := class.Loader() == r.Boot && strings.HasPrefix(class.Name(), "jdk/internal/loader/ClassLoaders$")
	if builtIn || r.Options.KeepClasses {
		loader.MakePermanent()
	}
	if !builtIn {
		loader.ParentName = r.loaderName(field("parent"))
	}
	if loader.Unnamed.Object, err = loader.NewRoot(field("unnamedModule")); err != nil {
		return nil, err
	}
	id.Store(loader.ID)
	return loader, nil
}

func (r *Registry) loaderName(object model.Ref) string {
	if object == model.Null {
		return r.Boot.Name
	}
	return r.Heap.Text(r.known.ClassLoader.Field("nameAndId").Get(object).Ref())
}

// SystemLoader returns the system class loader, or the boot loader until there is one.
func (r *Registry) SystemLoader() *model.Loader {
	if loader := r.system.Load(); loader != nil {
		return loader
	}
	return r.Boot
}

// SetSystemLoader records what ClassLoader.getSystemClassLoader returns.
func (r *Registry) SetSystemLoader(loader *model.Loader) { r.system.Store(loader) }

// CallStatic initializes a class of the boot loader, and calls one of its methods.
// The arguments are read after that, so they can come from handles.
func (r *Registry) CallStatic(t *thread.Thread, class, name, descriptor string, args ...Argument) (model.Value, error) {
	c, err := r.Require(t, class)
	if err != nil {
		return 0, err
	}
	return r.Java.Call(t, c.Method(name, descriptor), Values(args)...)
}

// Argument is read just before a call, so that no safepoint can move its object in between.
// Handles are Arguments, and so are values other than references.
type Argument interface{ Value() model.Value }

// Values reads arguments.
func Values(args []Argument) []model.Value {
	values := make([]model.Value, len(args))
	for i, arg := range args {
		values[i] = arg.Value()
	}
	return values
}

// Require returns an initialized class of the boot loader.
func (r *Registry) Require(t *thread.Thread, name string) (*model.Class, error) {
	c, err := r.Load(t, r.Boot, name)
	if err != nil {
		return nil, err
	}
	return c, r.Initialize(t, c)
}

// Catch takes the exception that err stands for, as an object.
func (r *Registry) Catch(t *thread.Thread, err error) model.Handle {
	r.Java.Raise(t, err)
	return t.Hold(t.Catch())
}

// Throws reports whether err is an instance of class. It may load classes.
func (r *Registry) Throws(t *thread.Thread, err error, class model.Throwable) bool {
	var thrown *model.Class
	if described, ok := errors.AsType[*model.Throw](err); !ok {
		thrown = r.Space.ClassOf(t.Pending())
	} else if thrown, err = r.Load(t, r.Boot, string(described.Class)); err != nil {
		return false
	}
	wanted := r.Boot.Find(string(class))
	return wanted != nil && thrown.IsSubtypeOf(wanted)
}
