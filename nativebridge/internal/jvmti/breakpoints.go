package jvmti

import (
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// traps are the breakpoints and watchpoints. Only one environment can have their capabilities, so each kind
// has one owner. They change only with the world stopped, so VM access is enough to read them.
type traps struct {
	breakpoints map[*model.Body][]int32 // bytecode indexes
	watches     map[watch]bool
}

type watch struct {
	field *model.Field
	event event // fieldAccess or fieldModification
}

// Traps implements interp.Debugger.
func (a *Agents) Traps(body *model.Body) (indexes []int32) {
	breakpoints := a.breakpoints[body]
	if len(breakpoints) == 0 && len(a.watches) == 0 {
		return nil
	}
	p := body.Program()
	for i := range int32(len(p.Code)) {
		if slices.Contains(breakpoints, p.BCI[i]) && p.StartsBytecode(i) || a.mayBeWatched(body, &p.Code[i]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// mayBeWatched compares a field's name and type, until the instruction has been resolved.
func (a *Agents) mayBeWatched(body *model.Body, in *ir.Instr) bool {
	if in.Op < ir.GetField || in.Op > ir.PutStatic {
		return false
	}
	ev := fieldModification
	if in.Op.Defines() {
		ev = fieldAccess
	}
	if resolved, _ := body.Pool().Get(in.Pool); resolved.Field != nil {
		return a.watches[watch{resolved.Field, ev}]
	}
	_, name, descriptor := body.Pool().File.MemberRef(in.Pool)
	for w := range a.watches {
		if w.event == ev && w.field.Name() == name && w.field.Descriptor() == descriptor {
			return true
		}
	}
	return false
}

// setTraps brings bodies up to date, and deoptimizes those that have gained their first trap. The world is stopped.
func (a *Agents) setTraps(bodies func(yield func(*model.Body) bool)) {
	invariant.WorldStopped()
	var trapped []*model.Body
	for body := range bodies {
		if had := body.Trapped.Load(); a.Engine.SetTraps(body) && !had {
			trapped = append(trapped, body)
		}
	}
	a.deoptimize("it has a breakpoint or a watchpoint", trapped...)
}

func isLocation(code []byte, location int64) bool {
	bci := 0
	for bci < len(code) && int64(bci) < location {
		bci += bytecode.Length(code, bci)
	}
	return bci < len(code) && int64(bci) == location
}

// changeBreakpoints edits the list of the method in argument 1, for the location in argument 2.
func (c *call) changeBreakpoints(edit func(set []int32, bci int32) ([]int32, status)) (s status) {
	if s = c.failure(c.Classes.Link(c.t, c.method(1).Class())); s != ok {
		return s
	}
	c.t.StopTheWorld(func() {
		m := c.method(1)
		if m == nil || isStandIn(m) {
			s = invalidMethodID
			return
		}
		switch body, err := c.Engine.Prepare(m); {
		case err != nil:
			s = outOfMemory
		case !isLocation(body.Bytecode().Bytecode, c.long(2)):
			s = invalidLocation
		default:
			if c.breakpoints[body], s = edit(c.breakpoints[body], c.int(2)); len(c.breakpoints[body]) == 0 {
				delete(c.breakpoints, body)
			} else {
				m.Original.Break() // so that no compiler replaces it with an intrinsic
			}
			c.setTraps(slices.Values([]*model.Body{body}))
		}
	})
	return s
}

func (c *call) setBreakpoint() status {
	return c.changeBreakpoints(func(set []int32, bci int32) ([]int32, status) {
		if slices.Contains(set, bci) {
			return set, duplicate
		}
		return append(set, bci), ok
	})
}

func (c *call) clearBreakpoint() status {
	return c.changeBreakpoints(func(set []int32, bci int32) ([]int32, status) {
		if i := slices.Index(set, bci); i >= 0 {
			return slices.Delete(set, i, i+1), ok
		}
		return set, notFound
	})
}

// clearBreakpoints clears those of the chosen classes. The world is stopped.
func (a *Agents) clearBreakpoints(chosen func(*model.Class) bool) {
	invariant.WorldStopped()
	for body := range a.breakpoints {
		if chosen(body.Method().Class()) {
			delete(a.breakpoints, body)
			a.Engine.SetTraps(body)
		}
	}
}

func watchField(ev event, on bool) func(*call) status {
	return func(c *call) (s status) {
		w := watch{c.field(2), ev}
		c.t.StopTheWorld(func() {
			switch {
			case on && c.watches[w]:
				s = duplicate
			case on:
				c.watches[w] = true
			case c.watches[w]:
				delete(c.watches, w)
			default:
				s = notFound
			}
			c.setTraps(c.Space.Bodies)
		})
		return s
	}
}

// clearTraps clears the kinds whose capabilities are given up. The world is stopped.
func (a *Agents) clearTraps(lost capabilities) {
	invariant.WorldStopped()
	if lost&canBreak != 0 {
		a.clearBreakpoints(func(*model.Class) bool { return true })
	}
	before := len(a.watches)
	maps.DeleteFunc(a.watches, func(w watch, _ bool) bool { return lost&events[w.event].needs != 0 })
	if len(a.watches) < before {
		a.setTraps(a.Space.Bodies)
	}
}

// Trapped implements interp.Debugger.
func (a *Agents) Trapped(t *thread.Thread, f thread.Frame) {
	if slices.Contains(a.breakpoints[f.Body], f.BCI()) && f.Body.Program().StartsBytecode(f.Index) {
		t.StepsHidden = false // whoever stops in a class initializer wants to step through it
		a.postAt(t, breakpoint, f)
	}
}

// Accessing implements interp.Debugger and jni.Tools.
func (a *Agents) Accessing(t *thread.Thread, field *model.Field, object model.Ref, written *model.Value) {
	ev := fieldAccess
	if written != nil {
		ev = fieldModification
	}
	f := t.Top()
	if !a.watches[watch{field, ev}] || f.Body == nil {
		return
	}
	defer t.CloseScope(t.OpenScope())
	args := []argument{objectArgument(t.Hold(field.Class().Mirror())), objectArgument(t.Hold(object)), word(a.JNI.FieldID(field))}
	if written != nil {
		args = append(args, word(field.Kind()), valueArgument(t, *written, field.Kind()))
	}
	a.postAt(t, ev, f, args...)
}
