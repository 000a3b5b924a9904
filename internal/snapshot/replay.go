package snapshot

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// mostConcatenations bounds the classes that a snapshot has for them, and the garbage of making those.
const mostConcatenations = 200

// linkingPackages have the classes that linking a call site may initialize. None of them reads its surroundings, other than a Recipe's properties.
var linkingPackages = []string{
	"java/lang/invoke/", "sun/invoke/", "java/lang/classfile/", "java/lang/constant/", "jdk/internal/classfile/", "jdk/internal/constant/",
}

type replayStep func(*vm.VM, *thread.Thread, *recordedClass) error

// Replay does, in a VM that has booted and warmed up, what the recorded one has done.
func (r *Recording) Replay(vm *vm.VM, t *thread.Thread) error {
	ran := map[*model.Class]bool{}
	for c := range vm.Space.Classes.All() {
		ran[c] = c.State() == model.Initialized
	}
	for _, step := range []replayStep{replayLinking, replayResolution, replaySites} {
		for i := range r.Classes {
			scope := t.OpenScope()
			err := step(vm, t, &r.Classes[i])
			if t.CloseScope(scope); err != nil {
				return err
			}
		}
	}
	for _, descriptor := range r.Concatenations[:min(len(r.Concatenations), mostConcatenations)] {
		if err := linkConcatenation(vm, t, descriptor); err != nil {
			return err
		}
	}
	for c := range vm.Space.Classes.All() {
		isLinking := slices.ContainsFunc(linkingPackages, func(prefix string) bool { return strings.HasPrefix(c.Name(), prefix) })
		if !ran[c] && c.State() == model.Initialized && initializerOf(c) != nil && !isLinking {
			return model.InternalError.With("linking has initialized %s, which may belong to one run", c)
		}
	}
	for body := range vm.Space.Bodies {
		if err := vm.Engine.Quicken(t, body); err != nil {
			return err
		}
	}
	return nil
}

func initializerOf(c *model.Class) *model.Method { return c.DeclaredMethod("<clinit>", "()V") }

// initializesFreely reports whether initializing c, or a class that implements it, would run no initializer of c's or its supertypes'.
func initializesFreely(c *model.Class) bool {
	runs := func(c *model.Class) bool { return c.State() != model.Initialized && initializerOf(c) != nil }
	if c.AllInterfaces.ContainsFunc(runs) {
		return false
	}
	for ; c != nil; c = c.Super() {
		if runs(c) {
			return false
		}
	}
	return true
}

func replayLinking(vm *vm.VM, t *thread.Thread, r *recordedClass) error {
	c, err := vm.Classes.Load(t, vm.Classes.Boot, r.Name)
	if err != nil || !r.Linked {
		return err
	}
	if initializesFreely(c) {
		return vm.Classes.Initialize(t, c)
	}
	return vm.Classes.Link(t, c)
}

func replayResolution(vm *vm.VM, t *thread.Thread, r *recordedClass) error {
	c := vm.Classes.Boot.Find(r.Name)
	for _, index := range r.Constants {
		if _, err := vm.Classes.Resolve(t, c.Pool(), index); err != nil {
			return err
		}
	}
	for _, index := range r.Methods {
		if _, err := vm.Engine.Prepare(c.Methods.At(int(index))); err != nil {
			return err
		}
	}
	return nil
}

// replaySites links the lambdas, and the calls of method handles and VarHandles. Other bootstrap methods may run any code.
func replaySites(vm *vm.VM, t *thread.Thread, r *recordedClass) error {
	c := vm.Classes.Boot.Find(r.Name)
	for _, site := range r.Sites {
		body := c.Methods.At(int(site[0])).Body.Load()
		file, entry := c.File(), body.Instr(site[1]).Pool
		if bootstrap := bootstrapOf(file, entry); bootstrap == lambdaFactory {
			_, _, descriptor := file.Dynamic(entry)
			if implemented, err := vm.Classes.LoadType(t, vm.Classes.Boot, classfile.Result(descriptor)); err != nil {
				return err
			} else if !initializesFreely(implemented) {
				continue
			}
		} else if bootstrap != "" {
			continue
		}
		if _, err := vm.Classes.LinkSite(t, body, site[1]); err != nil {
			return err
		}
	}
	return nil
}
