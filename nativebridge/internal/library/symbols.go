package library

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

const jvmName = "libjvm.so"

// otherSymbols are the exports that libjava does not import. Finding them would
// mean reading forty files at every start, so a test checks this list against the JDK.
var otherSymbols = []string{
	// The invocation API, for libraries from outside the JDK.
	"JNI_CreateJavaVM", "JNI_GetCreatedJavaVMs", "JNI_GetDefaultJavaVMInitArgs",

	// libzip and libjimage.
	"JVM_LoadZipLibrary", "JVM_NativePath",
	"JVM_RawMonitorCreate", "JVM_RawMonitorDestroy", "JVM_RawMonitorEnter", "JVM_RawMonitorExit",

	// Management, agents, AWT and RMI.
	"JVM_GetManagement", "JVM_IsStaticallyLinked", "JVM_MaxObjectInspectionAge",
	"JVM_PrintWarningAtDynamicAgentLoad",

	// libverify.
	"JVM_FindClassFromClass", "JVM_GetCPClassNameUTF", "JVM_GetCPFieldClassNameUTF",
	"JVM_GetCPFieldModifiers", "JVM_GetCPFieldSignatureUTF", "JVM_GetCPMethodClassNameUTF",
	"JVM_GetCPMethodModifiers", "JVM_GetCPMethodNameUTF", "JVM_GetCPMethodSignatureUTF",
	"JVM_GetClassCPEntriesCount", "JVM_GetClassCPTypes", "JVM_GetClassFieldsCount",
	"JVM_GetClassMethodsCount", "JVM_GetClassNameUTF", "JVM_GetFieldIxModifiers",
	"JVM_GetMethodIxArgsSize", "JVM_GetMethodIxByteCode", "JVM_GetMethodIxByteCodeLength",
	"JVM_GetMethodIxExceptionIndexes", "JVM_GetMethodIxExceptionTableEntry",
	"JVM_GetMethodIxExceptionTableLength", "JVM_GetMethodIxExceptionsCount",
	"JVM_GetMethodIxLocalsCount", "JVM_GetMethodIxMaxStack", "JVM_GetMethodIxModifiers",
	"JVM_GetMethodIxNameUTF", "JVM_GetMethodIxSignatureUTF", "JVM_IsConstructorIx",
	"JVM_IsInterface", "JVM_IsSameClassPackage", "JVM_IsVMGeneratedMethodIx", "JVM_ReleaseUTF",
}

// jvmSymbols lists, sorted, the functions that the VM serves to the libraries in
// dir. They bind at load time, so even one that is never called must be there.
func jvmSymbols(dir string) ([]string, error) {
	path := filepath.Join(dir, "libjava.so")
	image, unmap, err := vfs.Map(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unmap() }()
	table, err := elf.File(image).DynamicSymbols()
	if err != nil {
		return nil, &os.PathError{Op: "read", Path: path, Err: err}
	}
	symbols := slices.Clone(otherSymbols)
	for _, symbol := range table.Symbols {
		if name := table.Name(symbol); !symbol.IsDefined() && bytes.HasPrefix(name, []byte("JVM_")) {
			symbols = append(symbols, string(name))
		}
	}
	if len(symbols) == len(otherSymbols) {
		return nil, fmt.Errorf("%s imports nothing from %s", path, jvmName)
	}
	slices.Sort(symbols)
	return slices.Compact(symbols), nil
}
