package classloader

import (
	"cmp"
	"errors"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Load returns the class or array class of that internal name, as loader sees it.
// One that is missing is a NoClassDefFoundError.
func (r *Registry) Load(t *thread.Thread, loader *model.Loader, name string) (*model.Class, error) {
	c, err := r.Find(t, loader, name)
	switch {
	case c != nil:
		return c, nil
	case err == nil:
		return nil, model.NoClassDefFoundError.With("%s", name)
	case errors.Is(err, model.ErrPending) && r.Throws(t, err, model.ClassNotFoundException):
		return nil, model.NoClassDefFoundError.With("%s", name).CausedBy(t.Hold(t.Catch()))
	}
	return nil, err
}

// Find is Load for Class.forName. If the class is missing, it returns the loader's
// own exception, or else nil and no error.
func (r *Registry) Find(t *thread.Thread, loader *model.Loader, name string) (*model.Class, error) {
	if c := loader.Find(name); c != nil {
		return c, nil
	}
	switch {
	case name == "":
		return nil, nil
	case name[0] == '[':
		return r.findArray(t, loader, name)
	case loader.IsBoot():
		return r.findBoot(t, name)
	}
	if c, err := r.findAsBuiltIn(t, loader, name); c != nil || err != nil {
		return c, err
	}
	return r.askLoader(t, loader, name)
}

// CheckNameLength refuses, with the given error, a name that is too long for any class file to hold.
func CheckNameLength(name string, refusal model.Throwable) error {
	const longest, shown = 1<<16 - 1, 128
	if len(name) <= longest {
		return nil
	}
	return refusal.With("Class name exceeds maximum length of %d: %s ... (%d characters omitted) ... %s",
		longest, name[:shown], len(name)-2*shown, name[len(name)-shown:])
}

// LoadType returns the class of a field descriptor, or of "V".
func (r *Registry) LoadType(t *thread.Thread, loader *model.Loader, descriptor string) (*model.Class, error) {
	switch descriptor[0] {
	case 'L':
		return r.Load(t, loader, descriptor[1:len(descriptor)-1])
	case '[':
		return r.Load(t, loader, descriptor)
	}
	return r.known.Primitive(layout.Kind(descriptor[0])), nil
}

func (r *Registry) findArray(t *thread.Thread, loader *model.Loader, name string) (c *model.Class, err error) {
	element := strings.TrimLeft(name, "[")
	dimensions := len(name) - len(element)
	switch {
	case dimensions > classfile.MaxDimensions:
	case len(element) == 1 && element != "V" && strings.Contains(model.PrimitiveKinds, element):
		c = r.known.Primitive(layout.Kind(element[0]))
	case len(element) > 2 && element[0] == 'L' && element[1] != '[' && element[len(element)-1] == ';':
		c, err = r.Find(t, loader, element[1:len(element)-1])
	}
	for ; c != nil && dimensions > 0; dimensions-- {
		c, err = r.ArrayOf(t, c)
	}
	return c, err
}

// ArrayOf returns the class of arrays of element.
func (r *Registry) ArrayOf(t *thread.Thread, element *model.Class) (*model.Class, error) {
	if c := element.Array.Load(); c != nil {
		return c, nil
	}
	name := "[" + element.Descriptor()
	r.Claims.Claim(t, element.Loader(), name) // it cannot be circular: nothing is loaded under it
	defer r.Claims.Release(element.Loader(), name)
	if c := element.Array.Load(); c != nil {
		return c, nil
	}
	interfaces, object := []*model.Class{r.known.Cloneable, r.known.Serializable}, r.known.Object
	c, err := element.LoaderData().NewClass(model.ClassOrigin{
		Name: name, Element: element, Loader: element.Loader(), Package: element.Package(),
		Super: object, Interfaces: interfaces, AllInterfaces: interfaces, VirtualRoom: len(object.Virtuals()),
	})
	if err != nil {
		return nil, err
	}
	c.Flags = element.Flags&classfile.AccPublic | classfile.AccFinal | classfile.AccAbstract
	if err := cmp.Or(c.SetVirtuals(object.Virtuals()), r.completeSynthetic(t, c)); err != nil {
		return nil, err
	}
	element.Array.Store(c)
	element.Metadata.Array = c.Offset()
	return c, nil
}

// completeSynthetic finishes an array or primitive class, which has nothing to initialize.
func (r *Registry) completeSynthetic(t *thread.Thread, c *model.Class) error {
	c.LoaderData().Own(c)
	if err := r.makeMetadata(c, nil); err != nil {
		return err
	}
	c.SetState(model.Initialized)
	c.Metadata.Initializer.Store(0)
	return r.makeMirror(t, c, Definition{})
}

func (r *Registry) findBoot(t *thread.Thread, name string) (*model.Class, error) {
	module := "java.base" // all that there is, until the module system has started
	if r.javaBase.Load() != nil {
		module = ""
		if p := r.Boot.FindPackage(model.PackageName(name)); p != nil {
			module = p.Module().Name
		}
	}
	d := Definition{Loader: r.Boot, Name: name}
	if found, err := r.bootPath.find(module, &d); err != nil {
		return nil, model.ClassFormatError.With("%s: %v", name, err)
	} else if !found {
		return nil, nil
	}
	c, err := r.define(t, d, true)
	if err == nil && c.Package().Location.Load() == nil {
		c.Package().Location.Store(&d.Source)
	}
	return c, err
}

// lockSerial takes the monitor of a loader that is not parallel capable.
func (r *Registry) lockSerial(t *thread.Thread, loader *model.Loader) (unlock func(), err error) {
	if loader.IsBoot() || r.known.ClassLoader.Field("parallelLockMap").Get(loader.Object.Get()) != 0 {
		return func() {}, nil
	}
	// Unlocking fails only if the loader has unlocked itself.
	return func() { _ = t.Unlock(loader.Object.Get()) }, t.Lock(loader.Object.Get())
}

// askLoader calls loadClass. No claim is held meanwhile, as the loader has locks of its own.
func (r *Registry) askLoader(t *thread.Thread, loader *model.Loader, name string) (c *model.Class, err error) {
	r.unloadIfDue(t) // loaders that only delegate define no classes, but still take memory
	unlock, err := r.lockSerial(t, loader)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if c := loader.Find(name); c != nil {
		return c, nil
	}
	dotted, err := r.Heap.NewString(t, model.Dotted(name))
	if err != nil {
		return nil, err
	}
	loadClass := r.known.ClassLoader.Method("loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")
	mirror, err := r.Java.CallVirtual(t, loadClass, loader.Object.Value(), dotted.Value())
	if err != nil || mirror.Ref() == model.Null {
		return nil, err
	}
	if c = r.Space.Mirrored(mirror.Ref()); c.Name() != name || c.File() == nil || c.Hidden {
		return nil, nil
	}
	return r.recordInitiated(loader, c)
}

// recordInitiated makes loader an initiating loader of c, and returns the class that it now has by that name.
func (r *Registry) recordInitiated(loader *model.Loader, c *model.Class) (*model.Class, error) {
	if err := loader.Keep(c); err != nil {
		return nil, err
	}
	return r.constraints.recordLoad(loader, c)
}
