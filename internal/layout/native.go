package layout

import "unsafe"

// Native is the part of a Context that calls to and from C use. A JNIEnv* points to it.
type Native struct {
	Functions uint64 // the JNIEnv table
	// LocalFrame is where the current frame of JNI local references starts.
	LocalFrame uint64
	// JavaSP is, while the thread is in C, the address below which its Java stack
	// is free for a call-in. Otherwise it is one of the marks below.
	JavaSP uint64
	// Below these the OS thread's stack has no room for a downcall, for a native
	// method, and for a call from C. Until the stack has been measured, the first
	// two are zero and the last is above every address.
	DowncallLimit, NativeLimit, CallInLimit uint64
	// CallInRange is the size of the OS thread's stack from CallInLimit up, or 0 until it has been measured.
	CallInRange uint64
	// FrameLimit is the lowest Java frame that may make a downcall.
	FrameLimit uint64

	// Deleted lists the slots of deleted local references, which may be free to use again.
	// SpareGlobals are free slots for global references, which only this thread uses.
	Deleted, SpareGlobals HandleList

	Env       uint32 // index of the Go side
	Delivered uint32 // not zero while another thread's exception waits for a downcall to return
	FloatMode uint32 // the floating-point mode that C last left, as package gate saves one
}

// HandleList is a slice of handles, in a form that generated code can push to and pop from.
type HandleList struct {
	Start    uint64
	Len, Cap uint32
}

// Offsets of HandleList's fields.
const (
	ListStart = int32(unsafe.Offsetof(HandleList{}.Start))
	ListLen   = int32(unsafe.Offsetof(HandleList{}.Len))
	ListCap   = int32(unsafe.Offsetof(HandleList{}.Cap))
)

// EntryPointStub is the offset of NativeEntryPoint.downcallStubAddress, its widest field and so its first.
const EntryPointStub = HeaderSize

// The values of Native.JavaSP that are no address.
const (
	NotInC = iota
	// InCriticalC is a downcall that may not call Java.
	InCriticalC
	// InC leaves it to Go to find where the Java stack ends.
	InC
)

// Offsets of Native's fields in a Context.
const (
	ContextNative        = int32(unsafe.Offsetof(Context{}.Native))
	ContextLocalFrame    = ContextNative + int32(unsafe.Offsetof(Native{}.LocalFrame))
	ContextJavaSP        = ContextNative + int32(unsafe.Offsetof(Native{}.JavaSP))
	ContextDowncallLimit = ContextNative + int32(unsafe.Offsetof(Native{}.DowncallLimit))
	ContextNativeLimit   = ContextNative + int32(unsafe.Offsetof(Native{}.NativeLimit))
	ContextDeleted       = ContextNative + int32(unsafe.Offsetof(Native{}.Deleted))
	ContextSpareGlobals  = ContextNative + int32(unsafe.Offsetof(Native{}.SpareGlobals))
	ContextCallInLimit   = ContextNative + int32(unsafe.Offsetof(Native{}.CallInLimit))
	ContextCallInRange   = ContextNative + int32(unsafe.Offsetof(Native{}.CallInRange))
	ContextFloatMode     = ContextNative + int32(unsafe.Offsetof(Native{}.FloatMode))
	ContextFrameLimit    = ContextNative + int32(unsafe.Offsetof(Native{}.FrameLimit))
	ContextDelivered     = ContextNative + int32(unsafe.Offsetof(Native{}.Delivered))
)
