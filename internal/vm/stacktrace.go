package vm

import "github.com/troupe-vm/troupe/internal/model"

// FrameFields describes a frame, for a StackTraceElement.
func (b *Builder) FrameFields(body *model.Body, bci int32) Fields {
	c := body.Method.Class
	described := Fields{
		"declaringClassObject": c.MirrorRoot(), "declaringClass": b.Name(c.String()), "methodName": b.Name(body.Method.Name),
		"fileName": b.Name(body.SourceFile()), "lineNumber": model.Int(body.Line(bci)),
		"moduleName": b.Name(c.Module().Name), "moduleVersion": b.Name(c.Module().Version),
	}
	if !c.Loader.IsBoot() {
		described["classLoaderName"] = b.Make(func() (model.Ref, error) {
			return b.vm.Space.Known.ClassLoader.Field("name").Get(c.Loader.Object.Get()).Ref(), nil
		})
	}
	return described
}

// StackTrace returns a StackTraceElement[] of a backtrace.
func (b *Builder) StackTrace(trace []int64) model.Handle {
	const class = "java/lang/StackTraceElement"
	return b.Array(class, len(trace), func(i int) model.Handle {
		entry := b.vm.Engine.Entry(trace[i])
		return b.Object(class, b.FrameFields(entry.Body, entry.BCI))
	})
}
