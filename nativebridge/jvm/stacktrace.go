package jvm

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/nullmessage"
	"github.com/troupe-vm/troupe/nativebridge"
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

// elementFields describes a frame, for a StackTraceElement.
func (n *Natives) elementFields(b *nativebridge.Builder, body *model.Body, bci int32) fields {
	c := body.Method.Class
	described := fields{
		"declaringClassObject": c.MirrorRoot(), "declaringClass": b.Name(c.String()), "methodName": b.Name(body.Method.Name),
		"fileName": b.Name(c.File.SourceFile()), "lineNumber": model.Int(body.Line(bci)),
		"moduleName": b.Name(c.Module().Name), "moduleVersion": b.Name(c.Module().Version),
	}
	if !c.Loader.IsBoot() {
		described["classLoaderName"] = b.Make(func() (model.Ref, error) {
			return n.known.ClassLoader.Field("name").Get(c.Loader.Object.Get()).Ref(), nil
		})
	}
	return described
}

func (n *Natives) traceElements(b *nativebridge.Builder, trace []int64) model.Handle {
	const class = "java/lang/StackTraceElement"
	return b.Array(class, len(trace), func(i int) model.Handle {
		entry := n.Engine.Entry(trace[i])
		return b.Object(class, n.elementFields(b, entry.Body, entry.BCI))
	})
}

func (n *Natives) initElements(t *thread.Thread, a args) (value, error) {
	if a.Ref(1) == model.Null {
		return 0, errNull
	}
	b := n.Build(t)
	for i, packed := range slices.Clone(model.Elements[int64](a.Ref(1))[:a.Int(2)]) {
		entry := n.Engine.Entry(packed)
		described := n.elementFields(b, entry.Body, entry.BCI)
		n.SetFields(a.Ref(0).Element(int32(i)), described)
	}
	return b.Result(0)
}

func (n *Natives) initElementFromFrame(t *thread.Thread, a args) (value, error) {
	b := n.Build(t)
	described := n.elementFields(b, n.methodOfFrame(a.Ref(1)).Body.Load(), n.Get(a.Ref(1), "bci").Int())
	n.SetFields(a.Ref(0), described)
	return b.Result(0)
}

func (n *Natives) explainNull(t *thread.Thread, a args) (value, error) {
	backtrace := a.Ref(0).Ref(n.known.ThrowableBacktrace)
	if !n.Options.HelpfulNullMessages || backtrace == model.Null || backtrace.Len() == 0 {
		return null, nil
	}
	top := n.Engine.Entry(model.Elements[int64](backtrace)[0])
	if top.BelowHidden || top.Body.Method.IsNative() {
		return null, nil
	}
	m := top.Body.Method
	return n.name(t, nullmessage.Explain(m.Class.File, m.Member(), int(top.BCI)))
}
