package jvm

import (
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
			b, m := n.Build(t), n.bodyOfFrame(a.Ref(0)).Method()
			described := fields{"name": b.Name(m.Name())}
			if n.Get(a.Ref(0), "type") == null {
				described["type"] = b.Name(m.Descriptor())
			}
			n.SetFields(a.Ref(0), described)
			return b.Result(0)
		},
	}
}

func (n *Natives) callStackWalk(t *thread.Thread, a args) (value, error) {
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
	return n.Engine.Call(t, walker.Method("doStackWalk", "(JIIII)Ljava/lang/Object;"),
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
			n.SetFields(infos.Get().Element(start+count), fields{"bci": model.Int(walk.next.BCI())})
		}
		const javaBits = ^value(1<<24 - 1)
		info := infos.Get().Element(start + count)
		n.SetFields(info, fields{"classOrMemberName": subject, "flags": n.Get(info, "flags")&javaBits | value(methodFlags(m))})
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
	b, m := n.Build(t), body.Method()
	name, err := b.Result(b.Object("java/lang/invoke/ResolvedMethodName", fields{"vmholder": m.Class().MirrorRoot()}))
	if err == nil {
		name.Ref().SetInt(layout.MemberTarget, int32(m.Offset()))
		name.Ref().SetInt(layout.ResolvedVersion, int32(body.Version))
	}
	return name, err
}

func (n *Natives) bodyOfFrame(info model.Ref) *model.Body {
	name := n.Get(info, "classOrMemberName").Ref()
	return n.Space.MethodAt(layout.Offset(name.Int(layout.MemberTarget))).BodyOf(uint16(name.Int(layout.ResolvedVersion)))
}
