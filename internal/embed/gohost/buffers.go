package gohost

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/embed/resources"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// C code from outside the JDK can outlive a VM, so Close must not free memory that such code
// may point to. An address is only a number, and cannot be followed on its way to C. What can be
// seen is where it leaves its direct buffer: in JNI's GetDirectBufferAddress, and when a memory
// segment is made of the buffer. A buffer that has passed through neither is freed. If the program has a
// way to read the address of any buffer, as with sun.misc.Unsafe, then all count as exposed.

const (
	directBuffer = "sun/nio/ch/DirectBuffer"
	segmentImpl  = "jdk/internal/foreign/AbstractMemorySegmentImpl"
	// segmentOwner is the method that every segment of a direct buffer is made with.
	segmentOwner = "bufferRef"
)

// ownerOf says who is asking Unsafe for memory.
func (h *Host) ownerOf(t *thread.Thread) resources.Owner {
	f := t.Top()
	for f.Body != nil && f.Method().Class().Name() == "jdk/internal/misc/Unsafe" {
		f = t.Caller(f)
	}
	if f.Body == nil || !f.Method().Class().Loader().IsBoot() {
		return resources.Program
	}
	switch name := f.Method().Class().Name(); {
	case name == "java/nio/DirectByteBuffer":
		return resources.Buffer
	case strings.HasPrefix(name, "sun/nio/"):
		return resources.Library
	}
	return resources.Program
}

// revealsAddresses reports whether a property, as the flags define them, lets the program read the
// address of a buffer. It also does if buffers are aligned, since their addresses are then not their blocks'.
func revealsAddresses(p options.Property) bool {
	if strings.HasPrefix(p.Key, "jdk.module.addopens.") || strings.HasPrefix(p.Key, "jdk.module.addexports.") {
		return slices.ContainsFunc([]string{"java.nio=", "sun.nio.ch=", "jdk.internal."}, func(name string) bool {
			return strings.HasPrefix(p.Value, "java.base/"+name)
		})
	}
	return p.Key == "sun.nio.PageAlignDirectMemory"
}

// watchBuffers sees each class as it is defined, and segmentImpl if a snapshot has that.
func (h *Host) watchBuffers(c *model.Class) {
	if c == nil || c.Name() != segmentImpl || !c.Loader().IsBoot() || h.config.afterBoot != nil { // a snapshot must keep its classes as they are
		return
	}
	if m := c.DeclaredMethod(segmentOwner, "(Ljava/nio/Buffer;)Ljava/lang/Object;"); m != nil {
		m.MakeNative()
	} else {
		h.resources.ExposeAll()
	}
}

// checkUnsafe comes before memory is freed. A snapshot may have loaded the class for another run, but does not initialize it.
func (h *Host) checkUnsafe() {
	if c := h.vm.Classes.Boot.Find("sun/misc/Unsafe"); c != nil && c.State() > model.Linked {
		h.resources.ExposeAll()
	}
}

// ownerOfSegment stands in for segmentOwner, which returns what a segment must keep alive.
func (h *Host) ownerOfSegment(t *thread.Thread, a thread.Args) (model.Value, error) {
	buffer := a.Ref(0)
	attachment, direct := h.attachmentOf(buffer)
	if !direct {
		return h.vm.Engine.CallVirtual(t, classloader.FindMethod(h.vm.Space.ClassOf(buffer), "base", "()Ljava/lang/Object;"), buffer.Value())
	}
	h.exposeBuffer(buffer)
	if attachment != model.Null {
		return attachment.Value(), nil
	}
	return buffer.Value(), nil
}

// attachmentOf returns what a direct buffer is a view of, or null. It reports false for any other object.
func (h *Host) attachmentOf(object model.Ref) (_ model.Ref, direct bool) {
	class := h.vm.Space.ClassOf(object)
	if !class.AllInterfaces.ContainsFunc(func(c *model.Class) bool { return c.Name() == directBuffer }) {
		return model.Null, false
	}
	return classloader.FindField(class, "att", "Ljava/lang/Object;").Get(object).Ref(), true
}

// exposeBuffer records that C may have the address of a buffer, or of any if that is null.
func (h *Host) exposeBuffer(buffer model.Ref) {
	if buffer == model.Null {
		h.resources.ExposeAll()
	}
	for buffer != model.Null {
		attachment, direct := h.attachmentOf(buffer)
		if !direct {
			return
		}
		h.resources.Expose(mem.Addr(classloader.FindField(h.vm.Space.ClassOf(buffer), "address", "J").Get(buffer)))
		buffer = attachment
	}
}
