// Package jlink has the JDK's jlink make runtimes that run on Troupe, when it runs in a home from troupe jdk.
//
// A JDK with no jmods links a runtime from its own files, and refuses if one of them has changed, as
// libjvm.so has in such a home. So jlink reads the unchanged JDK beneath the home, and the VM is swapped afterwards.
//
// That cannot be left to the jlink command. jpackage and build tools run jlink in their own process, and go
// on to pack the runtime, and jlink itself may run the new runtime's java before it returns. Instead,
// two of jlink's methods, each of one statement, are made native as their classes are defined:
//
//	JRTArchive.<clinit>                    sets BASE, the directory to read from, to java.home
//	ImagePluginStack.getExecutableImage    returns the image, once its files have been written
package jlink

import (
	"net/url"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

const (
	archive     = "jdk/tools/jlink/internal/JRTArchive"
	pluginStack = "jdk/tools/jlink/internal/ImagePluginStack"

	getImage, getImageDescriptor = "getExecutableImage", "()Ljdk/tools/jlink/internal/ExecutableImage;"
	ioException                  = model.Throwable("java/io/IOException")
)

// Service implements the two methods.
type Service struct{ vm *vm.VM }

// New starts to watch for jlink's classes. The Service must be given to the bridge as a provider of native methods.
func New(vm *vm.VM) Service {
	s := Service{vm}
	vm.Classes.Defined.Listen(func(e classloader.DefinedClass) {
		if m := replacedIn(e.Class); m != nil && s.jdkBeneath() != "" {
			m.MakeNative()
		}
	})
	return s
}

func replacedIn(c *model.Class) *model.Method {
	switch {
	case c.Source() != "jrt:/jdk.jlink":
	case c.Name() == archive:
		return c.Method("<clinit>", "()V")
	case c.Name() == pluginStack:
		return c.Method(getImage, getImageDescriptor)
	}
	return nil
}

func (s Service) jdkBeneath() string { return jdk.Beneath(s.vm.Options.JavaHome) }

// Find implements nativebridge.Provider.
func (s Service) Find(m *model.Method) thread.Native {
	switch {
	case m != replacedIn(m.Class()):
		return nil
	case m.Class().Name() == archive:
		return s.readFromJDK
	}
	return s.swapVM
}

// Paths cross between Go and Java as URIs, which keep their bytes whatever the locale.

func (s Service) readFromJDK(t *thread.Thread, _ thread.Args) (model.Value, error) {
	class, b := t.Top().Method().Class(), s.vm.Build(t)
	uri := b.New("java/net/URI", "(Ljava/lang/String;)V", b.String((&url.URL{Scheme: "file", Path: s.jdkBeneath()}).String()))
	if _, err := b.Result(uri); err != nil {
		return 0, err
	}
	path, err := s.vm.Classes.CallStatic(t, "java/nio/file/Paths", "get", "(Ljava/net/URI;)Ljava/nio/file/Path;", uri)
	if err == nil {
		class.Field("BASE").Set(model.Null, path)
		class.Field("$assertionsDisabled").Set(model.Null, model.Bool(true))
	}
	return 0, err
}

func (s Service) swapVM(t *thread.Thread, a thread.Args) (model.Value, error) {
	b := s.vm.Build(t)
	image := b.Call(t.Hold(s.vm.Get(a.Ref(0), "imageBuilder").Ref()), getImage, getImageDescriptor)
	uri := b.Call(b.Call(image, "getHome", "()Ljava/nio/file/Path;"), "toUri", "()Ljava/net/URI;")
	path, err := b.Result(b.Call(uri, "getRawPath", "()Ljava/lang/String;"))
	if err != nil {
		return 0, err
	}
	dir, err := url.PathUnescape(s.vm.Heap.Text(path.Ref()))
	if err == nil {
		t.Blocking(func() { err = jdk.ReplaceVM(jdk.Home{Dir: dir}, jdk.Home{Dir: s.vm.Options.JavaHome}) })
	}
	if err != nil {
		return 0, ioException.With("%s", mutf8.FromGo(err.Error())) // jlink then removes the image
	}
	return image.Value(), nil
}
