package classloader

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Bootstrap loads the classes that the VM knows by name, or finds them in a snapshot, and fills in model.Known.
// It runs no Java code.
func (r *Registry) Bootstrap(t *thread.Thread) error {
	k := r.known
	var err error
	load := func(name string) (c *model.Class) {
		if err == nil {
			c, err = r.Load(t, r.Boot, name)
		}
		return c
	}
	// A mirror is an instance of Class, so Class and its supertypes get theirs late.
	k.Object, k.Cloneable, k.Serializable = load("java/lang/Object"), load("java/lang/Cloneable"), load("java/io/Serializable")
	k.Class = load("java/lang/Class")
	if err != nil {
		return err
	}
	r.mirror = findMirrorFields(k.Class)
	if k.Class.Mirror() == model.Null { // a snapshot has these
		if err := cmp.Or(r.makeFirstMirrors(t), r.definePrimitives(t)); err != nil {
			return err
		}
	}
	k.String, k.Thread, k.ClassLoader = load("java/lang/String"), load("java/lang/Thread"), load("java/lang/ClassLoader")
	k.Throwable, k.Error, k.LinkageError = load("java/lang/Throwable"), load("java/lang/Error"), load("java/lang/LinkageError")
	k.Reference = load("java/lang/ref/Reference")
	holder, soft := load("java/lang/Thread$FieldHolder"), load("java/lang/ref/SoftReference")
	handle, form := load("java/lang/invoke/MethodHandle"), load("java/lang/invoke/LambdaForm")
	load("[Ljava/lang/Object;")
	if err != nil {
		return err
	}
	at := func(c *model.Class, field string) int32 { return c.Field(field).Offset }
	k.StringValue, k.StringCoder = at(k.String, "value"), at(k.String, "coder")
	k.ThrowableMessage, k.ThrowableCause = at(k.Throwable, "detailMessage"), at(k.Throwable, "cause")
	k.ThrowableBacktrace, k.ThrowableDepth = at(k.Throwable, "backtrace"), at(k.Throwable, "depth")
	k.ThrowableStackTrace = at(k.Throwable, "stackTrace")
	k.ThreadID, k.ThreadName = at(k.Thread, "tid"), at(k.Thread, "name")
	k.ThreadEETop, k.ThreadInterrupted = at(k.Thread, "eetop"), at(k.Thread, "interrupted")
	k.ThreadBindings, k.ThreadHolder, k.HolderStatus = at(k.Thread, "scopedValueBindings"), at(k.Thread, "holder"), at(holder, "threadStatus")
	k.Referent, k.Discovered, k.ReferenceNext = at(k.Reference, "referent"), at(k.Reference, "discovered"), at(k.Reference, "next")
	k.SoftTimestamp, k.SoftClock = at(soft, "timestamp"), soft.Field("clock")
	k.HandleForm, k.FormEntry = at(handle, "form"), at(form, "vmentry")
	return nil
}

func (r *Registry) makeFirstMirrors(t *thread.Thread) error {
	for c := range r.Space.Classes.All() {
		if err := r.makeMirror(t, c, Definition{}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Registry) definePrimitives(t *thread.Thread) error {
	for i, name := range model.PrimitiveNames {
		c, err := r.Boot.NewClass(model.ClassOrigin{Name: name, Loader: r.Boot, Package: r.known.Object.Package()})
		if err != nil {
			return err
		}
		c.Primitive, c.Flags = layout.Kind(model.PrimitiveKinds[i]), classfile.AccPublic|classfile.AccFinal|classfile.AccAbstract
		if err := r.completeSynthetic(t, c); err != nil {
			return err
		}
		r.known.Primitives[i] = c
		if c.Primitive != layout.Void {
			if _, err := r.ArrayOf(t, c); err != nil {
				return err
			}
		}
	}
	return nil
}
