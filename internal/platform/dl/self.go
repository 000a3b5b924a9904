package dl

import (
	"runtime"
	"sync"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Self returns where the file that holds this code is mapped. If that file is a shared library, and not
// the process's executable, it also returns the path that the library was loaded by.
func Self() (start mem.Addr, library string) { return self() }

var self = sync.OnceValues(func() (mem.Addr, string) {
	const wantLinkMap = 2 // RTLD_DL_LINKMAP
	var found struct {
		_, start, _, _ mem.Addr // a Dl_info
		linkMap        mem.Addr
	}
	var pin runtime.Pinner
	pin.Pin(&found)
	defer pin.Unpin()
	gate.Call(gate.Symbol("dladdr1"), uintptr(gate.Address()), uintptr(mem.Of(&found)), uintptr(mem.Of(&found.linkMap)), wantLinkMap)
	return found.start, mem.At[linkMap](found.linkMap).name.CString()
})

// linkMap is the public start of glibc's struct link_map. The executable's has an empty name.
type linkMap struct{ bias, name, dynamic mem.Addr }
