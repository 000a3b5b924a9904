package observer

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/nativebridge"
)

func nameOf(class *model.Class, method string) string {
	return mutf8.ToGo(strings.ReplaceAll(class.Name, "/", ".") + "." + method)
}

// nameOfHandle finds the method that a user gave the linker, beneath the adapters that
// the linker and the user have put around it. An adapter's first field is what it adapts.
func nameOfHandle(vm *nativebridge.VM, handle model.Ref) string {
	const mostHandles = 256
	base := vm.Classes.Boot.Find("java/lang/invoke/MethodHandle")
	direct := vm.Classes.Boot.Find("java/lang/invoke/DirectMethodHandle")
	ofJDK := ""
	pending := []model.Ref{handle}
	for visited := 0; len(pending) > 0 && visited < mostHandles; visited++ {
		handle, pending = pending[0], pending[1:]
		if !direct.IsInstance(handle) {
			pending = slices.Insert(pending, 0, partsOf(vm.Space.ClassOf(handle), handle, base)...)
			continue
		}
		member := direct.Field("member").Get(handle).Ref()
		class, text := vm.Space.Mirrored(vm.Get(member, "clazz").Ref()), vm.Get(member, "name").Ref()
		if text == model.Null {
			continue
		}
		if !class.Loader.Privileged {
			return nameOf(class, vm.Heap.Text(text))
		}
		if ofJDK == "" && !strings.HasPrefix(class.Name, "java/lang/invoke/") && !strings.HasPrefix(class.Name, "jdk/internal/") {
			ofJDK = nameOf(class, vm.Heap.Text(text))
		}
	}
	if ofJDK == "" {
		return "(method handle)"
	}
	return ofJDK
}

// partsOf returns the handles in an adapter's fields. Those that base declares are only caches.
func partsOf(class *model.Class, adapter model.Ref, base *model.Class) (parts []model.Ref) {
	for ; class != base; class = class.Super {
		for _, f := range class.Fields {
			if !f.IsStatic() && f.Kind() == layout.Ref {
				if part := f.Get(adapter).Ref(); part != model.Null && base.IsInstance(part) {
					parts = append(parts, part)
				}
			}
		}
	}
	return parts
}
