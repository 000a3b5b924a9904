package jvm

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// The mode bits of StackStreamFactory.
const (
	walkClassesOnly = 0x02
	walkHidden      = 0x20
	walkLocals      = 0x100
)

// stackWalk is a StackWalker's position. The frames cannot change, since the walk is called from them.
type stackWalk struct {
	next thread.Frame
	mode int32
	// frozen holds the frames after next, if they are of a continuation that is not running.
	frozen       []thread.Frame
	continuation model.Handle // that one
	live         bool
}

func (w *stackWalk) advance(t *thread.Thread) {
	switch {
	case w.live:
		if w.next = t.Caller(w.next); t.IsCarriers(w.next) {
			w.next = thread.Frame{}
		}
	case len(w.frozen) > 0:
		w.next, w.frozen = w.frozen[0], w.frozen[1:]
	default:
		w.next = thread.Frame{}
	}
}

func (n *Natives) stackWalker() methods {
	return methods{
		"checkStackWalkModes": always(model.Bool(true)),
		"setContinuation":     n.walkContinuation,
		"callStackWalk":       n.callStackWalk,
		"fetchStackFrames": func(t *thread.Thread, a args) (value, error) {
			count, err := n.fillFrames(t, n.walks.Get(uint32(a.Long(2))), t.Hold(a.Ref(7)), a.Int(6), a.Int(5))
			return model.Int(count), err
		},
		"expandStackFrameInfo": func(t *thread.Thread, a args) (value, error) {
			b, m, known := n.Build(t), n.bodyOfFrame(a.Ref(0)).Method(), n.walkFields.Load()
			name := b.Name(m.Name())
			if a.Ref(0).Ref(known.descriptor) == model.Null {
				descriptor := b.Name(m.Descriptor())
				a.Ref(0).SetRef(known.descriptor, descriptor.Get())
			}
			a.Ref(0).SetRef(known.name, name.Get())
			return b.Result(0)
		},
	}
}

// walkFields are the members of the JDK's that a walk uses for each frame.
type walkFields struct {
	resolvedName                                  *model.Class
	doStackWalk                                   *model.Method
	holder, subject, flags, bci, name, descriptor int32
}

func (n *Natives) findWalkFields(t *thread.Thread) (*walkFields, error) {
	if known := n.walkFields.Load(); known != nil {
		return known, nil
	}
	info, infoErr := n.Classes.Require(t, "java/lang/StackFrameInfo")
	resolved, err := n.Classes.Require(t, "java/lang/invoke/ResolvedMethodName")
	if err = cmp.Or(infoErr, err); err != nil {
		return nil, err
	}
	at := func(name string) int32 { return info.Field(name).Offset }
	n.walkFields.Store(&walkFields{
		resolved, t.Top().Method().Class().Method("doStackWalk", "(JIIII)Ljava/lang/Object;"),
		resolved.Field("vmholder").Offset, at("classOrMemberName"), at("flags"), at("bci"), at("name"), at("type"),
	})
	return n.walkFields.Load(), nil
}

func (n *Natives) callStackWalk(t *thread.Thread, a args) (value, error) {
	known, err := n.findWalkFields(t)
	if err != nil {
		return null, err
	}
	walk, skip, size, start := &stackWalk{next: t.Top(), mode: a.Int(1), live: true}, a.Int(2), a.Int(5), a.Int(6)
	walk.continuation = t.Hold(a.Ref(4))
	walker := walk.next.Method().Class()
	if a.Ref(4) != model.Null {
		frames, err := n.Engine.FrozenFrames(t, a.Ref(4))
		if err != nil {
			return null, err
		}
		walk.frozen, walk.live = frames, false
		walk.advance(t)
	}
	for ; walk.next.Body != nil; walk.advance(t) {
		if c := walk.next.Method().Class(); !c.IsSubtypeOf(walker) && c.Name() != "java/lang/StackWalker" {
			break
		}
	}
	for i := int32(0); i < skip && walk.next.Body != nil; i++ {
		walk.advance(t)
	}
	count, err := n.fillFrames(t, walk, t.Hold(a.Ref(7)), start, size)
	if err != nil {
		return null, err
	}
	anchor := n.walks.Add(walk)
	defer n.walks.Remove(anchor)
	return n.Engine.Call(t, known.doStackWalk,
		a.Ref(0).Value(), value(anchor), model.Int(skip), model.Int(count), model.Int(start), model.Int(start+count))
}

// walkContinuation moves a walk on to the parent of a continuation that is not running.
func (n *Natives) walkContinuation(t *thread.Thread, a args) (_ value, err error) {
	if walk := n.walks.Get(uint32(a.Long(1))); !walk.live && a.Ref(4) != model.Null {
		walk.continuation.Set(a.Ref(4))
		walk.frozen, err = n.Engine.FrozenFrames(t, a.Ref(4))
		walk.advance(t)
	}
	return 0, err
}

func (n *Natives) fillFrames(t *thread.Thread, walk *stackWalk, infos model.Handle, start, end int32) (count int32, err error) {
	known := n.walkFields.Load()
	for ; walk.next.Body != nil && start+count < end; walk.advance(t) {
		m := walk.next.Method()
		if m.Linker != 0 || m.Has(model.Hidden) && walk.mode&walkHidden == 0 && !n.Options.ShowHiddenFrames {
			continue
		}
		subject := m.Class().MirrorRoot().Value()
		if walk.mode&walkClassesOnly == 0 {
			if subject, err = n.resolvedName(t, walk.next.Body); err != nil {
				return 0, err
			}
			infos.Get().Element(start+count).SetInt(known.bci, walk.next.BCI())
		}
		const javaBits = ^(1<<24 - 1)
		info := infos.Get().Element(start + count)
		info.SetRef(known.subject, subject.Ref())
		info.SetInt(known.flags, info.Int(known.flags)&javaBits|methodFlags(m))
		if walk.mode&walkLocals != 0 {
			if err := n.fillLiveFrame(t, walk, info); err != nil {
				return 0, err
			}
		}
		count++
	}
	return count, nil
}

func (n *Natives) resolvedName(t *thread.Thread, body *model.Body) (value, error) {
	m, version, known := body.Method(), body.Version, n.walkFields.Load()
	name, err := n.Heap.New(t, known.resolvedName)
	if err == nil {
		name.SetRef(known.holder, m.Class().Mirror())
		name.SetInt(layout.MemberTarget, int32(m.Offset()))
		name.SetInt(layout.ResolvedVersion, int32(version))
	}
	return name.Value(), err
}

func (n *Natives) bodyOfFrame(info model.Ref) *model.Body {
	name := info.Ref(n.walkFields.Load().subject)
	return n.Space.MethodAt(layout.Offset(name.Int(layout.MemberTarget))).BodyOf(uint16(name.Int(layout.ResolvedVersion)))
}
