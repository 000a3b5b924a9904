package jvmti

// status is a jvmtiError.
type status int32

const (
	ok                     status = 0
	invalidThread          status = 10
	invalidThreadGroup     status = 11
	invalidPriority        status = 12
	threadNotSuspended     status = 13
	threadSuspended        status = 14
	threadNotAlive         status = 15
	invalidObject          status = 20
	invalidClass           status = 21
	classNotPrepared       status = 22
	invalidMethodID        status = 23
	invalidLocation        status = 24
	invalidFieldID         status = 25
	invalidModule          status = 26
	noMoreFrames           status = 31
	opaqueFrame            status = 32
	typeMismatch           status = 34
	invalidSlot            status = 35
	duplicate              status = 40
	notFound               status = 41
	invalidMonitor         status = 50
	notMonitorOwner        status = 51
	interrupt              status = 52
	invalidClassFormat     status = 60
	circularDefinition     status = 61
	failsVerification      status = 62
	methodAdded            status = 63
	schemaChanged          status = 64
	invalidTypestate       status = 65
	hierarchyChanged       status = 66
	methodDeleted          status = 67
	unsupportedVersion     status = 68
	namesDontMatch         status = 69
	classModifiersChanged  status = 70
	methodModifiersChanged status = 71
	classAttributeChanged  status = 72
	unsupportedOperation   status = 73
	unmodifiableClass      status = 79
	unmodifiableModule     status = 80
	notAvailable           status = 98
	mustPossessCapability  status = 99
	nullPointer            status = 100
	absentInformation      status = 101
	invalidEventType       status = 102
	illegalArgument        status = 103
	nativeMethod           status = 104
	classLoaderUnsupported status = 106
	outOfMemory            status = 110
	accessDenied           status = 111
	wrongPhase             status = 112
	internalError          status = 113
	unattachedThread       status = 115
	invalidEnvironment     status = 116
)

var statusNames = [...]string{
	ok: "NONE", invalidThread: "INVALID_THREAD", invalidThreadGroup: "INVALID_THREAD_GROUP", invalidPriority: "INVALID_PRIORITY",
	threadNotSuspended: "THREAD_NOT_SUSPENDED", threadSuspended: "THREAD_SUSPENDED", threadNotAlive: "THREAD_NOT_ALIVE",
	invalidObject: "INVALID_OBJECT", invalidClass: "INVALID_CLASS", classNotPrepared: "CLASS_NOT_PREPARED",
	invalidMethodID: "INVALID_METHODID", invalidLocation: "INVALID_LOCATION", invalidFieldID: "INVALID_FIELDID",
	invalidModule: "INVALID_MODULE", noMoreFrames: "NO_MORE_FRAMES", opaqueFrame: "OPAQUE_FRAME", typeMismatch: "TYPE_MISMATCH",
	invalidSlot: "INVALID_SLOT", duplicate: "DUPLICATE", notFound: "NOT_FOUND", invalidMonitor: "INVALID_MONITOR",
	notMonitorOwner: "NOT_MONITOR_OWNER", interrupt: "INTERRUPT", invalidClassFormat: "INVALID_CLASS_FORMAT",
	circularDefinition: "CIRCULAR_CLASS_DEFINITION", failsVerification: "FAILS_VERIFICATION",
	methodAdded: "UNSUPPORTED_REDEFINITION_METHOD_ADDED", schemaChanged: "UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED",
	invalidTypestate: "INVALID_TYPESTATE", hierarchyChanged: "UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED",
	methodDeleted: "UNSUPPORTED_REDEFINITION_METHOD_DELETED", unsupportedVersion: "UNSUPPORTED_VERSION", namesDontMatch: "NAMES_DONT_MATCH",
	classModifiersChanged:  "UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED",
	methodModifiersChanged: "UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED",
	classAttributeChanged:  "UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED",
	unsupportedOperation:   "UNSUPPORTED_OPERATION", unmodifiableClass: "UNMODIFIABLE_CLASS", unmodifiableModule: "UNMODIFIABLE_MODULE",
	notAvailable: "NOT_AVAILABLE", mustPossessCapability: "MUST_POSSESS_CAPABILITY", nullPointer: "NULL_POINTER",
	absentInformation: "ABSENT_INFORMATION", invalidEventType: "INVALID_EVENT_TYPE", illegalArgument: "ILLEGAL_ARGUMENT",
	nativeMethod: "NATIVE_METHOD", classLoaderUnsupported: "CLASS_LOADER_UNSUPPORTED", outOfMemory: "OUT_OF_MEMORY",
	accessDenied: "ACCESS_DENIED", wrongPhase: "WRONG_PHASE", internalError: "INTERNAL", unattachedThread: "UNATTACHED_THREAD",
	invalidEnvironment: "INVALID_ENVIRONMENT",
}

func (c *call) getErrorName() status {
	n := int(c.int(1))
	if n < 0 || n >= len(statusNames) || statusNames[n] == "" {
		return illegalArgument
	}
	return c.putText(2, "JVMTI_ERROR_"+statusNames[n])
}
