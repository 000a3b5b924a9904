package jvm

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) classLoader() methods {
	return methods{
		"registerNatives": nothing, "defineClass0": n.defineForLookup, "defineClass2": n.defineFromBuffer,
		"defineClass1": func(t *thread.Thread, a args) (value, error) {
			d, err := n.definition(t, a.Ref(0), a.Ref(1), a.Ref(5))
			d.Source = n.Heap.Text(a.Ref(6))
			if err != nil {
				return null, err
			}
			return mirror(n.defineFromArray(t, d, a.Ref(2), a.Int(3), a.Int(4)))
		},
		"findBootstrapClass": func(t *thread.Thread, a args) (value, error) {
			if name := model.Slashed(n.Heap.Text(a.Ref(0))); name != "" && name[0] != '[' {
				return mirror(n.Classes.Find(t, n.Classes.Boot, name))
			}
			return null, nil
		},
		"findLoadedClass0": func(_ *thread.Thread, a args) (value, error) {
			loader, err := n.Classes.LoaderOf(a.Ref(0))
			if err != nil {
				return null, err
			}
			return mirror(loader.Find(model.Slashed(n.Heap.Text(a.Ref(1)))), nil)
		},
		"retrieveDirectives": n.assertionDirectives,
	}
}

func (n *Natives) definition(t *thread.Thread, loader, name, domain model.Ref) (d classloader.Definition, err error) {
	d = classloader.Definition{Name: model.Slashed(n.Heap.Text(name)), ProtectionDomain: t.Hold(domain)}
	d.Loader, err = n.Classes.LoaderOf(loader)
	return d, err
}

func (n *Natives) defineFromArray(t *thread.Thread, d classloader.Definition, array model.Ref, offset, length int32) (*model.Class, error) {
	if array == model.Null {
		return nil, errNull
	}
	if offset|length < 0 || length > array.Len()-offset {
		return nil, model.ArrayIndexOutOfBoundsException.With("Array region %d..%d out of bounds for length %d", offset, int64(offset)+int64(length), array.Len())
	}
	d.Bytes = model.Elements[byte](array)[offset : offset+length] // Define copies them before the array can move
	return n.Classes.Define(t, d)
}

// defineFromBuffer is how the JDK's own loaders pass classes from the image.
func (n *Natives) defineFromBuffer(t *thread.Thread, a args) (value, error) {
	d, err := n.definition(t, a.Ref(0), a.Ref(1), a.Ref(5))
	if err != nil {
		return null, err
	}
	start := mem.Addr(n.Get(a.Ref(2), "address")).Plus(a.Int(3))
	d.Bytes, d.Source = start.Bytes(int(a.Int(4))), n.Heap.Text(a.Ref(6))
	// Another loader may read the image too, but it may resolve the class's references to other classes.
	d.Trusted = n.Classes.InImage(d.Bytes) && (d.Loader.Privileged || n.Space.ClassOf(a.Ref(0)).Name() == "jdk/internal/loader/ClassLoaders$AppClassLoader")
	return mirror(n.Classes.Define(t, d))
}

func (n *Natives) imageBuffer(t *thread.Thread, a args) (value, error) {
	if mutf8.ToGo(n.Heap.Text(a.Ref(0))) != n.Options.JavaHome+"/lib/modules" {
		return null, nil
	}
	image := n.Classes.Image()
	return n.directBuffer(t, mem.Of(&image[0]), len(image))
}

// The flags of ClassLoader.defineClass0.
const (
	defineNestMate    = 1
	defineHidden      = 2
	defineStrong      = 4
	defineAnnotations = 8
)

func (n *Natives) defineForLookup(t *thread.Thread, a args) (value, error) {
	d, err := n.definition(t, a.Ref(0), a.Ref(2), a.Ref(6))
	if err != nil {
		return null, err
	}
	lookup, flags := n.Space.Mirrored(a.Ref(1)), a.Int(8)
	d.Source, d.ClassData = lookup.String(), t.Hold(a.Ref(9))
	d.Hidden, d.Privileged = flags&defineHidden != 0, flags&defineAnnotations != 0
	d.Weak = d.Hidden && flags&defineStrong == 0
	// Only the JDK can hold a lookup on its own classes, and it defines many hidden classes while it starts.
	d.Trusted = d.Hidden && d.Privileged && d.Loader.IsBoot()
	if flags&defineNestMate != 0 {
		if d.NestHost, err = n.Classes.NestHost(t, lookup); err != nil {
			return null, err
		}
	}
	c, err := n.defineFromArray(t, d, a.Ref(3), a.Int(4), a.Int(5))
	switch {
	case err != nil:
	case a.Bool(7):
		err = n.Classes.Initialize(t, c)
	default:
		err = n.Classes.Link(t, c)
	}
	return mirror(c, err)
}

func (n *Natives) assertionDirectives(t *thread.Thread, _ args) (value, error) {
	b, assertions := n.Build(t), n.Options.Assertions
	split := func(rules []options.AssertionRule) (names, enabled model.Handle) {
		names = b.Array("java/lang/String", len(rules), func(i int) model.Handle { return b.Name(mutf8.FromGo(rules[i].Name)) })
		return names, b.Make(func() (model.Ref, error) {
			array, err := n.Heap.NewArray(t, n.known.ArrayOf('Z'), int32(len(rules)))
			for i := 0; i < len(rules) && err == nil; i++ {
				model.Elements[byte](array)[i] = byte(model.Bool(rules[i].Enabled))
			}
			return array, err
		})
	}
	described := fields{"deflt": model.Bool(assertions.User)}
	described["classes"], described["classEnabled"] = split(assertions.Classes)
	described["packages"], described["packageEnabled"] = split(assertions.Packages)
	return b.Result(b.Object("java/lang/AssertionStatusDirectives", described))
}

func (n *Natives) bootLoader() methods {
	boot := n.Classes.Boot
	return methods{
		"setBootLoaderUnnamedModule0": func(_ *thread.Thread, a args) (_ value, err error) {
			boot.Unnamed.Object, err = boot.NewRoot(a.Ref(0))
			return 0, err
		},
		"getSystemPackageNames": func(t *thread.Thread, _ args) (value, error) {
			var names []string
			for _, p := range boot.Packages() {
				if p.Location.Load() != nil {
					names = append(names, p.Name)
				}
			}
			return n.strings(t, names)
		},
		"getSystemPackageLocation": func(t *thread.Thread, a args) (value, error) {
			p := boot.FindPackage(n.Heap.Text(a.Ref(0)))
			switch {
			case p == nil || p.Location.Load() == nil:
				return null, nil
			case p.Module().Location != "":
				return n.name(t, p.Module().Location)
			}
			return n.name(t, mutf8.FromGo(*p.Location.Load()))
		},
	}
}
