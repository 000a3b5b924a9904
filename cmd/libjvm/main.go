//go:build libjvm

package main

// #cgo LDFLAGS: -L${SRCDIR} -ldl
// #include "libjvm.h"
import "C"

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/launcher"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func library() *launcher.Library {
	return &launcher.Library{
		Path: C.GoString(C.library_path), Loader: C.GoString(C.loader_path()),
		BindExports: mem.Addr(C.bind_exports), Print: mem.Addr(C.print_through_hook),
		HostActions: mem.Of(&C.host_actions), Created: (*mem.Addr)(unsafe.Pointer(&C.created_vm)),
		StackSize: (*int32)(unsafe.Pointer(&C.java_stack_size)),
	}
}

// goCreateFunction returns the rest of JNI_CreateJavaVM as a C function, or 0. Unlike an export of
// cgo's, that one enters Go through the gate, which leaves the thread as JNI's functions expect it.
//
//export goCreateFunction
func goCreateFunction() C.uintptr_t {
	create, err := library().CreateFunction()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
	}
	return C.uintptr_t(create)
}

// goMain is the library run as a program.
//
//export goMain
func goMain() C.int { return C.int(library().Run(os.Args[1:])) }

func main() {}
