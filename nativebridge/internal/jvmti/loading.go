package jvmti

import (
	"archive/zip"
	"bytes"
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// hooked is a class file on its way through the ClassFileLoadHook of each environment.
// Those that cannot retransform come first, and their output is where
// every retransformation starts.
type hooked struct {
	name                   string
	loader                 *model.Loader
	redefined, domain      model.Handle
	bytes                  []byte
	changed                bool
	beforeRetransformables []byte // nil unless one of those has changed it
}

// runHooks is a safepoint.
func (a *Agents) runHooks(t *thread.Thread, h *hooked, retransforming bool) {
	if !a.wants(classFileLoadHook) {
		return
	}
	for _, retransformable := range [...]bool{false, true} {
		before := h.bytes
		for _, e := range a.environments() {
			skipped := retransforming && !retransformable || a.phaseOf(e) == primordial && !e.has(canHookEarlyClasses|canHookAllClasses)
			if !skipped && e.retransforms.Load() == retransformable && a.isEnabled(e, t, classFileLoadHook) && a.runHook(t, e, h) && retransformable {
				h.beforeRetransformables = before
			}
		}
	}
}

func (a *Agents) runHook(t *thread.Thread, e *env, h *hooked) (changed bool) {
	type answer struct {
		length int32
		bytes  mem.Addr
	}
	size := mem.SizeOf[answer]()
	block := allocate(size + len(h.bytes) + len(h.name) + 1)
	defer gate.Free(block)
	given, file, name := mem.At[answer](block), block+mem.Addr(size), mem.Addr(0)
	copy(file.Bytes(len(h.bytes)), h.bytes)
	if h.name != "" {
		name = file + mem.Addr(len(h.bytes))
		copy(name.Bytes(len(h.name)), h.name)
	}
	defer t.CloseScope(t.OpenScope())
	a.deliver(t, e, classFileLoadHook, objectArgument(h.redefined), objectArgument(t.Hold(h.loader.Object.Get())), word(name),
		objectArgument(h.domain), word(int64(len(h.bytes))), word(file), word(mem.Of(&given.length)), word(mem.Of(&given.bytes)))
	if given.bytes == 0 {
		return false
	}
	h.bytes, h.changed = append([]byte{}, given.bytes.Bytes(int(max(given.length, 0)))...), true
	if given.bytes != file {
		gate.Free(given.bytes)
	}
	return true
}

// Transform implements classloader.Agents.
func (a *Agents) Transform(t *thread.Thread, d classloader.Definition) (_ classloader.Definition, original []byte) {
	h := hooked{name: d.Name, loader: d.Loader, domain: d.ProtectionDomain, bytes: d.Bytes}
	if redefined, found := a.redefining.LoadAndDelete(t); found {
		h.redefined, _ = redefined.(model.Handle)
	}
	a.runHooks(t, &h, false)
	if !h.changed {
		return d, nil
	}
	if !bytes.Equal(h.bytes, d.Bytes) {
		d.Bytes, d.Trusted = h.bytes, false
	}
	if p := d.Loader.FindPackage(model.PackageName(d.Name)); p != nil {
		a.letReadAgents(t, p.Module(), 0)
	}
	return d, h.beforeRetransformables
}

// letReadAgents lets a module whose code has been changed call the classes of agents.
// As on HotSpot, the first class that this loads comes to the hooks with the one being redefined.
func (a *Agents) letReadAgents(t *thread.Thread, m *model.Module, redefined model.Handle) {
	if !m.IsNamed() || a.now() != live {
		return
	}
	a.mu.Lock()
	done := a.transformed[m]
	a.transformed[m] = true
	a.mu.Unlock()
	if !done {
		a.redefining.Store(t, redefined)
		defer a.redefining.Delete(t)
		// As on HotSpot, a failure shows only when such a call is made.
		_, _ = a.Classes.CallStatic(t, modulesClass, "transformedByAgent", "(Ljava/lang/Module;)V", m.Object)
		t.Catch()
	}
}

// Loaded implements classloader.Agents.
func (a *Agents) Loaded(t *thread.Thread, c *model.Class, original []byte) {
	if original != nil && c.History() == nil {
		a.keepOriginal(c, original)
	}
	if a.following.Load() && isVirtualThread(c) {
		t.StopTheWorld(func() { a.keepNotifications(c) })
	}
	a.postClass(t, classLoad, c)
}

// Prepared implements classloader.Agents.
func (a *Agents) Prepared(t *thread.Thread, c *model.Class) { a.postClass(t, classPrepare, c) }

func (a *Agents) postClass(t *thread.Thread, ev event, c *model.Class) {
	if a.wants(ev) {
		defer t.CloseScope(t.OpenScope())
		a.post(t, ev, objectArgument(t.Hold(c.Mirror())))
	}
}

func isJar(path string) bool {
	jar, err := zip.OpenReader(path)
	return err == nil && jar.Close() == nil
}

func (c *call) addToBootstrapClassLoaderSearch() status {
	path := c.text(1)
	if c.now() == onLoad {
		c.Options.AppendBootClassPath(path)
	} else if !isJar(path) {
		return illegalArgument
	}
	c.t.StopTheWorld(func() { c.Classes.AppendBootPath(path) })
	return ok
}

func (c *call) addToSystemClassLoaderSearch() status {
	const key = "java.class.path"
	path := c.text(1)
	if c.now() == onLoad {
		if before, _ := c.Options.Property(key); before != "" {
			path = before + ":" + path
		}
		c.Options.Properties = append(c.Options.Properties, options.Property{Key: key, Value: path})
		return ok
	}
	if !isJar(path) {
		return illegalArgument
	}
	loader := c.Classes.SystemLoader().Object
	add := c.Space.ClassOf(loader.Get()).InheritedMethod("appendToClassPathForInstrumentation", "(Ljava/lang/String;)V")
	if add == nil || add.IsStatic() {
		return classLoaderUnsupported
	}
	text, err := c.Heap.NewString(c.t, mutf8.FromGo(path))
	if err == nil {
		_, err = c.Engine.Call(c.t, add, loader.Value(), text.Value())
	}
	return c.failure(err)
}

func (c *call) setNativeMethodPrefix() status {
	if c.addr(1) == 0 {
		return c.setPrefixes(nil)
	}
	return c.setPrefixes([]mem.Addr{c.addr(1)})
}

func (c *call) setNativeMethodPrefixes() status { return c.setPrefixes(list[mem.Addr](c, 2)) }

func (c *call) setPrefixes(texts []mem.Addr) status {
	if slices.Contains(texts, 0) {
		return nullPointer
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.env.prefixes = nil
	for _, text := range texts {
		c.env.prefixes = append(c.env.prefixes, text.CString())
	}
	return ok
}

// Prefixes implements jni.Tools.
func (a *Agents) Prefixes() (prefixes []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.environments() {
		prefixes = append(prefixes, e.prefixes...)
	}
	return prefixes
}

// Binding implements jni.Tools.
func (a *Agents) Binding(t *thread.Thread, m *model.Method, code mem.Addr) mem.Addr {
	if !a.wants(nativeMethodBind) || code == 0 {
		return code
	}
	chosen := mem.At[mem.Addr](allocate(mem.SizeOf[mem.Addr]()))
	defer gate.Free(mem.Of(chosen))
	*chosen = code
	for _, e := range a.environments() {
		if a.isEnabled(e, t, nativeMethodBind) {
			a.deliver(t, e, nativeMethodBind, word(a.idOf(m)), word(*chosen), word(mem.Of(chosen)))
		}
	}
	return *chosen
}
