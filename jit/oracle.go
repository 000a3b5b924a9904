package jit

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
	"github.com/troupe-vm/troupe/thread"
)

// oracle answers the optimizer's questions during one compilation. Each answer acquires and releases VM access, and
// keeps a handle to every object and unloadable class that it mentions.
type oracle struct {
	*view
	*handlePool
	root    *model.Body
	objects []model.Handle // by ID, less one
	held    map[*model.Class]model.Handle
	// seenBodies holds an Inlined assumption for each body that the optimizer has been given.
	seenBodies []frontend.Assumption
	cancelled  bool            // set with the world stopped
	answering  bool            // access is held for many answers
	receivers  []layout.Offset // the classes in the profiles that it has given
	// profileCopies holds those profiles. It is nil while a server has the task.
	profileCopies *scratch.Slab[layout.Counters]
}

func newOracle(c *Compiler, handles *handlePool, root *model.Body) *oracle {
	return &oracle{view: &c.vm, handlePool: handles, root: root, held: map[*model.Class]model.Handle{}}
}

// Restart releases the handles of all answers so far. It needs VM access.
func (o *oracle) Restart() {
	for _, h := range o.objects {
		o.recycle(h)
	}
	for _, h := range o.held {
		o.recycle(h)
	}
	o.objects, o.seenBodies, o.receivers = nil, nil, nil
	clear(o.held)
}

// access begins an answer, with "defer o.access()()". It ends a compilation that has
// been cancelled, since the bodies that it has seen may have been freed.
func (o *oracle) access() (release func()) {
	if o.answering {
		return func() {}
	}
	o.t.AcquireAccess()
	if o.cancelled {
		o.t.ReleaseAccess()
		panic(errOutdated)
	}
	return o.t.ReleaseAccess
}

func (o *oracle) hold(c *model.Class) {
	if c.LoaderData().Unloadable() && o.held[c] == 0 {
		o.held[c] = o.acquire(c.Mirror())
	}
}

// mayRelyOn reports whether the code may depend on c, a class from a profile. Long-lived code should not be invalidated
// because an unrelated class is unloaded. A hidden class can have its own loader data, and be unloaded before its loader.
func (o *oracle) mayRelyOn(c *model.Class) bool {
	own := o.root.Method().Class()
	return !c.LoaderData().Unloadable() || c.LoaderData() == own.LoaderData() || c.LoaderData() == own.Loader().LoaderData || o.held[c] != 0
}

func (o *oracle) Site(body uint32, index int32) (frontend.Site, bool) {
	defer o.access()()
	if constant, ok := o.resolver.Peek(o.space.BodyAt(body), index); ok && constant.Class != nil {
		o.hold(constant.Class)
	}
	return o.view.Site(body, index)
}

func (o *oracle) Body(method layout.Offset) (frontend.Body, bool) {
	defer o.access()()
	o.hold(o.space.MethodAt(method).Class())
	body, ok := o.currentBody(method)
	if ok {
		o.seenBodies = append(o.seenBodies, frontend.Assumption{Kind: frontend.Inlined, Subject: method, Value: uint64(body.ID)})
	}
	return body, ok
}

func (o *oracle) Details(id uint32) frontend.Details {
	defer o.access()()
	body := o.space.BodyAt(id)
	m, descriptorOf := body.Method(), body.Descriptors()
	d := frontend.Details{
		Descriptors: map[uint16]string{0: m.Descriptor()},
		ForceInline: m.Has(model.ForceInline) || o.says(options.Inline, m), DontInline: m.Has(model.DontInline) || o.neverInlines(m),
		Blackhole: o.isBlackhole(m), LambdaForm: m.Has(model.LambdaForm),
		CallerSensitive: m.Has(model.CallerSensitive), Forwards: m.OnlyForwards(),
	}
	for i, in := range body.Instructions() {
		if body.Op(int32(i)).Calls() {
			d.Descriptors[in.Pool] = descriptorOf(in.Pool)
		}
	}
	return d
}

func (o *oracle) Profile(id uint32) frontend.Profile {
	defer o.access()()
	body := o.space.BodyAt(id)
	p := frontend.Profile{Counters: o.profileCopies.Clone(body.Counters())}
	for i := range p.Counters {
		o.filterReceivers(&p.Counters[i])
	}
	if code := body.Optimized.Load(); code != nil {
		p.OptimizedSize = code.Code.Size
	}
	if p.Watched = o.space.Debugged; p.Watched {
		return p
	}
	for _, h := range body.Handlers() {
		var class layout.Offset
		if caught, _ := body.Pool().Get(h.CatchType); caught.Class != nil {
			o.hold(caught.Class)
			class = caught.Class.Offset()
		}
		p.Catches = append(p.Catches, class)
	}
	return p
}

func (o *oracle) filterReceivers(counters *layout.Counters) {
	for n, offset := range counters.Classes {
		if offset == 0 {
			continue
		}
		if c := o.space.ClassAt(offset); o.mayRelyOn(c) {
			o.hold(c)
			o.receivers = append(o.receivers, offset)
		} else {
			counters.Classes[n], counters.Others = 0, max(counters.Others, counters.Count/2)
		}
	}
}

func (o *oracle) Class(offset layout.Offset) frontend.ClassDetails {
	defer o.access()()
	c := o.space.ClassAt(offset)
	o.hold(c)
	innermost := c.Innermost()
	return frontend.ClassDetails{
		Class: describeClass(c), Leaf: innermost.Is(classfile.AccFinal), Root: c == o.space.Known.Object,
		Abstract: c.Is(classfile.AccAbstract | classfile.AccInterface), Kind: c.Kind(),
		Element: c.Metadata.Element, Array: c.Metadata.Array,
	}
}

func (o *oracle) Declared(holder layout.Offset, descriptor string) layout.Offset {
	defer o.access()()
	element := strings.TrimLeft(descriptor, "[")
	name := strings.TrimSuffix(element[1:], ";")
	var c *model.Class
	switch {
	case name == "":
		c = o.space.Known.Primitive(layout.KindOf(element))
	case strings.HasPrefix(name, "java/"): // no other loader may define one that the boot loader has
		c = o.resolver.BootClass(name)
	default:
		c = o.space.ClassAt(holder).Loader().Find(name)
	}
	if c == nil || c.IsInterface() || c.Is(classfile.AccAbstract) && name != "" && element != descriptor {
		return 0 // the verifier does not check interfaces, and few arrays are exactly of an abstract class
	}
	o.hold(c)
	class := c.Offset()
	for n := len(descriptor) - len(element); n > 0 && class != 0; n-- {
		class = o.space.ClassAt(class).Metadata.Array
	}
	return class
}

func (o *oracle) IsSubtype(sub, super layout.Offset) bool {
	defer o.access()()
	return model.IsSubtype(o.space.Base, sub, super)
}

func (o *oracle) Select(class, method layout.Offset) (frontend.Method, bool) {
	defer o.access()()
	receiver, m := o.space.ClassAt(class), o.space.MethodAt(method)
	if !receiver.IsSubtypeOf(m.Class()) || receiver.IsInterface() {
		return frontend.Method{}, false
	}
	selected, err := classloader.Select(receiver, m)
	if err != nil {
		return frontend.Method{}, false
	}
	return describeMethod(selected), true
}

// trustedPackages never change their final fields by reflection or Unsafe.
var trustedPackages = []string{
	"java/lang", "java/lang/invoke", "java/lang/foreign", "sun/invoke", "sun/invoke/util",
	"jdk/internal/foreign", "jdk/internal/foreign/layout", "jdk/internal/reflect", "jdk/internal/vm/vector", "jdk/incubator/vector",
}

func (o *oracle) Trust(body uint32, index int32) (trust frontend.Trust) {
	defer o.access()()
	constant, _ := o.resolver.Peek(o.space.BodyAt(body), index)
	f := constant.Field
	c := f.Class()
	switch {
	case c.Name() == "java/lang/invoke/CallSite" && f.Name() == "target", c.Name() == "java/lang/System" && f.IsStatic() && f.Is(classfile.AccFinal):
		return frontend.Trust{Steady: true} // the VM changes these, final as they are
	case f.IsStatic():
		trust.Final = f.Is(classfile.AccFinal) && keepsFinals(c) && c.State() == model.Initialized
	default:
		trust.Final = f.TrustedFinal() || f.Is(classfile.AccFinal) && c.Loader().IsBoot() &&
			(slices.Contains(trustedPackages, c.Package().Name) || strings.Contains(c.Name(), "FieldUpdater"))
	}
	if c.Privileged && slices.Contains(slices.Collect(f.File().Annotations(f.Member())), "Ljdk/internal/vm/annotation/Stable;") {
		trust.Stable = uint8(1 + len(f.Descriptor()) - len(strings.TrimLeft(f.Descriptor(), "[")))
	}
	return trust
}

func (o *oracle) describe(object model.Ref) frontend.Object {
	if object == model.Null {
		return frontend.Object{}
	}
	i := slices.IndexFunc(o.objects, func(h model.Handle) bool { return h.Get() == object })
	if i < 0 {
		i, o.objects = len(o.objects), append(o.objects, o.acquire(object))
	}
	described := frontend.Object{ID: frontend.ObjectID(i + 1), Class: object.ClassOffset()}
	switch object.ClassMetadata().Shape {
	case layout.ShapePrimitiveArray, layout.ShapeRefArray:
		described.Length = object.Len()
	case layout.ShapeMirror:
		described.Mirrored = layout.Offset(object.Int(layout.MirrorClass))
	}
	return described
}

func (o *oracle) ObjectIn(root layout.Offset) frontend.Object {
	defer o.access()()
	return o.describe(model.Root(o.space.At(root)).Get())
}

func (o *oracle) MirrorOf(class layout.Offset) frontend.Object {
	defer o.access()()
	return o.describe(o.space.ClassAt(class).Mirror())
}

// Read can be asked about a path that never runs, where the object is of another
// class. It then gives zero rather than read what is not there.
func (o *oracle) Read(id frontend.ObjectID, offset int32, kind layout.Kind, final bool) (uint64, frontend.Object, bool) {
	defer o.access()()
	object := o.objects[id-1].Get()
	if int(offset) >= object.Size() || kind == layout.Ref && !o.holdsRefAt(object, offset) {
		return 0, frontend.Object{}, final
	}
	v := model.Load(object.At(offset), kind)
	if kind == layout.Ref {
		return 0, o.describe(v.Ref()), final || v.Ref() != model.Null
	}
	return uint64(v), frontend.Object{}, final || v != 0
}

func (o *oracle) holdsRefAt(object model.Ref, offset int32) bool {
	metadata := object.ClassMetadata()
	statics := offset - metadata.Size
	return metadata.Shape == layout.ShapeRefArray || metadata.Shape == layout.ShapeMirror && statics >= 0 && statics < 4*object.Int(layout.MirrorStaticRefs) ||
		slices.Contains(object.FieldRefs(), offset)
}

func (o *oracle) TargetOf(id frontend.ObjectID) (frontend.Method, bool) {
	defer o.access()()
	member := o.objects[id-1].Get()
	target := layout.Offset(member.Int(layout.MemberTarget))
	if o.space.ClassOf(member).Name() != "java/lang/invoke/MemberName" || target < layout.Metadata {
		return frontend.Method{}, false
	}
	m := o.space.MethodAt(target)
	o.hold(m.Class())
	return describeMethod(m), true
}

// rootFor returns the root from which the code reads a known object.
func (o *oracle) rootFor(id uint32, made map[uint32]layout.Offset) (layout.Offset, error) {
	if offset, ok := made[id]; ok {
		return offset, nil
	}
	root, err := o.root.Method().Class().LoaderData().NewCodeRoot(o.objects[id-1].Get())
	made[id] = root.Offset()
	return root.Offset(), err
}

// handlePool reuses a thread's local handles. Handle scopes do not fit, since compilations end in any order.
// It needs VM access.
type handlePool struct {
	t    *thread.Thread
	free []model.Handle
}

func (s *handlePool) acquire(object model.Ref) model.Handle {
	last := len(s.free) - 1
	if last < 0 {
		return s.t.Hold(object)
	}
	h := s.free[last]
	s.free = s.free[:last]
	h.Set(object)
	return h
}

func (s *handlePool) recycle(h model.Handle) {
	h.Set(model.Null)
	s.free = append(s.free, h)
}
