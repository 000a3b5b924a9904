package jvmti

import (
	"github.com/troupe-vm/troupe/internal/layout"
)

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
	//	k  a class, for which null is a null pointer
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

// functions lists the table by the numbers of jvmti.h, which start at 1, and then the extensions.
func functions() []function {
	return []function{
		2:   {(*call).setEventNotificationMode, settable, "--t", 0},
		3:   {(*call).getAllModules, inLive, "pp", 0},
		4:   {(*call).getAllThreads, inLive, "pp", 0},
		5:   {(*call).suspendThread, inLive, "t", canSuspend},
		6:   {(*call).resumeThread, inLive, "t", canSuspend},
		7:   {(*call).stopThread, inLive, "to", canSignalThread},
		8:   {(*call).interruptThread, inLive, "t", canSignalThread},
		9:   {(*call).getThreadInfo, inLive, "tp", 0},
		10:  {(*call).getOwnedMonitorInfo, inLive, "tpp", canGetOwnedMonitors},
		11:  {(*call).getCurrentContendedMonitor, inLive, "tp", canGetContendedMonitor},
		12:  {(*call).runAgentThread, inLive, "tp", 0},
		13:  {(*call).getTopThreadGroups, inLive, "pp", 0},
		14:  {(*call).getThreadGroupInfo, inLive, "gp", 0},
		15:  {(*call).getThreadGroupChildren, inLive, "gpppp", 0},
		16:  {(*call).getFrameCount, inLive, "tp", 0},
		17:  {(*call).getThreadState, inLive, "tp", 0},
		18:  {(*call).getCurrentThread, started, "p", 0},
		19:  {(*call).getFrameLocation, inLive, "tnpp", 0},
		20:  {(*call).notifyFramePop, inLive, "tn", canSeeFramePops},
		21:  {getLocal(layout.Ref), inLive, "tn-p", canAccessLocals},
		22:  {getLocal(layout.Int), inLive, "tn-p", canAccessLocals},
		23:  {getLocal(layout.Long), inLive, "tn-p", canAccessLocals},
		24:  {getLocal(layout.Float), inLive, "tn-p", canAccessLocals},
		25:  {getLocal(layout.Double), inLive, "tn-p", canAccessLocals},
		26:  {setLocal(layout.Ref), inLive, "tn", canAccessLocals},
		27:  {setLocal(layout.Int), inLive, "tn", canAccessLocals},
		28:  {setLocal(layout.Long), inLive, "tn", canAccessLocals},
		29:  {setLocal(layout.Float), inLive, "tn", canAccessLocals},
		30:  {setLocal(layout.Double), inLive, "tn", canAccessLocals},
		31:  {(*call).createRawMonitor, settable | anyThread, "pp", 0},
		32:  {(*call).destroyRawMonitor, settable | anyThread, "r", 0},
		33:  {(*call).rawMonitorEnter, always | anyThread, "r", 0},
		34:  {(*call).rawMonitorExit, always | anyThread, "r", 0},
		35:  {(*call).rawMonitorWait, always | anyThread, "r", 0},
		36:  {(*call).rawMonitorNotify, always | anyThread, "r", 0},
		37:  {(*call).rawMonitorNotifyAll, always | anyThread, "r", 0},
		38:  {(*call).setBreakpoint, inLive, "m", canBreak},
		39:  {(*call).clearBreakpoint, inLive, "m", canBreak},
		40:  {(*call).getNamedModule, inLive, "-pp", 0},
		41:  {watchField(fieldAccess, true), inLive, "cf", canWatchAccess},
		42:  {watchField(fieldAccess, false), inLive, "cf", canWatchAccess},
		43:  {watchField(fieldModification, true), inLive, "cf", canWatchModification},
		44:  {watchField(fieldModification, false), inLive, "cf", canWatchModification},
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
		59:  {(*call).getObjectMonitorUsage, inLive, "op", canGetMonitorInfo},
		60:  {(*call).getFieldName, started, "cf", 0},
		61:  {(*call).getFieldDeclaringClass, started, "cfp", 0},
		62:  {(*call).getFieldModifiers, started, "cfp", 0},
		63:  {(*call).isFieldSynthetic, started, "cfp", canGetSynthetic},
		64:  {(*call).getMethodName, started, "m", 0},
		65:  {(*call).getMethodDeclaringClass, started, "mp", 0},
		66:  {(*call).getMethodModifiers, started, "mp", 0},
		67:  {(*call).clearAllFramePops, inLive, "t", canSeeFramePops},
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
		80:  {(*call).popFrame, inLive, "t", canPopFrame},
		81:  {forceEarlyReturn(layout.Ref), inLive, "t", canForceEarlyReturn},
		82:  {forceEarlyReturn(layout.Int), inLive, "t", canForceEarlyReturn},
		83:  {forceEarlyReturn(layout.Long), inLive, "t", canForceEarlyReturn},
		84:  {forceEarlyReturn(layout.Float), inLive, "t", canForceEarlyReturn},
		85:  {forceEarlyReturn(layout.Double), inLive, "t", canForceEarlyReturn},
		86:  {forceEarlyReturn(layout.Void), inLive, "t", canForceEarlyReturn},
		87:  {(*call).redefineClasses, inLive, "np", canRedefine},
		88:  {(*call).getVersionNumber, always | anyThread, "p", 0},
		89:  {(*call).getCapabilities, always | anyThread, "p", 0},
		90:  {(*call).getSourceDebugExtension, started, "cp", canGetDebugExtension},
		91:  {(*call).isMethodObsolete, started, "mp", 0},
		92:  {(*call).suspendThreadList, inLive, "npp", canSuspend},
		93:  {(*call).resumeThreadList, inLive, "npp", canSuspend},
		94:  {(*call).addModuleReads, inLive, "uu", 0},
		95:  {(*call).addModuleExports, inLive, "upu", 0},
		96:  {(*call).addModuleOpens, inLive, "upu", 0},
		97:  {(*call).addModuleUses, inLive, "uk", 0},
		98:  {(*call).addModuleProvides, inLive, "ukk", 0},
		99:  {(*call).isModifiableModule, inLive, "up", 0},
		100: {(*call).getAllStackTraces, inLive, "npp", 0},
		101: {(*call).getThreadListStackTraces, inLive, "npnp", 0},
		102: {(*call).getThreadLocalStorage, started, "tp", 0},
		103: {(*call).setThreadLocalStorage, started, "t", 0},
		104: {(*call).getStackTrace, inLive, "t-npp", 0},
		106: {(*call).getTag, started, "op", canTagObjects},
		107: {(*call).setTag, started, "o", canTagObjects},
		108: {(*call).forceGarbageCollection, inLive, "", 0},
		109: {(*call).iterateOverObjectsReachableFromObject, inLive, "op", canTagObjects},
		110: {(*call).iterateOverReachableObjects, inLive, "", canTagObjects},
		111: {(*call).iterateOverHeap, inLive, "-p", canTagObjects},
		112: {(*call).iterateOverInstancesOfClass, inLive, "c-p", canTagObjects},
		114: {(*call).getObjectsWithTags, inLive, "npp", canTagObjects},
		115: {(*call).followReferences, inLive, "---p", canTagObjects},
		116: {(*call).iterateThroughHeap, inLive, "--p", canTagObjects},
		118: {(*call).suspendAllVirtualThreads, inLive, "n", canSuspend | canSupportVirtualThreads},
		119: {(*call).resumeAllVirtualThreads, inLive, "n", canSuspend | canSupportVirtualThreads},
		120: {(*call).setJNIFunctionTable, started, "p", 0},
		121: {(*call).getJNIFunctionTable, started, "p", 0},
		122: {(*call).setEventCallbacks, settable | anyThread, "-n", 0},
		123: {(*call).generateEvents, inLive, "", 0},
		124: {(*call).getExtensionFunctions, settable | anyThread, "pp", 0},
		125: {(*call).getExtensionEvents, settable | anyThread, "pp", 0},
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
		153: {(*call).getOwnedMonitorStackDepthInfo, inLive, "tpp", canGetMonitorDepths},
		154: {(*call).getObjectSize, started, "op", 0},
		155: {(*call).getLocalInstance, inLive, "tnp", canAccessLocals},
		156: {(*call).setHeapSamplingInterval, settable, "", canSampleAllocation},

		isClassUnloadingEnabledNumber: {(*call).isClassUnloadingEnabled, always | anyThread, "p", 0},
		getVirtualThreadNumber:        {(*call).getVirtualThread, inLive, "tp", canSupportVirtualThreads},
		getCarrierThreadNumber:        {(*call).getCarrierThread, inLive, "tp", canSupportVirtualThreads},
	}
}
