package jvmti

// function is one entry of the function table.
type function struct {
	run  func(*call) status
	when phases
	// parameters has a letter for each one after the jvmtiEnv, which says what is checked first:
	//
	//	p  a pointer that is not null      n  a count that is not negative
	//	o  an object     c  a class        t  a thread, or null for the current one
	//	g  a group       u  a module       r  a raw monitor
	//	f  a field       m  a method       b  a method that is not native
	//	-  nothing
	parameters string
	needs      capabilities
}

// phases says when a function may be called, or an event is sent.
type phases uint8

const (
	inOnLoad phases = 1 << iota
	inPrimordial
	inStart
	inLive
	inDead
	// anyThread marks a function that needs neither a Java thread nor VM access.
	anyThread

	started  = inStart | inLive
	settable = inOnLoad | inLive
	always   = inOnLoad | inPrimordial | started | inDead
)

func (p phases) allows(now phase) bool {
	return p&[...]phases{onLoad: inOnLoad, primordial: inPrimordial, start: inStart, live: inLive, dead: inDead}[now] != 0
}

// functions lists the table by the numbers of jvmti.h, which start at 1.
func functions() []function {
	return []function{
		2:   {(*call).setEventNotificationMode, settable, "--t", 0},
		3:   {(*call).getAllModules, inLive, "pp", 0},
		18:  {(*call).getCurrentThread, started, "p", 0},
		31:  {(*call).createRawMonitor, settable | anyThread, "pp", 0},
		32:  {(*call).destroyRawMonitor, settable | anyThread, "r", 0},
		33:  {(*call).rawMonitorEnter, always | anyThread, "r", 0},
		34:  {(*call).rawMonitorExit, always | anyThread, "r", 0},
		35:  {(*call).rawMonitorWait, always | anyThread, "r", 0},
		36:  {(*call).rawMonitorNotify, always | anyThread, "r", 0},
		37:  {(*call).rawMonitorNotifyAll, always | anyThread, "r", 0},
		40:  {(*call).getNamedModule, inLive, "-pp", 0},
		45:  {(*call).isModifiableClass, started, "cp", 0},
		46:  {(*call).allocateMemory, always | anyThread, "-p", 0},
		47:  {(*call).deallocate, always | anyThread, "", 0},
		48:  {(*call).getClassSignature, started, "c", 0},
		49:  {(*call).getClassStatus, started, "cp", 0},
		50:  {(*call).getSourceFileName, started, "cp", canGetSourceFileName},
		51:  {(*call).getClassModifiers, started, "cp", 0},
		52:  {(*call).getClassMethods, started, "cpp", 0},
		53:  {(*call).getClassFields, started, "cpp", 0},
		54:  {(*call).getImplementedInterfaces, started, "cpp", 0},
		55:  {(*call).isInterface, started, "cp", 0},
		56:  {(*call).isArrayClass, started, "cp", 0},
		57:  {(*call).getClassLoader, started, "cp", 0},
		58:  {(*call).getObjectHashCode, started, "op", 0},
		60:  {(*call).getFieldName, started, "cf", 0},
		61:  {(*call).getFieldDeclaringClass, started, "cfp", 0},
		62:  {(*call).getFieldModifiers, started, "cfp", 0},
		63:  {(*call).isFieldSynthetic, started, "cfp", canGetSynthetic},
		64:  {(*call).getMethodName, started, "m", 0},
		65:  {(*call).getMethodDeclaringClass, started, "mp", 0},
		66:  {(*call).getMethodModifiers, started, "mp", 0},
		68:  {(*call).getMaxLocals, started, "bp", 0},
		69:  {(*call).getArgumentsSize, started, "bp", 0},
		70:  {(*call).getLineNumberTable, started, "bpp", canGetLineNumbers},
		71:  {(*call).getMethodLocation, started, "bpp", 0},
		72:  {(*call).getLocalVariableTable, inLive, "bpp", canAccessLocals},
		73:  {(*call).setNativeMethodPrefix, always | anyThread, "", canSetNativePrefix},
		74:  {(*call).setNativeMethodPrefixes, always | anyThread, "np", canSetNativePrefix},
		75:  {(*call).getBytecodes, started, "bpp", canGetBytecodes},
		76:  {(*call).isMethodNative, started, "mp", 0},
		77:  {(*call).isMethodSynthetic, started, "mp", canGetSynthetic},
		78:  {(*call).getLoadedClasses, inLive, "pp", 0},
		79:  {(*call).getClassLoaderClasses, inLive, "-pp", 0},
		87:  {(*call).redefineClasses, inLive, "np", canRedefine},
		88:  {(*call).getVersionNumber, always | anyThread, "p", 0},
		89:  {(*call).getCapabilities, always | anyThread, "p", 0},
		90:  {(*call).getSourceDebugExtension, started, "cp", canGetDebugExtension},
		91:  {(*call).isMethodObsolete, started, "mp", 0},
		94:  {(*call).addModuleReads, inLive, "uu", 0},
		95:  {(*call).addModuleExports, inLive, "upu", 0},
		96:  {(*call).addModuleOpens, inLive, "upu", 0},
		97:  {(*call).addModuleUses, inLive, "uc", 0},
		98:  {(*call).addModuleProvides, inLive, "ucc", 0},
		99:  {(*call).isModifiableModule, inLive, "up", 0},
		102: {(*call).getThreadLocalStorage, started, "tp", 0},
		103: {(*call).setThreadLocalStorage, started, "t", 0},
		120: {(*call).setJNIFunctionTable, started, "p", 0},
		121: {(*call).getJNIFunctionTable, started, "p", 0},
		122: {(*call).setEventCallbacks, settable | anyThread, "-n", 0},
		124: {(*call).noExtensions, settable | anyThread, "pp", 0},
		125: {(*call).noExtensions, settable | anyThread, "pp", 0},
		126: {(*call).setExtensionEventCallback, settable | anyThread, "", 0},
		127: {(*call).disposeEnvironment, always, "", 0},
		128: {(*call).getErrorName, always | anyThread, "-p", 0},
		129: {(*call).getJLocationFormat, always | anyThread, "p", 0},
		130: {(*call).getSystemProperties, settable | anyThread, "pp", 0},
		131: {(*call).getSystemProperty, settable | anyThread, "pp", 0},
		132: {(*call).setSystemProperty, inOnLoad, "p", 0},
		133: {(*call).getPhase, always | anyThread, "p", 0},
		134: {(*call).getCPUTimerInfo, started | anyThread, "p", canGetCurrentCPUTime},
		135: {(*call).getCurrentThreadCPUTime, started | anyThread, "p", canGetCurrentCPUTime},
		136: {(*call).getCPUTimerInfo, inLive, "p", canGetCPUTime},
		137: {(*call).getThreadCPUTime, inLive, "tp", canGetCPUTime},
		138: {(*call).getTimerInfo, always | anyThread, "p", 0},
		139: {(*call).getTime, always | anyThread, "p", 0},
		140: {(*call).getPotentialCapabilities, settable | anyThread, "p", 0},
		142: {(*call).addCapabilities, settable | anyThread, "p", 0},
		143: {(*call).relinquishCapabilities, settable, "p", 0},
		144: {(*call).getAvailableProcessors, always | anyThread, "p", 0},
		145: {(*call).getClassVersionNumbers, started, "cpp", 0},
		146: {(*call).getConstantPool, started, "cppp", canGetConstantPool},
		147: {(*call).getEnvironmentLocalStorage, always | anyThread, "p", 0},
		148: {(*call).setEnvironmentLocalStorage, always | anyThread, "", 0},
		149: {(*call).addToBootstrapClassLoaderSearch, settable, "p", 0},
		150: {(*call).setVerboseFlag, always | anyThread, "", 0},
		151: {(*call).addToSystemClassLoaderSearch, settable, "p", 0},
		152: {(*call).retransformClasses, inLive, "np", canRetransform},
		154: {(*call).getObjectSize, started, "op", 0},
		156: {(*call).setHeapSamplingInterval, settable, "", canSampleAllocation},
	}
}
