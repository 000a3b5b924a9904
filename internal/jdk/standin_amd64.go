package jdk

import (
	"github.com/troupe-vm/troupe/internal/arch/amd64"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/linux"
)

// standInLibrary is the libjvm.so of a home that was made without Troupe's. Its JNI_CreateJavaVM
// says so and fails. With no file at all, a host would say nothing useful, or go on to find another VM.
func standInLibrary() []byte {
	const message, stderr, failure = "Error: " + noLibrary + "\n", 2, -1
	var a amd64.Assembler
	library := elf.Library{Soname: VMLibrary, Version: VMSymbolVersion}
	export := func(name string) {
		library.Exports = append(library.Exports, elf.Export{Name: name, Offset: a.Len()})
	}
	text, counted := a.NewLabel(), a.NewLabel()

	export("JNI_CreateJavaVM")
	a.Mov(amd64.S32, amd64.RDI, amd64.Imm(stderr))
	a.Lea(amd64.S64, amd64.RSI, amd64.AtLabel(text))
	a.Mov(amd64.S32, amd64.RDX, amd64.Imm(len(message)))
	a.Mov(amd64.S32, amd64.RAX, amd64.Imm(linux.SysWrite))
	a.Bytes(0x0f, 0x05)
	a.Mov(amd64.S32, amd64.RAX, amd64.Imm(failure))
	a.Ret()

	// These two succeed, so that a host goes on to the one that explains.
	export("JNI_GetCreatedJavaVMs")
	a.Test(amd64.S64, amd64.RDX, amd64.RDX)
	a.JccShort(amd64.Equal, counted)
	a.Mov(amd64.S32, amd64.At(amd64.RDX, 0), amd64.Imm(0))
	a.Bind(counted)
	export("JNI_GetDefaultJavaVMInitArgs")
	a.Mov(amd64.S32, amd64.RAX, amd64.Imm(0))
	a.Ret()

	a.Bind(text)
	a.Bytes([]byte(message)...)
	library.Code = a.Finish()
	return library.Bytes()
}
