package boot

import (
	"errors"
	"os"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

const launcherHelper = "sun/launcher/LauncherHelper"

// Launch is the java command: it boots a VM that owns the process, and runs what
// the command line names. It returns only if there is an error, or no program to run.
// The observer may be nil.
func Launch(launch *options.Launch, observer vm.Observer, delegate Delegate) (status int, err error) {
	logs, err := launch.Options.Log.Open(os.Stdout, os.Stderr)
	if err != nil {
		return 0, err
	}
	if err := takeSignals(launch.Options.Profiles.CPU.File != "", launch.Options.ReduceSignals); err != nil {
		return 0, err
	}
	m, err := assemble(launch.Options, logs, os.Stdout, os.Stderr)
	if err != nil {
		return 0, err
	}
	if err := errors.Join(m.bridge.Libraries().Publish(), m.startProbes()); err != nil {
		return 0, err
	}
	m.Observer = observer
	m.Redefiner.Swept.Listen(new(goCollector).collectIfWorthIt)
	m.sharing.delegate = delegate
	runMain := func(t *thread.Thread) { m.runMain(t, launch) }
	if err := m.startPlatformThread(launch.Options.StackSize, func(*thread.Thread) {}, runMain); err != nil {
		return 0, err
	}
	go m.dispatchSignals()
	<-m.ended
	m.profiler.Finish()
	if err := errors.Join(m.failure, m.closeCache(), logs.Close()); err != nil || launch.Mode == options.ModeNone {
		return m.status, err
	}
	m.bridge.Exit(m.status)
	return m.status, nil
}

// runMain is the life of the main thread.
func (m *machine) runMain(t *thread.Thread, launch *options.Launch) {
	if err := m.boot(t); errors.Is(err, errReported) {
		m.Halt(t, 1)
	} else if err != nil {
		m.finish(1, bootFailure(m.describe(t, err)))
	}
	if err := m.openToTools(t); err != nil {
		m.finish(1, err)
	}
	status := 0
	run, err := m.answerQuestions(t, launch)
	if run && err == nil {
		err = m.callMain(t, launch)
	}
	if err != nil {
		status = 1
	}
	m.endOwnThread(t, err)
	m.destroy(status)
}

// destroy waits for the last thread that is no daemon, and then runs the shutdown hooks.
func (m *machine) destroy(status int) {
	t, err := m.Attach()
	if err != nil {
		m.finish(status, err)
	}
	m.bridge.ThreadStarted(t)
	m.actors.AwaitLastThread(t)
	// With no heap left the hooks cannot run, and the status stands.
	if m.CreateThreadObject(t, "DestroyJavaVM", 0, false) == nil {
		_, _ = m.Classes.CallStatic(t, "java/lang/Shutdown", "shutdown", "()V")
	}
	m.Exit(t, status)
}

// answerQuestions serves options such as -version, and reports whether a program is to run.
func (m *machine) answerQuestions(t *thread.Thread, launch *options.Launch) (run bool, err error) {
	ask := func(wanted bool, class, name, descriptor string, args ...classloader.Argument) {
		if wanted && err == nil {
			_, err = m.Classes.CallStatic(t, class, name, descriptor, args...)
		}
	}
	b, o := m.Build(t), launch.Options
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

func (m *machine) callMain(t *thread.Thread, launch *options.Launch) error {
	b := m.Build(t)
	what := m.platformString(b, t, launch.What)
	args := b.Array("java/lang/String", len(launch.Args), func(i int) model.Handle { return m.platformString(b, t, launch.Args[i]) })
	if _, err := b.Result(args); err != nil {
		return err
	}
	mirror, err := m.Classes.CallStatic(t, launcherHelper, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;",
		model.Bool(true), model.Value(launch.Mode), what)
	if err != nil || launch.DryRun {
		return err
	}
	class, helper := m.Space.Mirrored(mirror.Ref()), m.Classes.Boot.Find(launcherHelper)
	if err := m.Classes.Initialize(t, class); err != nil {
		return err
	}
	descriptor, values := "([Ljava/lang/String;)V", []classloader.Argument{args}
	if helper.Field("noArgMain").Get(model.Null).Bool() {
		descriptor, values = "()V", nil
	}
	main := classloader.FindMethod(class, "main", descriptor)
	if !main.IsStatic() {
		instance, err := m.instantiate(t, class)
		if err != nil {
			return err
		}
		values = append([]classloader.Argument{instance}, values...)
	}
	_, err = m.Engine.Call(t, main, classloader.Values(values)...)
	return err
}

// instantiate runs the constructor that LauncherHelper has checked for.
func (m *machine) instantiate(t *thread.Thread, class *model.Class) (model.Handle, error) {
	object, err := m.Engine.Allocate(t, class)
	if err != nil {
		return 0, err
	}
	instance := t.Hold(object)
	_, err = m.Engine.Call(t, class.Method("<init>", "()V"), object.Value())
	return instance, err
}

// platformString decodes a command-line word in the locale's encoding.
func (m *machine) platformString(b *vm.Builder, t *thread.Thread, word string) model.Handle {
	bytes := b.Bytes(append([]byte{}, word...))
	return b.Make(func() (model.Ref, error) {
		text, err := m.Classes.CallStatic(t, launcherHelper, "makePlatformString", "(Z[B)Ljava/lang/String;", model.Bool(true), bytes)
		return text.Ref(), err
	})
}
