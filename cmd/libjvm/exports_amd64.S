//go:build libjvm

// The dynamic loader wants these functions of the file that is named libjvm.so. A VM serves them from
// a library that it generates, so each is a jump through a row of a table, which bind_exports fills in.
// TestLibJVM checks the list against the JDK.

.macro export names:vararg
.irp name, \names
	.section .rodata
1:	.asciz "\name"
	.data
2:	.quad 1b, unbound
	.text
	.globl \name
	.type \name, @function
\name:
	lea 2b(%rip), %r11
	jmp *8(%r11)
	.size \name, . - \name
.endr
.endm

	.data
	.balign 8
	.globl exports
	.hidden exports
exports:

export JVM_ActiveProcessorCount, JVM_AddModuleExports, JVM_AddModuleExportsToAll, JVM_AddModuleExportsToAllUnnamed, JVM_AddReadsModule
export JVM_AreNestMates, JVM_ArrayCopy, JVM_AssertionStatusDirectives, JVM_BeforeHalt, JVM_CallStackWalk, JVM_ConstantPoolGetClassAt
export JVM_ConstantPoolGetClassAtIfLoaded, JVM_ConstantPoolGetClassRefIndexAt, JVM_ConstantPoolGetDoubleAt, JVM_ConstantPoolGetFieldAt
export JVM_ConstantPoolGetFieldAtIfLoaded, JVM_ConstantPoolGetFloatAt, JVM_ConstantPoolGetIntAt, JVM_ConstantPoolGetLongAt
export JVM_ConstantPoolGetMemberRefInfoAt, JVM_ConstantPoolGetMethodAt, JVM_ConstantPoolGetMethodAtIfLoaded
export JVM_ConstantPoolGetNameAndTypeRefIndexAt, JVM_ConstantPoolGetNameAndTypeRefInfoAt, JVM_ConstantPoolGetSize
export JVM_ConstantPoolGetStringAt, JVM_ConstantPoolGetTagAt, JVM_ConstantPoolGetUTF8At, JVM_CreateThreadSnapshot
export JVM_CurrentCarrierThread, JVM_CurrentThread, JVM_CurrentTimeMillis, JVM_DefineArchivedModules, JVM_DefineClassWithSource
export JVM_DefineModule, JVM_DesiredAssertionStatus, JVM_DumpClassListToFile, JVM_DumpDynamicArchive, JVM_DumpThreads
export JVM_EnsureMaterializedForStackWalk_func, JVM_ExpandStackFrameInfo, JVM_FillInStackTrace, JVM_FindClassFromBootLoader
export JVM_FindClassFromCaller, JVM_FindClassFromClass, JVM_FindLibraryEntry, JVM_FindLoadedClass, JVM_FindPrimitiveClass
export JVM_FindScopedValueBindings, JVM_FindSignal, JVM_FreeMemory, JVM_GC, JVM_GetAllThreads, JVM_GetAndClearReferencePendingList
export JVM_GetArrayElement, JVM_GetArrayLength, JVM_GetCDSConfigStatus, JVM_GetCPClassNameUTF, JVM_GetCPFieldClassNameUTF
export JVM_GetCPFieldModifiers, JVM_GetCPFieldSignatureUTF, JVM_GetCPMethodClassNameUTF, JVM_GetCPMethodModifiers
export JVM_GetCPMethodNameUTF, JVM_GetCPMethodSignatureUTF, JVM_GetCallerClass, JVM_GetClassAccessFlags, JVM_GetClassAnnotations
export JVM_GetClassCPEntriesCount, JVM_GetClassCPTypes, JVM_GetClassConstantPool, JVM_GetClassDeclaredConstructors
export JVM_GetClassDeclaredFields, JVM_GetClassDeclaredMethods, JVM_GetClassFieldsCount, JVM_GetClassFileVersion
export JVM_GetClassInterfaces, JVM_GetClassMethodsCount, JVM_GetClassNameUTF, JVM_GetClassSignature, JVM_GetClassTypeAnnotations
export JVM_GetDeclaredClasses, JVM_GetDeclaringClass, JVM_GetEnclosingMethodInfo, JVM_GetExtendedNPEMessage, JVM_GetFieldIxModifiers
export JVM_GetFieldTypeAnnotations, JVM_GetManagement, JVM_GetMethodIxArgsSize, JVM_GetMethodIxByteCode, JVM_GetMethodIxByteCodeLength
export JVM_GetMethodIxExceptionIndexes, JVM_GetMethodIxExceptionTableEntry, JVM_GetMethodIxExceptionTableLength
export JVM_GetMethodIxExceptionsCount, JVM_GetMethodIxLocalsCount, JVM_GetMethodIxMaxStack, JVM_GetMethodIxModifiers
export JVM_GetMethodIxNameUTF, JVM_GetMethodIxSignatureUTF, JVM_GetMethodParameters, JVM_GetMethodTypeAnnotations
export JVM_GetNanoTimeAdjustment, JVM_GetNestHost, JVM_GetNestMembers, JVM_GetNextThreadIdOffset, JVM_GetPermittedSubclasses
export JVM_GetPrimitiveArrayElement, JVM_GetProperties, JVM_GetRandomSeedForDumping, JVM_GetRecordComponents, JVM_GetSimpleBinaryName
export JVM_GetStackTrace, JVM_GetSystemPackage, JVM_GetSystemPackages, JVM_GetTemporaryDirectory, JVM_GetVmArguments, JVM_Halt
export JVM_HasReferencePendingList, JVM_HoldsLock, JVM_IHashCode, JVM_InitAgentProperties, JVM_InitClassName, JVM_InitStackTraceElement
export JVM_InitStackTraceElementArray, JVM_InitializeFromArchive, JVM_InternString, JVM_Interrupt, JVM_InvokeMethod, JVM_IsConstructorIx
export JVM_IsContainerized, JVM_IsContinuationsSupported, JVM_IsFinalizationEnabled, JVM_IsForeignLinkerSupported, JVM_IsHiddenClass
export JVM_IsInterface, JVM_IsPreviewEnabled, JVM_IsRecord, JVM_IsSameClassPackage, JVM_IsStaticallyLinked, JVM_IsSupportedJNIVersion
export JVM_IsUseContainerSupport, JVM_IsVMGeneratedMethodIx, JVM_LatestUserDefinedLoader, JVM_LoadLibrary, JVM_LoadZipLibrary
export JVM_LogLambdaFormInvoker, JVM_LookupDefineClass, JVM_LookupLambdaProxyClassFromArchive, JVM_MaxMemory
export JVM_MaxObjectInspectionAge, JVM_MoreStackWalk, JVM_NanoTime, JVM_NativePath, JVM_NeedsClassInitBarrierForCDS, JVM_NewArray
export JVM_NewInstanceFromConstructor, JVM_NewMultiArray, JVM_PhantomReferenceRefersTo, JVM_PrintWarningAtDynamicAgentLoad
export JVM_RaiseSignal, JVM_RawMonitorCreate, JVM_RawMonitorDestroy, JVM_RawMonitorEnter, JVM_RawMonitorExit, JVM_ReferenceClear
export JVM_ReferenceRefersTo, JVM_RegisterContinuationMethods, JVM_RegisterLambdaProxyClassForArchiving, JVM_RegisterSignal
export JVM_ReleaseUTF, JVM_ReportFinalizationComplete, JVM_ScopedValueCache, JVM_SetArrayElement, JVM_SetBootLoaderUnnamedModule
export JVM_SetCurrentThread, JVM_SetNativeThreadName, JVM_SetPrimitiveArrayElement, JVM_SetScopedValueCache
export JVM_SetStackWalkContinuation, JVM_SetThreadPriority, JVM_SleepNanos, JVM_StartThread, JVM_TakeVirtualThreadListToUnblock
export JVM_TotalMemory, JVM_UnloadLibrary, JVM_VirtualThreadDisableSuspend, JVM_VirtualThreadEnd, JVM_VirtualThreadMount
export JVM_VirtualThreadPinnedEvent, JVM_VirtualThreadStart, JVM_VirtualThreadUnmount, JVM_WaitForReferencePendingList, JVM_Yield
export jio_fprintf, jio_snprintf, jio_vfprintf, jio_vsnprintf

	.data
	.quad 0, 0

	.text
unbound:
	mov %r11, %rdi
	jmp unbound_export@PLT

// program_entry is where the dynamic loader goes if it is told to run this file. It does what a C program's _start does.
	.globl program_entry
program_entry:
	xor  %ebp, %ebp
	mov  %rdx, %r9   // the loader's exit handler
	pop  %rsi        // argc
	mov  %rsp, %rdx  // argv
	and  $-16, %rsp
	push %rax
	push %rsp        // the end of the stack
	xor  %ecx, %ecx
	xor  %r8d, %r8d
	mov  run_as_program@GOTPCREL(%rip), %rdi
	call __libc_start_main@PLT
	hlt

	.section .note.GNU-stack, "", @progbits
