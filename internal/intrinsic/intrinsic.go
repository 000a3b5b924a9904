// Package intrinsic says which of the JDK's methods the VM may replace with code of its own.
//
// Find maps a class, a name and a descriptor to an operation, and each tier switches on the operation:
//
//	java/lang/Math.min(JJ)J                         {Min, Long}
//	java/lang/StrictMath.min(II)I                   {Min, Int}
//	Unsafe.getIntAcquire(Ljava/lang/Object;J)I      {Get, Int, Acquire}
//
// A tier implements the operations that it gains from, and calls the method for the rest. A method whose
// descriptor a new JDK changes is no longer found, so it loses speed and is never misread.
//
// To add an intrinsic, add an ID, a row in table.go, and a case in each tier that is to have it: the
// baseline compiler, the optimizer or the intrinsic stubs. A test checks every row against the JDK.
package intrinsic

import (
	"iter"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Intrinsic is what a method does. Its zero value means that the method has no intrinsic.
type Intrinsic struct {
	ID ID
	// Kind is the type that the operation works on, if it serves several.
	Kind layout.Kind
	// Order is the memory order of one of Unsafe's accessors.
	Order Order
}

// ID names an operation.
type ID uint8

// The operations. Most have the name of their method.
const (
	None ID = iota
	NoOp    // a hook that this VM has no use for

	GetClass
	IdentityHash
	Clone
	Arraycopy
	NewArray
	ArrayLength
	ArrayGet
	ArraySet
	IsInstance
	IsAssignableFrom
	GetSuperclass
	GetDeclaringClass
	GetEnclosingMethod
	IsHidden
	IsRecord
	Cast
	GetCallerClass
	FillInStackTrace
	IsCompileConstant
	ProfileBoolean

	NanoTime
	CurrentTimeMillis
	NanoTimeAdjustment
	CurrentThread
	CurrentCarrierThread
	ScopedValueCache
	SetScopedValueCache
	OnSpinWait
	SetCurrentThread
	HoldsLock
	Notify
	Pin
	Unpin
	EnterContinuation
	YieldContinuation

	RefersTo
	ClearReferent
	ReachabilityFence

	Min
	Max
	Abs
	Sqrt
	Floor
	Ceil
	Pow
	Exp
	Log
	Rint
	Round
	FMA
	MultiplyHigh
	UnsignedMultiplyHigh
	MultiplyExact
	Reinterpret // the argument's bits, as a Kind
	Box
	BitCount
	LeadingZeros
	TrailingZeros
	ReverseBytes
	RotateLeft
	RotateRight
	DecimalLength    // the characters of a number, with its sign
	CheckIndex       // returns the index
	CheckStringIndex // returns nothing

	Get
	Put
	CompareAndSet // the weak forms too, which then never fail spuriously
	CompareAndExchange
	GetAndAdd
	GetAndSet
	AcquireFence
	ReleaseFence
	FullFence
	AllocateInstance
	CopyMemory
	SetMemory
	AllocateMemory
	FreeMemory

	Intern
	GetChar
	PutChar
	EqualsLatin1
	CompareLatin1
	CompareUTF16
	CompareUTF16ToLatin1
	CompareLatin1ToUTF16
	IndexOfChar   // Kind is Byte in Latin-1 text and Char in UTF-16 text
	IndexOfString // likewise
	IndexOfLatin1InUTF16
	CountPositives
	Inflate
	CompressToLatin1
	CompressToASCII
	Mismatch
	HashElements
	Sort

	CRC32OfByte
	CRC32OfArray
	CRC32OfMemory
	CRC32COfArray
	CRC32COfMemory
	Adler32OfArray
	Adler32OfMemory
	EncodeBase64
	DecodeBase64
	ChaCha20
	Poly1305
	MD5
	SHA1
	SHA256
	SHA512
	AESEncrypt
	AESDecrypt
	CBCEncrypt
	CBCDecrypt
	CounterMode
	GHASH
	GCM

	BigMultiply
	BigSquare
	BigMulAdd
	MontgomeryMultiply
	MontgomerySquare
	MultiplyP256
	Multiply25519
	Square25519

	// The methods of VectorSupport.

	VectorBroadcast
	VectorUnary
	VectorBinary
	VectorTernary
	VectorShift
	VectorReduce
	VectorCompare
	VectorBlend
	VectorTest
	VectorMaskQuery
	VectorLoad
	VectorStore
	VectorLoadMasked
	VectorStoreMasked
	VectorGather
	VectorCompress
	VectorConvert
	VectorRearrange
	VectorExtract
	VectorInsert
	VectorUpperRange
	VectorAddIndex
	VectorRebox

	// Count is the number of IDs, for arrays that they index.
	Count
)

// Find returns the intrinsic of a method. The caller must know that the method is the JDK's own:
// that the boot loader defined it, and, before replacing its bytecode, that it has not been redefined.
func Find(class, name, descriptor string) Intrinsic {
	for i := range classes {
		if classes[i].name != class {
			continue
		}
		for _, m := range classes[i].methods {
			if m.name == name && m.descriptor == descriptor {
				return Intrinsic{ID: m.id, Kind: m.kind}
			}
		}
		if class == unsafeClass {
			return findAccessor(name, descriptor)
		}
	}
	return Intrinsic{}
}

// IsInLibm reports whether the C library stands in for a method's bytecode, in every tier. It is quick for other classes.
func IsInLibm(class, name, descriptor string) bool {
	return class == mathClass && slices.ContainsFunc(libmMethods, func(m row) bool { return m.name == name && m.descriptor == descriptor })
}

// Method names a method of the JDK.
type Method struct{ Class, Name, Descriptor string }

// All yields every method for which Find has an intrinsic.
func All() iter.Seq[Method] {
	return func(yield func(Method) bool) {
		for _, c := range classes {
			for _, m := range c.methods {
				if !yield(Method{c.name, m.name, m.descriptor}) {
					return
				}
			}
		}
		allAccessors(yield)
	}
}
