package model

import (
	"errors"
	"fmt"
	"strings"
)

// A Java exception travels through Go as an error of one of two sorts: a *Throw
// that describes an exception still to be made, or ErrPending.

// ErrPending says that the thread holds the exception object.
var ErrPending = errors.New("a Java exception is pending")

// Throwable is the internal name of an exception class of the boot loader.
type Throwable string

// The exceptions that the VM itself throws.
const (
	AbstractMethodError            Throwable = "java/lang/AbstractMethodError"
	ArithmeticException            Throwable = "java/lang/ArithmeticException"
	ArrayIndexOutOfBoundsException Throwable = "java/lang/ArrayIndexOutOfBoundsException"
	ArrayStoreException            Throwable = "java/lang/ArrayStoreException"
	ClassCastException             Throwable = "java/lang/ClassCastException"
	ClassCircularityError          Throwable = "java/lang/ClassCircularityError"
	ClassFormatError               Throwable = "java/lang/ClassFormatError"
	ClassNotFoundException         Throwable = "java/lang/ClassNotFoundException"
	CloneNotSupportedException     Throwable = "java/lang/CloneNotSupportedException"
	ExceptionInInitializerError    Throwable = "java/lang/ExceptionInInitializerError"
	IllegalAccessError             Throwable = "java/lang/IllegalAccessError"
	IllegalAccessException         Throwable = "java/lang/IllegalAccessException"
	IllegalArgumentException       Throwable = "java/lang/IllegalArgumentException"
	IllegalMonitorStateException   Throwable = "java/lang/IllegalMonitorStateException"
	IllegalStateException          Throwable = "java/lang/IllegalStateException"
	IncompatibleClassChangeError   Throwable = "java/lang/IncompatibleClassChangeError"
	InstantiationError             Throwable = "java/lang/InstantiationError"
	InstantiationException         Throwable = "java/lang/InstantiationException"
	InternalError                  Throwable = "java/lang/InternalError"
	InterruptedException           Throwable = "java/lang/InterruptedException"
	InvocationTargetException      Throwable = "java/lang/reflect/InvocationTargetException"
	LinkageError                   Throwable = "java/lang/LinkageError"
	NegativeArraySizeException     Throwable = "java/lang/NegativeArraySizeException"
	NoClassDefFoundError           Throwable = "java/lang/NoClassDefFoundError"
	NoSuchFieldError               Throwable = "java/lang/NoSuchFieldError"
	NoSuchMethodError              Throwable = "java/lang/NoSuchMethodError"
	NullPointerException           Throwable = "java/lang/NullPointerException"
	OutOfMemoryError               Throwable = "java/lang/OutOfMemoryError"
	SecurityException              Throwable = "java/lang/SecurityException"
	StackOverflowError             Throwable = "java/lang/StackOverflowError"
	UnsatisfiedLinkError           Throwable = "java/lang/UnsatisfiedLinkError"
	UnsupportedOperationException  Throwable = "java/lang/UnsupportedOperationException"
)

// Throw is an exception that has no object yet. Making one needs neither the heap
// nor a thread, and is no safepoint.
type Throw struct {
	Class   Throwable
	Message string // in modified UTF-8; empty for a null message
	Cause   Handle
}

// New returns the exception, with no message.
func (class Throwable) New() *Throw { return &Throw{Class: class} }

// With returns the exception, with a formatted message.
func (class Throwable) With(format string, args ...any) *Throw {
	return &Throw{Class: class, Message: fmt.Sprintf(format, args...)}
}

// CausedBy sets the cause.
func (t *Throw) CausedBy(cause Handle) *Throw {
	t.Cause = cause
	return t
}

func (t *Throw) Error() string {
	return strings.TrimSuffix(Dotted(string(t.Class))+": "+t.Message, ": ")
}

// Dotted turns an internal class or package name into Java's form.
func Dotted(name string) string { return strings.ReplaceAll(name, "/", ".") }

// Slashed turns a class or package name into the internal form.
func Slashed(name string) string {
	slashed := []byte(name) // strings.ReplaceAll takes several times as long
	for i, c := range slashed {
		if c == '.' {
			slashed[i] = '/'
		}
	}
	return string(slashed)
}
