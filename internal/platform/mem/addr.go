// Package mem gives typed access to memory outside Go's heap.
//
// The Java heap, class metadata, Java stacks and C's memory are all reached
// through Addr, which keeps package unsafe out of the rest of the VM.
package mem

import (
	"strings"
	"sync/atomic"
	"unsafe"
)

// Addr is an address that Go's collector does not manage.
type Addr uintptr

// At views the memory at a as a T, which must hold no Go pointers.
func At[T any](a Addr) *T { return (*T)(unsafe.Add(nil, a)) }

// Slice views the memory at a as n values of T, which must hold no Go pointers.
func Slice[T any](a Addr, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice(At[T](a), n)
}

// Of is the inverse of At. The value must lie outside Go's heap and stacks.
func Of[T any](p *T) Addr { return Addr(unsafe.Pointer(p)) }

// View views bytes, which are aligned for a T, as that many values as fit. A T must hold no Go pointers.
func View[T any](bytes []byte) []T {
	if len(bytes) < SizeOf[T]() {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/SizeOf[T]())
}

// BytesOf is the inverse of View.
func BytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*SizeOf[T]())
}

// SizeOf is the bytes that a T takes.
func SizeOf[T any]() int {
	var unread *T // a large variable of T itself would be allocated and cleared
	return int(unsafe.Sizeof(*unread))
}

// Plus returns the address n bytes above a; n may be negative.
func (a Addr) Plus(n int32) Addr { return a + Addr(n) }

// U8 points to the byte at a.
func (a Addr) U8() *uint8 { return (*uint8)(unsafe.Add(nil, a)) }

// U16 points to the 16 bits at a.
func (a Addr) U16() *uint16 { return (*uint16)(unsafe.Add(nil, a)) }

// U32 points to the 32 bits at a.
func (a Addr) U32() *uint32 { return (*uint32)(unsafe.Add(nil, a)) }

// U64 points to the 64 bits at a.
func (a Addr) U64() *uint64 { return (*uint64)(unsafe.Add(nil, a)) }

// Atomic32 points to the 32 bits at a, for ordered access.
func (a Addr) Atomic32() *atomic.Uint32 { return (*atomic.Uint32)(unsafe.Add(nil, a)) }

// Atomic64 points to the 64 bits at a, for ordered access.
func (a Addr) Atomic64() *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Add(nil, a)) }

// Bytes views n bytes at a.
func (a Addr) Bytes(n int) []byte { return Slice[byte](a, n) }

// Text views n bytes at a, which must not change while the string is used.
func (a Addr) Text(n int) string { return unsafe.String(a.U8(), n) }

// CString copies the NUL-terminated string at a. Address 0 gives "".
func (a Addr) CString() string { return strings.Clone(a.CText()) }

// CText is CString with no copy, so the bytes must not change while the string is used.
func (a Addr) CText() string {
	n := 0
	for a != 0 && *(a + Addr(n)).U8() != 0 {
		n++
	}
	return a.Text(n)
}

// AlignUp rounds n up to a multiple of unit, which is a power of two.
func AlignUp[T ~int | ~int32 | ~int64 | ~uint32 | ~uint64 | ~uintptr](n, unit T) T {
	return (n + unit - 1) &^ (unit - 1)
}

// Fence orders the stores before it with the loads after it.
func Fence() {
	var word atomic.Uint32
	word.Add(1)
}
