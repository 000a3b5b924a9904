package boot

import (
	"errors"
	"fmt"
	"os"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/snapshot"
	"github.com/troupe-vm/troupe/thread"
)

// ErrReported is a failure of Boot that Java code has already printed.
var ErrReported = errors.New("the module system could not be started")

// Boot initializes the class library on the first thread, in the order that the JDK expects.
// After a snapshot it takes the same steps, and finds most of them done.
func (m *Machine) Boot(t *thread.Thread) error {
	defer t.CloseScope(t.OpenScope())
	initialize := func(classes ...string) func(*thread.Thread) error {
		return func(t *thread.Thread) error {
			for _, name := range classes {
				if _, err := m.Classes.Require(t, name); err != nil {
					return err
				}
			}
			return nil
		}
	}
	phase := func(name string) func(*thread.Thread) error {
		return func(t *thread.Thread) error {
			_, err := m.Classes.CallStatic(t, "java/lang/System", name, "()V")
			return err
		}
	}
	bootstrap, startModules := m.Classes.Bootstrap, m.startModules
	if restored, err := m.restore(); errors.Is(err, snapshot.ErrNotMapped) {
		m.sharing.cache.Explain("booting in full: %v", err)
		m.sharing.recipe = nil
	} else if err != nil {
		return fmt.Errorf("cannot map the snapshot: %w", err)
	} else if restored != nil {
		bootstrap, startModules = restored.Bootstrap, restored.StartModules
	}
	m.openStore()
	m.scheduleSnapshot()
	for _, step := range []func(*thread.Thread) error{
		m.Bridge.LoadAgents,
		bootstrap,
		initialize("java/lang/String", "java/lang/System", "java/lang/Class"),
		m.describeProcessor,
		m.makeMainThread,
		initialize("java/lang/Module"),
		m.Bridge.BeginEarlyStartPhase,
		m.Engine.PrepareExceptions,
		initialize("java/lang/reflect/Method", "java/lang/ref/Finalizer"),
		m.host.PrepareStreams,
		phase("initPhase1"),
		// These would overflow the stack again if they were first needed after an overflow.
		initialize(string(model.NullPointerException), string(model.ExceptionInInitializerError), string(model.NoClassDefFoundError)),
		initialize("java/lang/invoke/MethodHandle", "java/lang/invoke/MemberName", "java/lang/invoke/MethodHandleNatives"),
		startModules,
		m.Bridge.BeginStartPhase,
		m.watchClassPath,
		phase("initPhase3"),
		m.findSystemLoader,
		m.openBeforeAgents,
		m.Bridge.BeginLivePhase,
	} {
		if err := step(t); err != nil {
			return err
		}
	}
	return nil
}

// describeProcessor must come after UnsafeConstants has stored its zeros, and before Unsafe reads them.
func (m *Machine) describeProcessor(t *thread.Thread) error {
	const addressSize = 8
	c, err := m.Classes.Require(t, "jdk/internal/misc/UnsafeConstants")
	if err != nil {
		return err
	}
	c.Field("ADDRESS_SIZE0").Set(model.Null, addressSize)
	c.Field("PAGE_SIZE").Set(model.Null, model.Value(os.Getpagesize()))
	c.Field("UNALIGNED_ACCESS").Set(model.Null, model.Bool(true))
	return nil
}

func (m *Machine) makeMainThread(t *thread.Thread) error {
	const class = "java/lang/ThreadGroup"
	system, err := m.Engine.Construct(t, class, "()V")
	if err != nil {
		return err
	}
	b := m.Build(t)
	name := b.Name("main")
	if _, err := b.Result(name); err != nil {
		return err
	}
	main, err := m.Engine.Construct(t, class, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", system, name)
	if err != nil {
		return err
	}
	if m.mainGroup, err = m.Classes.Boot.NewRoot(main.Get()); err != nil {
		return err
	}
	return m.CreateThreadObject(t, "main", main, false)
}

func (m *Machine) startModules(t *thread.Thread) error {
	const toStderr, withTrace = false, false // as HotSpot has them
	status, err := m.Classes.CallStatic(t, "java/lang/System", "initPhase2", "(ZZ)I", model.Bool(toStderr), model.Bool(withTrace))
	if err == nil && status != 0 {
		return ErrReported
	}
	return err
}

func (m *Machine) findSystemLoader(t *thread.Thread) error {
	object, err := m.Classes.CallStatic(t, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;")
	if err != nil {
		return err
	}
	loader, err := m.Classes.LoaderOf(object.Ref())
	m.Classes.SetSystemLoader(loader)
	return err
}
