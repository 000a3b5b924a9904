package classloader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/jdk/contract"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Definition is a request to derive a class from a class file (JVMS 5.3.5).
type Definition struct {
	Loader *model.Loader
	Name   string // what the class must be called; empty to accept the name in the file
	Bytes  []byte // read before any safepoint, and kept only if they are in the JDK's image
	Source string // for the log

	Trusted    bool // from the JDK's image
	Privileged bool // may use the JDK's internal annotations, whatever its loader
	Hidden     bool
	Weak       bool         // a hidden class that may be unloaded before its loader
	NestHost   *model.Class // of a hidden class that joins a nest

	ProtectionDomain, ClassData model.Handle

	stored storedClass // once its file has been found in the class store
}

// Define makes a new class in d.Loader.
func (r *Registry) Define(t *thread.Thread, d Definition) (*model.Class, error) {
	return r.define(t, d, false)
}

// define is Define. With orFind, it succeeds if another thread has just defined the class, and returns that one.
func (r *Registry) define(t *thread.Thread, d Definition, orFind bool) (*model.Class, error) {
	if err := CheckNameLength(d.Name, model.NoClassDefFoundError); err != nil {
		return nil, err
	}
	agents := r.Agents
	var original []byte
	if agents != nil && !d.Hidden && d.stored.Class == nil {
		if !r.InImage(d.Bytes) {
			d.Bytes = slices.Clone(d.Bytes)
		}
		d, original = agents.Transform(t, d)
	}
	c, err := r.defineAsGiven(t, d, orFind)
	if err == errAlreadyDefined { //nolint:errorlint // it is never wrapped
		return c, nil
	}
	if err == nil && agents != nil {
		agents.Loaded(t, c, original)
	}
	return c, err
}

// errAlreadyDefined is returned with the class that another thread has defined.
var errAlreadyDefined = errors.New("the class has been defined meanwhile")

func (r *Registry) defineAsGiven(t *thread.Thread, d Definition, orFind bool) (*model.Class, error) {
	file, err := r.parse(&d)
	if err != nil {
		return nil, err
	}
	if err := r.makeRoom(t, d); err != nil {
		return nil, err
	}
	if d.Hidden {
		return r.defineHidden(t, d, file)
	}
	// Loading the supertypes takes this monitor, and its owner may be waiting for the claim.
	unlock, err := r.lockSerial(t, d.Loader)
	if err != nil {
		return nil, err
	}
	defer unlock()
	name := file.Name()
	if !r.Claims.Claim(t, d.Loader, name) {
		return nil, model.ClassCircularityError.With("%s", name)
	}
	defer r.Claims.Release(d.Loader, name)
	if earlier := d.Loader.Find(name); earlier != nil {
		if orFind || r.store.raced(earlier, d) {
			return earlier, errAlreadyDefined
		}
		return nil, duplicate(d.Loader, earlier)
	}
	c, err := r.derive(t, d, file, d.Loader.LoaderData)
	if err != nil {
		return nil, err
	}
	if d.Bytes == nil && d.stored.Class != nil {
		r.store.noteTaken(c)
	}
	if recorded, err := r.constraints.recordLoad(d.Loader, c); err != nil {
		return nil, err
	} else if recorded != c {
		return nil, duplicate(d.Loader, recorded)
	}
	if !d.Loader.IsBoot() {
		addClass := r.known.ClassLoader.Method("addClass", "(Ljava/lang/Class;)V")
		if _, err := r.Java.Call(t, addClass, d.Loader.Object.Value(), c.Mirror().Value()); err != nil {
			return nil, err
		}
	}
	r.noteOrigin(c, d)
	return c, nil
}

func duplicate(loader *model.Loader, c *model.Class) error {
	return model.LinkageError.With("loader %s attempted duplicate %s definition for %s. (%s)", loader.Name, kindOf(c), c, describeDelegation(c))
}

func (r *Registry) parse(d *Definition) (*classfile.File, error) {
	o := classfile.Options{Trusted: d.Trusted && !r.Options.VerifyAll, Lenient: r.Options.NoVerify, Preview: r.Options.EnablePreview, Name: d.Name}
	if r.cachesVerification(d.Source) {
		o.Checked = r.hasVerificationResult
	}
	file, err := r.read(d, o)
	switch {
	case err != nil:
		return nil, asThrow(err)
	case d.Name != "" && d.Name != file.Name() && !d.Hidden:
		return nil, model.NoClassDefFoundError.With("%s (wrong name: %s)", d.Name, file.Name())
	case !d.Loader.Privileged && strings.HasPrefix(file.Name(), "java/"):
		return nil, model.SecurityException.With("Prohibited package name: %s", model.Dotted(model.PackageName(file.Name())))
	case d.Loader.IsBoot() && !d.Trusted:
		return file, checkReplacement(file)
	}
	return file, nil
}

// checkReplacement refuses a patched or transformed class of the JDK that lacks a field or a method which the VM uses.
func checkReplacement(file *classfile.File) error {
	for _, needed := range contract.MembersOf(file.Name()) {
		declared := file.Methods
		if needed.Is(contract.Field) {
			declared = file.Fields
		} else if !needed.Is(contract.Method) {
			continue
		}
		if !slices.ContainsFunc(declared, func(m classfile.Member) bool {
			return file.Utf8(m.Name) == needed.Name && file.Utf8(m.Descriptor) == needed.Descriptor
		}) {
			return model.LinkageError.With("Incompatible definition of %s: the VM needs its member %s %s", model.Dotted(file.Name()), needed.Name, needed.Descriptor)
		}
	}
	return nil
}

// asThrow turns the parser's and the verifier's errors into exceptions.
func asThrow(err error) error {
	if bad, ok := errors.AsType[*classfile.Error](err); ok {
		return model.Throwable(bad.Class).With("%s", bad.Message)
	}
	return err
}

func (r *Registry) defineHidden(t *thread.Thread, d Definition, file *classfile.File) (*model.Class, error) {
	if !d.Weak || r.Options.KeepClasses {
		return r.derive(t, d, file, d.Loader.LoaderData)
	}
	data := r.Space.NewLoaderData(true)
	c, err := r.derive(t, d, file, data)
	if err != nil {
		data.Abandon()
		return nil, err
	}
	t.Hold(c.Mirror())
	data.DependOn(c.MirrorRoot())
	return c, nil
}

func (r *Registry) derive(t *thread.Thread, d Definition, file *classfile.File, data *model.LoaderData) (*model.Class, error) {
	o := model.ClassOrigin{Name: file.Name(), File: file, Source: unique.Make(d.Source).Value(), Loader: d.Loader}
	if d.Hidden {
		o.Name = fmt.Sprintf("%s+0x%016x", d.Name, r.hiddenCount.Add(1))
	}
	if d.NestHost != nil {
		if err := data.Keep(d.NestHost); err != nil {
			return nil, err
		}
	}
	if err := r.loadSupertypes(t, &o, d.Hidden); err != nil {
		return nil, err
	}
	o.Package, o.VirtualRoom = d.Loader.Package(model.PackageName(o.Name)), virtualRoom(&o)
	c, err := data.NewClass(o)
	if err != nil {
		return nil, err
	}
	c.Flags, c.Hidden, c.Trusted, c.Privileged = file.Flags, d.Hidden, d.Trusted, d.Privileged || d.Loader.Privileged
	if d.Hidden {
		c.NestHost.Store(cmp.Or(d.NestHost, c))
	}
	if err = r.checkSupertypes(c); err == nil {
		err = r.constraints.admit(c)
	}
	if err != nil {
		c.Discard()
		return nil, err
	}
	data.Own(c)
	if err := r.makeMembers(c); err != nil {
		return nil, err
	}
	refs, err := r.layOutFields(c)
	if err != nil {
		return nil, err
	}
	if err := r.makeMetadata(c, refs); err != nil {
		return nil, err
	}
	r.charge(c, d)
	r.noteDefined(c, d)
	r.loadedCount.Add(1)
	if r.known.Class != nil {
		if err := r.makeMirror(t, c, d); err != nil {
			return nil, err
		}
	}
	r.Defined.Publish(DefinedClass{c, d.Source})
	return c, nil
}
