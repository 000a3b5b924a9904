package redefine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
)

// To reshape a class is to change which members it has, or their modifiers. That reaches
// its subtypes, whose tables are rebuilt, and every reference that names one of those,
// which is resolved again. So a removed member fails as it would in a new VM.
//
// A JNI ID or a method handle is not a symbolic reference: it points straight to its method. A
// removed method therefore stays, with a body that throws.

// reshaping is the part of an update that only -XX:+EnableExtendedHCR needs.
type reshaping struct {
	// affected holds the reshaped classes and their subtypes, each after its supertypes.
	affected []*model.Class
	migration
}

// prepareReshaping checks the hierarchy and makes room in the heap. Once it has
// succeeded, the update must be completed.
func (u *update) prepareReshaping() error {
	var reshaped []*model.Class
	for _, p := range u.plans {
		if p.reshapes() {
			reshaped = append(reshaped, p.class)
		}
	}
	migrates := slices.ContainsFunc(u.plans, func(p *plan) bool { return len(p.gainedFields)+len(p.lostFields) > 0 })
	if migrates {
		if err := u.makeConstants(); err != nil {
			return err
		}
		u.classes.Heap.Collect(u.t, "Class Redefinition") // first, since it may unload subtypes
	}
	u.affected = u.subtypesOf(reshaped)
	slices.SortFunc(u.affected, func(a, b *model.Class) int { // a subtype has more supertypes
		return cmp.Compare(a.Depth+a.AllInterfaces.Len(), b.Depth+b.AllInterfaces.Len())
	})
	for _, p := range u.plans {
		if err := u.checkOverriding(p); err != nil {
			return err
		}
	}
	// Arenas can go well beyond the limit, so nothing that follows runs out.
	if u.space.MetadataUsed() > u.space.MetadataLimit() {
		return refuse(OutOfMemory, reshaped[0], "there is no room for more metadata")
	}
	if migrates {
		return u.migrate()
	}
	return nil
}

func (u *update) checkOverriding(p *plan) error {
	for _, c := range u.affected {
		if !p.redispatches || !c.IsSubtypeOf(p.class) {
			continue
		}
		for _, m := range p.declarationChanged {
			if conflict, ok := errors.AsType[*model.Throw](u.classes.CheckOverriding(c, m, u.versions)); ok {
				return refuse(FailsVerification, p.class, "%s", conflict.Message)
			}
		}
	}
	return nil
}

// must checks the error of a small allocation. Arenas have room for those well beyond the limit on metadata.
func must(err error) {
	if err != nil {
		panic(fmt.Sprint("a redefinition cannot be completed: ", err))
	}
}

// finishReshaping follows the installation of the new files.
func (u *update) finishReshaping() {
	u.space.Reshapes++
	redispatches := false
	for _, p := range u.plans {
		redispatches = redispatches || p.redispatches
	}
	isAffected := make(map[*model.Class]bool, len(u.affected))
	for _, c := range u.affected {
		isAffected[c] = true
		if redispatches {
			must(u.classes.Redispatch(c))
		}
	}
	u.unresolve(isAffected)
	u.outdated = true
	// Optimized code keeps what it has read from tables, and knows sizes, without naming their classes.
	if redispatches || u.resized {
		u.invalidateOptimized()
	}
}

func (u *update) invalidateOptimized() {
	if u.Compiler != nil {
		u.Compiler.InvalidateOptimized(invalidationReason)
	}
}

// unresolve forgets all that has been resolved through the classes, or in them.
func (u *update) unresolve(classes map[*model.Class]bool) {
	namesClass := func(p *model.Pool, index uint16) bool {
		if holder, _, _ := p.File.MemberRef(index); holder != 0 {
			index = holder
		}
		named, _ := p.Get(index)
		return classes[named.Class]
	}
	// Most code is the boot loader's, and that can name no other loader's classes.
	bootToo := slices.ContainsFunc(u.affected, func(c *model.Class) bool { return c.Loader().IsBoot() })
	mayName := func(c *model.Class) bool { return bootToo || !c.Loader().IsBoot() }
	pools := map[*model.Pool]bool{}
	for body := range u.space.Bodies {
		p := body.Pool()
		if !mayName(body.Method().Class()) {
			continue
		}
		pools[p] = true
		body.ForgetFailures() // what was missing may have come
		if u.interpreter.Unquicken(body, func(in *ir.Instr) bool {
			// What a super call selects depends on the caller's class too.
			return in.Op == ir.InvokeSpecial && classes[p.Class] || dependsOnMembers(in.Op) && namesClass(p, in.Pool)
		}) {
			u.stale[body] = true
		}
	}
	for c := range u.space.Classes.All() {
		if c.Pool() != nil && mayName(c) {
			pools[c.Pool()] = true
		}
	}
	for p := range pools {
		p.Forget(func(c model.Constant) bool { return (c.Field != nil || c.Method != nil) && classes[c.Class] })
	}
}

func dependsOnMembers(op ir.Op) bool {
	switch op {
	case ir.GetField, ir.PutField, ir.GetStatic, ir.PutStatic, ir.New, ir.InvokeStatic, ir.InvokeSpecial, ir.InvokeVirtual, ir.InvokeInterface:
		return true
	}
	return false
}
