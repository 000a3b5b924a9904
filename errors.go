package troupe

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/actors"
)

var (
	// ErrClosed is the error of a call that comes after Close, or that Close cuts short.
	ErrClosed = errors.New("troupe: the VM is closed")
	// ErrBusy is the error of a call that is refused because too many others are
	// abandoned, nested, or waiting at an actor. A later one may succeed.
	ErrBusy = errors.New("troupe: the VM is busy")
	// ErrRefused is the error of a redefinition that has changed nothing.
	ErrRefused = errors.New("troupe: the redefinition is refused")
	// ErrUnsupported is New's error on any system but linux/amd64. It is also an errors.ErrUnsupported.
	ErrUnsupported = fmt.Errorf("troupe: a VM needs linux/amd64: %w", errors.ErrUnsupported)
)

// ExitError says that Java code has ended its VM, with System.exit or Runtime.halt.
type ExitError struct{ Code int }

func (e *ExitError) Error() string {
	return fmt.Sprintf("troupe: the VM has exited with status %d", e.Code)
}

// InternalError says that a VM has ended because of a fault in Troupe.
type InternalError struct {
	// Report says what went wrong, with the Java and Go stacks.
	Report string
}

func (e *InternalError) Error() string {
	summary, _, _ := strings.Cut(e.Report, "\n")
	return "troupe: " + summary
}

// Exception is a Java exception that has reached Go. It is a copy, which stays readable
// after Close. Printed with %+v, it shows its stack and those of its causes.
type Exception struct {
	ClassName string
	Message   string         // empty for null
	Stack     []actors.Frame // the newest first

	cause     error
	class     *lineage
	throwable *Object
}

// Error returns what Throwable.toString does.
func (e *Exception) Error() string {
	if e.Message == "" {
		return e.ClassName
	}
	return e.ClassName + ": " + e.Message
}

// Unwrap returns the cause, as an *Exception. If the exception stands for the error
// of a Go function that Java called, it returns that error.
func (e *Exception) Unwrap() error { return e.cause }

// InstanceOf reports whether the exception's class is, extends or implements the one named.
func (e *Exception) InstanceOf(class string) bool { return e.ClassName == class || e.class.has(class) }

// Throwable returns the Java object, or nil if there was no memory to make one.
func (e *Exception) Throwable() *Object { return e.throwable }

// Format implements fmt.Formatter.
func (e *Exception) Format(f fmt.State, verb rune) {
	if verb != 'v' || !f.Flag('+') {
		fmt.Fprintf(f, fmt.FormatString(f, verb), e.Error())
		return
	}
	fmt.Fprint(f, e.Error())
	for _, frame := range e.Stack {
		fmt.Fprint(f, "\n\tat ", frame)
	}
	if e.cause != nil {
		fmt.Fprintf(f, "\nCaused by: %+v", e.cause)
	}
}
