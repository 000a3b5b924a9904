package jvm

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/nullmessage"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) stackTraces() methods {
	return methods{
		"fillInStackTrace": func(t *thread.Thread, a args) (value, error) {
			err := n.Engine.FillInStackTrace(t, t.Hold(a.Ref(0)))
			return a.Ref(0).Value(), err
		},
		"initStackTraceElements": n.initElements,
		"initStackTraceElement":  n.initElementFromFrame,
		"getExtendedNPEMessage":  n.explainNull,
	}
}

func (n *Natives) initElements(t *thread.Thread, a args) (value, error) {
	if a.Ref(1) == model.Null {
		return 0, errNull
	}
	b := n.Build(t)
	for i, packed := range slices.Clone(interp.Entries(a.Ref(1))[:a.Int(2)]) {
		entry := n.Engine.Entry(packed)
		b.DescribeFrame(t.Hold(a.Ref(0).Element(int32(i))), entry.Body, entry.BCI)
	}
	return b.Result(0)
}

func (n *Natives) initElementFromFrame(t *thread.Thread, a args) (value, error) {
	b := n.Build(t)
	b.DescribeFrame(t.Hold(a.Ref(0)), n.bodyOfFrame(a.Ref(1)), a.Ref(1).Int(n.walkFields.Load().bci))
	return b.Result(0)
}

func (n *Natives) explainNull(t *thread.Thread, a args) (value, error) {
	backtrace := a.Ref(0).Ref(n.known.ThrowableBacktrace)
	if !n.Options.HelpfulNullMessages || backtrace == model.Null || a.Ref(0).Int(n.known.ThrowableDepth) == 0 {
		return null, nil
	}
	top := n.Engine.Entry(interp.Entries(backtrace)[0])
	if top.BelowHidden || int(top.BCI) >= len(top.Body.Bytecode().Bytecode) {
		return null, nil
	}
	return n.name(t, nullmessage.Explain(top.Body.File(), top.Body.Member(), int(top.BCI)))
}
