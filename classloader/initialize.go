package classloader

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// Initialize is the procedure of JVMS 5.5. It also succeeds while t itself is
// running c's initializer.
func (r *Registry) Initialize(t *thread.Thread, c *model.Class) error {
	if owner := c.Metadata.Initializer.Load(); owner == 0 || owner == t.Context.ID {
		return nil
	}
	if err := r.Link(t, c); err != nil {
		return err
	}
	switch beginInitialization(t, c) {
	case model.Initialized:
		return nil
	case model.Failed:
		failure := model.NoClassDefFoundError.With("Could not initialize class %s", c)
		return failure.CausedBy(t.Hold(c.Init().Failure.Get()))
	}
	if r.Log.On(logging.ClassInit, logging.Info) {
		r.Log.Printf(logging.ClassInit, logging.Info, "Initializing %s", mutf8.ToGo(c.String()))
	}
	if err := r.initializeSupertypes(t, c); err != nil {
		return t.Throw(r.fail(t, c, err).Get())
	}
	if err := r.runInitializer(t, c); err != nil {
		cause := r.fail(t, c, err)
		if r.known.Error.IsInstance(cause.Get()) {
			return t.Throw(cause.Get())
		}
		return model.ExceptionInInitializerError.New().CausedBy(cause)
	}
	endInitialization(c, model.Initialized, 0)
	return nil
}

// beginInitialization waits while another thread initializes c. If it returns Linked, t is now the initializer.
func beginInitialization(t *thread.Thread, c *model.Class) model.State {
	for {
		c.Init().Lock()
		state := c.State()
		notifier := c.Init().Notifier.Load()
		waits := state == model.Initializing || state == model.Linked && notifier != 0 && notifier != t.Context.ID
		if waits {
			c.Init().Waiters = append(c.Init().Waiters, t)
		} else if state == model.Linked {
			c.SetState(model.Initializing)
			c.Metadata.Initializer.Store(t.Context.ID)
		}
		c.Init().Unlock()
		if !waits {
			return state
		}
		t.Await(func() bool { return c.State() != state || c.Init().Notifier.Load() != notifier })
	}
}

func endInitialization(c *model.Class, state model.State, initializer uint32) {
	c.Init().Lock()
	defer c.Init().Unlock()
	c.SetState(state)
	c.Metadata.Initializer.Store(initializer)
	wakeWaiters(c)
}

// wakeWaiters wakes the threads that wait for c. The caller holds c.Init.
func wakeWaiters(c *model.Class) {
	for _, waiter := range c.Init().Waiters {
		waiter.Signal()
	}
	c.Init().Waiters = nil
}

func (r *Registry) initializeSupertypes(t *thread.Thread, c *model.Class) error {
	if err := r.setConstantValues(t, c); err != nil || c.IsInterface() || c.Super() == nil {
		return err
	}
	if err := r.Initialize(t, c.Super()); err != nil {
		return err
	}
	return r.initializeInterfaces(t, c, map[*model.Class]bool{})
}

// initializeInterfaces initializes, depth first, those that have default methods.
func (r *Registry) initializeInterfaces(t *thread.Thread, c *model.Class, seen map[*model.Class]bool) error {
	for super := range c.Interfaces.All {
		if seen[super] {
			continue
		}
		seen[super] = true
		if err := r.initializeInterfaces(t, super, seen); err != nil {
			return err
		}
		if super.State() != model.Initialized && hasInstanceCode(super) {
			if err := r.Initialize(t, super); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasInstanceCode(c *model.Class) bool {
	return slices.ContainsFunc(c.File().Methods, func(m classfile.Member) bool {
		return m.Flags&(classfile.AccAbstract|classfile.AccStatic) == 0
	})
}

func (r *Registry) setConstantValues(t *thread.Thread, c *model.Class) error {
	for _, f := range c.Fields.Slice() { // the list may change at a safepoint
		if !f.IsStatic() {
			continue
		}
		switch index := c.File().ConstantValue(f.Member()); {
		case index == 0:
		case f.Kind() != layout.Ref:
			f.Set(model.Null, model.Value(c.File().Bits(index)))
		default:
			text, err := r.Heap.Intern(t, c.File().StringValue(index))
			if err != nil {
				return err
			}
			f.Set(model.Null, text.Value())
		}
	}
	return nil
}

func (r *Registry) runInitializer(t *thread.Thread, c *model.Class) (err error) {
	if m := c.DeclaredMethod("<clinit>", "()V"); m != nil {
		_, err = r.Java.Call(t, m)
	}
	return err
}

// fail marks c as erroneous, and returns the exception.
func (r *Registry) fail(t *thread.Thread, c *model.Class, err error) model.Handle {
	cause := r.Catch(t, err)
	c.Init().Failure = r.describeFailure(t, c, cause)
	endInitialization(c, model.Failed, layout.NoInitializer)
	return cause
}

// describeFailure keeps the text and trace of an exception, and not the objects that it may hold.
func (r *Registry) describeFailure(t *thread.Thread, c *model.Class, cause model.Handle) model.Root {
	k := r.known
	text := "Exception " + r.describeException(cause.Get())
	if t.Object() != model.Null {
		text += ` [in thread "` + r.Heap.Text(k.NameOfThread(t.Object())) + `"]`
	}
	summary := r.Catch(t, model.ExceptionInInitializerError.With("%s", text)).Get()
	// With no stack or heap left to make it, the error that says so stands in.
	if r.Space.ClassOf(summary).Name() == string(model.ExceptionInInitializerError) {
		summary.SetRef(k.ThrowableBacktrace, cause.Get().Ref(k.ThrowableBacktrace))
		summary.SetInt(k.ThrowableDepth, cause.Get().Int(k.ThrowableDepth))
	}
	root, _ := c.LoaderData().NewRoot(summary) // with no root, later errors only lack a cause
	return root
}
