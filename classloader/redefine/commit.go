package redefine

import (
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// invalidationReason is what -Xjit:verbose says of the code that an update invalidates.
const invalidationReason = "a class is redefined"

// update installs one set of verified class files. The world is stopped.
type update struct {
	*Redefiner
	t        *thread.Thread
	plans    []*plan
	versions classloader.Versions
	tables   map[*model.Class]switchTables

	// stale holds the bodies whose compiled code is wrong, and outdated says that there may be other such code.
	stale    map[*model.Body]bool
	outdated bool

	reshaping
}

func (r *Redefiner) newUpdate(t *thread.Thread, classes []*model.Class, versions classloader.Versions, tables map[*model.Class]switchTables) *update {
	u := &update{Redefiner: r, t: t, versions: versions, tables: tables, stale: map[*model.Body]bool{}}
	for _, c := range classes {
		u.plans = append(u.plans, newPlan(c, versions[c]))
	}
	return u
}

// commit does all that can fail before it changes any class.
func (u *update) commit() error {
	reshapes := slices.ContainsFunc(u.plans, (*plan).reshapes)
	if reshapes {
		if err := u.prepareReshaping(); err != nil {
			for _, p := range u.plans {
				p.discard()
			}
			return err
		}
	}
	for _, p := range u.plans {
		u.install(p)
		u.tables[p.class].install(p.class)
	}
	if reshapes {
		u.finishReshaping()
	}
	if (u.outdated || len(u.stale) > 0) && u.Compiler != nil {
		u.Compiler.InvalidateBodies(invalidationReason, func(body *model.Body) bool { return u.stale[body] })
	}
	u.countRedefinition()
	for _, p := range u.plans {
		u.Replaced.Publish(Replacement{u.t, p.class})
	}
	return nil
}

// install gives a class its new file.
func (u *update) install(p *plan) {
	c := p.class
	if min(c.File().Major, p.file.Major) < classfile.Java9 && c.File().Major != p.file.Major {
		u.outdated = c.FinalsKept.Break() || u.outdated // any method of so old a class may write them
	}
	u.oldVersions.add(c, c.File().Size())
	must(c.Redefine(p.file, p.methods, p.fields))
	for i, m := range p.methods {
		m.Flags = p.file.Methods[i].Flags
	}
	for i, f := range p.fields {
		f.Flags = p.file.Fields[i].Flags
	}
	for _, m := range p.codeChanged {
		u.retire(m)
	}
	for _, m := range p.methods {
		if body := m.Body.Load(); body != nil {
			body.ReadSource()
			body.ForgetFailures()
		}
	}
}

// retire makes m's next call take its new code, or throw if it has none.
func (u *update) retire(m *model.Method) {
	if m.Removed() {
		m.Flags &^= classfile.AccAbstract
	}
	if m.Class().Loader().IsBoot() && intrinsic.Find(m.Class().Name(), m.Name(), m.Descriptor()).ID == intrinsic.Sqrt { // the interpreter's one intrinsic
		for body := range u.space.Bodies {
			u.interpreter.Unquicken(body, func(in *ir.Instr) bool { return in.Op == ir.InvokeStatic })
		}
	}
	u.outdated = m.Original.Break() || u.outdated
	if body := u.space.Retire(m); body != nil {
		u.stale[body] = true
		u.oldVersions.add(m.Class(), estimateSize(body))
	}
}

// subtypesOf returns the classes, and all that extend or implement them.
func (r *Redefiner) subtypesOf(classes []*model.Class) []*model.Class {
	var leaves, extended []*model.Class
	for _, c := range classes {
		if c.Extended.Load() {
			extended = append(extended, c)
		} else {
			leaves = append(leaves, c)
		}
	}
	if len(extended) == 0 {
		return leaves
	}
	inherits := func(c *model.Class) bool { return slices.ContainsFunc(extended, c.IsSubtypeOf) }
	all := slices.DeleteFunc(leaves, inherits)
	for c := range r.space.Classes.All() {
		if inherits(c) {
			all = append(all, c)
		}
	}
	return all
}

// countRedefinition tells java.lang.Class to drop what it has cached of the classes'
// members and annotations. Subtypes inherit those.
func (u *update) countRedefinition() {
	classes := make([]*model.Class, len(u.plans))
	for i, p := range u.plans {
		classes[i] = p.class
	}
	count := u.space.Known.Class.Field("classRedefinedCount")
	for _, c := range u.subtypesOf(classes) {
		if mirror := c.Mirror(); mirror != model.Null {
			count.Set(mirror, model.Int(count.Get(mirror).Int()+1))
		}
	}
}
