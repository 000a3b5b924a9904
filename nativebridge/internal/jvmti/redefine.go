package jvmti

import (
	"errors"
	"slices"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// replacement is a class that a thread is about to replace.
type replacement struct {
	t     *thread.Thread
	class *model.Class
}

func (c *call) redefineClasses() status {
	type definition struct {
		class  model.Handle
		length int32
		bytes  mem.Addr
	}
	var changes []redefine.Change
	for _, d := range list[definition](c, 2) {
		class, s := c.modifiable(d.class)
		if s != ok {
			return s
		}
		if d.bytes == 0 {
			return nullPointer
		}
		changes = append(changes, redefine.Change{Class: class, Bytes: append([]byte{}, d.bytes.Bytes(int(max(d.length, 0)))...)})
	}
	return c.replace(changes, false)
}

func (c *call) retransformClasses() status {
	var changes []redefine.Change
	for _, mirror := range list[model.Handle](c, 2) {
		class, s := c.modifiable(mirror)
		if s != ok {
			return s
		}
		c.mu.Lock()
		bytes := c.originals[class]
		c.mu.Unlock()
		if bytes == nil {
			bytes = class.File().Bytes()
		}
		changes = append(changes, redefine.Change{Class: class, Bytes: bytes})
	}
	return c.replace(changes, true)
}

func (c *call) modifiable(mirror model.Handle) (*model.Class, status) {
	if !c.Space.Known.Class.IsInstance(mirror.Get()) {
		return nil, invalidClass
	}
	class := c.Space.Mirrored(mirror.Get())
	if !redefine.Modifiable(class) {
		return nil, unmodifiableClass
	}
	return class, ok
}

// Redefine is redefine.Redefiner.Replace for files that come from no agent. Agents may transform them.
func (a *Agents) Redefine(t *thread.Thread, changes []redefine.Change) error {
	if !a.wants(classFileLoadHook) || slices.ContainsFunc(changes, func(c redefine.Change) bool { return !redefine.Modifiable(c.Class) }) {
		return a.Redefiner.Replace(t, changes)
	}
	return a.transformAndReplace(t, changes, false)
}

// transformAndReplace passes the new files through the load hooks, and puts them in force.
func (a *Agents) transformAndReplace(t *thread.Thread, changes []redefine.Change, retransforming bool) error {
	originals := make([][]byte, len(changes))
	for i := range changes {
		class := changes[i].Class
		h := hooked{name: class.Name(), loader: class.Loader(), bytes: changes[i].Bytes, redefined: t.Hold(class.Mirror())}
		h.domain = t.Hold(a.Get(class.Mirror(), "protectionDomain").Ref())
		if a.wants(classFileLoadHook) {
			a.letReadAgents(t, class.Module(), h.redefined)
		}
		a.runHooks(t, &h, retransforming)
		changes[i].Bytes, originals[i] = h.bytes, h.beforeRetransformables
	}
	a.mu.Lock()
	for i, change := range changes {
		a.replacing[replacement{t, change.Class}] = originals[i]
	}
	a.mu.Unlock()
	err := a.Redefiner.Replace(t, changes)
	a.mu.Lock()
	for _, change := range changes {
		delete(a.replacing, replacement{t, change.Class})
	}
	a.mu.Unlock()
	return err
}

func (c *call) replace(changes []redefine.Change, retransforming bool) status {
	err := c.transformAndReplace(c.t, changes, retransforming)
	if refusal, refused := errors.AsType[*redefine.Refusal](err); refused {
		return status(refusal.Kind)
	}
	return c.failure(err)
}

// replaced is called for each class that has been redefined, by an agent or otherwise. The world is stopped.
func (a *Agents) replaced(t *thread.Thread, class *model.Class) {
	invariant.WorldStopped()
	a.mu.Lock()
	original := a.replacing[replacement{t, class}]
	a.mu.Unlock()
	a.keepOriginal(class, original)
	a.clearBreakpoints(func(c *model.Class) bool { return c == class })
}

// keepOriginal notes where a retransformation of a class starts. With nil, that is its own file.
func (a *Agents) keepOriginal(class *model.Class, bytes []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if bytes == nil {
		delete(a.originals, class)
	} else {
		a.originals[class] = bytes
	}
}

// methodOf returns the method by which agents know a body. An obsolete body has a jmethodID
// of its own, and so gets a stand-in method, which is in no class and keeps that body.
func (a *Agents) methodOf(body *model.Body) *model.Method {
	if !body.Obsolete() {
		return body.Method()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if m := body.Method(); a.standIns[body] == nil {
		standIn, err := m.Class().NewMethod(m.Name(), m.Descriptor(), body.Flags, nil)
		if err != nil {
			return m
		}
		body.Pinned.Store(true)
		standIn.Body.Store(body)
		a.standIns[body] = standIn
	}
	return a.standIns[body]
}

func isStandIn(m *model.Method) bool {
	body := m.Body.Load()
	return body != nil && body.Method() != m
}

func (c *call) isMethodObsolete() status { return put(c, 2, isStandIn(c.method(1))) }
