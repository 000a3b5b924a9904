package machine

import (
	"errors"
	"os"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// errReported is a failure that Java code has already explained to the user.
var errReported = errors.New("the module system could not be started")

// boot brings the class library up on its first thread, in the order that it expects.
// After a snapshot it takes the same steps, and finds most of them done.
func (vm *machine) boot(t *thread.Thread) error {
	defer t.Leave(t.Scope())
	initialize := func(classes ...string) func(*thread.Thread) error {
		return func(t *thread.Thread) error {
			for _, name := range classes {
				if _, err := vm.Classes.Require(t, name); err != nil {
					return err
				}
			}
			return nil
		}
	}
	phase := func(name string) func(*thread.Thread) error {
		return func(t *thread.Thread) error {
			_, err := vm.Classes.CallStatic(t, "java/lang/System", name, "()V")
			return err
		}
	}
	bootstrap, startModules := vm.Classes.Bootstrap, vm.startModules
	if restored := vm.sharing.snapshot(); restored != nil {
		bootstrap, startModules = restored.Bootstrap, restored.StartModules
	}
	vm.orderSnapshot()
	for _, step := range []func(*thread.Thread) error{
		vm.agents.Load,
		bootstrap,
		initialize("java/lang/String", "java/lang/System", "java/lang/Class"),
		vm.describeProcessor,
		vm.makeMainThread,
		initialize("java/lang/Module"),
		vm.Engine.PrepareExceptions,
		initialize("java/lang/reflect/Method", "java/lang/ref/Finalizer"),
		vm.divertStreams,
		phase("initPhase1"),
		// These would overflow the stack again if they were first needed after an overflow.
		initialize(string(model.NullPointerException), string(model.ExceptionInInitializerError), string(model.NoClassDefFoundError)),
		initialize("java/lang/invoke/MethodHandle", "java/lang/invoke/MemberName", "java/lang/invoke/MethodHandleNatives"),
		startModules,
		vm.agents.Start,
		vm.watchClassPath,
		phase("initPhase3"),
		vm.findSystemLoader,
		vm.openBeforeAgents,
		vm.agents.Live,
	} {
		if err := step(t); err != nil {
			return err
		}
	}
	return nil
}

// describeProcessor must come after UnsafeConstants has stored its zeros, and before Unsafe reads them.
func (vm *machine) describeProcessor(t *thread.Thread) error {
	const addressSize = 8
	c, err := vm.Classes.Require(t, "jdk/internal/misc/UnsafeConstants")
	if err != nil {
		return err
	}
	c.Field("ADDRESS_SIZE0").Set(model.Null, addressSize)
	c.Field("PAGE_SIZE").Set(model.Null, model.Value(os.Getpagesize()))
	c.Field("UNALIGNED_ACCESS").Set(model.Null, model.Bool(true))
	return nil
}

func (vm *machine) makeMainThread(t *thread.Thread) error {
	const class = "java/lang/ThreadGroup"
	system, err := vm.Engine.Construct(t, class, "()V")
	if err != nil {
		return err
	}
	b := vm.Build(t)
	name := b.Name("main")
	if _, err := b.Result(name); err != nil {
		return err
	}
	main, err := vm.Engine.Construct(t, class, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", system, name)
	if err != nil {
		return err
	}
	if vm.mainGroup, err = vm.Classes.Boot.NewRoot(main.Get()); err != nil {
		return err
	}
	return vm.Introduce(t, "main", main, false)
}

func (vm *machine) startModules(t *thread.Thread) error {
	const toStderr, withTrace = false, false // as HotSpot has them
	status, err := vm.Classes.CallStatic(t, "java/lang/System", "initPhase2", "(ZZ)I", model.Bool(toStderr), model.Bool(withTrace))
	if err == nil && status != 0 {
		return errReported
	}
	return err
}

func (vm *machine) findSystemLoader(t *thread.Thread) error {
	object, err := vm.Classes.CallStatic(t, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;")
	if err != nil {
		return err
	}
	loader, err := vm.Classes.LoaderOf(object.Ref())
	vm.Classes.SetSystemLoader(loader)
	return err
}
