package launcher

import (
	"errors"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

const launcherHelper = "sun/launcher/LauncherHelper"

// runMain is the life of the main thread.
func (h *host) runMain(t *thread.Thread, launch *options.Launch) {
	if err := h.boot(t); errors.Is(err, boot.ErrReported) {
		h.vm.Halt(t, 1)
	} else if err != nil {
		h.vm.EndAndStop(1, err)
	}
	status := 0
	run, err := h.printInformation(t, launch)
	if run && err == nil {
		err = h.callMain(t, launch)
	}
	if err != nil {
		status = 1
	}
	h.vm.EndThread(t, err)
	h.destroy(status)
}

// destroy is what the java command does in DestroyJavaVM.
func (h *host) destroy(status int) {
	t, err := h.vm.Attach()
	if err != nil {
		h.vm.EndAndStop(status, err)
	}
	h.vm.Bridge.ThreadStarted(t)
	h.shutDown(t)
	h.vm.Bridge.Destroyed()
	h.vm.Exit(t, status)
}

// printInformation serves options such as -version, and reports whether a program is to run.
func (h *host) printInformation(t *thread.Thread, launch *options.Launch) (run bool, err error) {
	ask := func(wanted bool, class, name, descriptor string, args ...classloader.Argument) {
		if wanted && err == nil {
			_, err = h.vm.Classes.CallStatic(t, class, name, descriptor, args...)
		}
	}
	b, o := h.vm.Build(t), launch.Options
	settings, module := b.Name(mutf8.FromGo(launch.ShowSettings)), b.Name(mutf8.FromGo(launch.DescribeModule))
	_, err = b.Result(0)
	ask(settings != 0, launcherHelper, "showSettings", "(ZLjava/lang/String;JJJ)V",
		model.Bool(true), settings, model.Long(o.InitialHeap), model.Long(o.MaxHeap), model.Long(o.StackSize))
	ask(launch.ListModules, launcherHelper, "listModules", "()V")
	ask(module != 0, launcherHelper, "describeModule", "(Ljava/lang/String;)V", module)
	ask(launch.ShowVersion, "java/lang/VersionProps", "print", "(Z)V", model.Bool(!launch.VersionToStdout))
	answered := launch.ListModules || module != 0 || launch.ValidateModules || launch.ExitAfterVersion
	return !answered && launch.Mode != options.ModeNone, err
}

func (h *host) callMain(t *thread.Thread, launch *options.Launch) error {
	b := h.vm.Build(t)
	what := h.platformString(b, t, launch.What)
	args := b.Array("java/lang/String", len(launch.Args), func(i int) model.Handle { return h.platformString(b, t, launch.Args[i]) })
	if _, err := b.Result(args); err != nil {
		return err
	}
	mirror, err := h.vm.Classes.CallStatic(t, launcherHelper, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;",
		model.Bool(true), model.Value(launch.Mode), what)
	if err != nil || launch.DryRun {
		return err
	}
	class, helper := h.vm.Space.Mirrored(mirror.Ref()), h.vm.Classes.Boot.Find(launcherHelper)
	if err := h.vm.Classes.Initialize(t, class); err != nil {
		return err
	}
	descriptor, values := "([Ljava/lang/String;)V", []classloader.Argument{args}
	if helper.Field("noArgMain").Get(model.Null).Bool() {
		descriptor, values = "()V", nil
	}
	main := classloader.FindMethod(class, "main", descriptor)
	if !main.IsStatic() {
		instance, err := h.instantiate(t, class)
		if err != nil {
			return err
		}
		values = append([]classloader.Argument{instance}, values...)
	}
	_, err = h.vm.Engine.Call(t, main, classloader.Values(values)...)
	return err
}

// instantiate runs the constructor that LauncherHelper has checked for.
func (h *host) instantiate(t *thread.Thread, class *model.Class) (model.Handle, error) {
	object, err := h.vm.Engine.Allocate(t, class)
	if err != nil {
		return 0, err
	}
	instance := t.Hold(object)
	_, err = h.vm.Engine.Call(t, class.Method("<init>", "()V"), object.Value())
	return instance, err
}

// platformString decodes a command-line word in the locale's encoding.
func (h *host) platformString(b *vm.Builder, t *thread.Thread, word string) model.Handle {
	bytes := b.Bytes(append([]byte{}, word...))
	return b.Make(func() (model.Ref, error) {
		text, err := h.vm.Classes.CallStatic(t, launcherHelper, "makePlatformString", "(Z[B)Ljava/lang/String;", model.Bool(true), bytes)
		return text.Ref(), err
	})
}
