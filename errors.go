package troupe

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

var (
	// ErrClosed is the error of a call that comes after Close, or that Close cuts short.
	ErrClosed = api.ErrClosed
	// ErrBusy is the error of a call that is refused because too many others are
	// abandoned, nested, or waiting at an actor. A later one may succeed.
	ErrBusy = api.ErrBusy
	// ErrNull is the error for a Java null that would have to become a Go string.
	ErrNull = api.ErrNull
	// ErrRefused is the error of a redefinition that has changed nothing.
	ErrRefused = api.ErrRefused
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
// after Close. Printed with %+v, it shows its stack, its suppressed exceptions and its
// causes, with the Go stack of a callback that has panicked.
type Exception struct {
	ClassName string
	Message   string  // empty for null
	Stack     []Frame // the newest first
	// Suppressed is what Throwable.getSuppressed gives, such as the failures of closing resources.
	Suppressed []*Exception

	source *api.Throwable // nil if the host has made the value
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
func (e *Exception) Unwrap() error {
	if e.source == nil {
		return nil
	}
	return e.source.Cause
}

// InstanceOf reports whether the exception's class is, extends or implements the one named.
func (e *Exception) InstanceOf(class string) bool {
	return e.ClassName == class || e.source != nil && e.source.Class.Has(class)
}

// Throwable returns the Java object, or nil if there was no memory to make one.
func (e *Exception) Throwable() *Object {
	if e.source == nil {
		return nil
	}
	return (*Object)(e.source.Object)
}

// Format implements fmt.Formatter.
func (e *Exception) Format(f fmt.State, verb rune) {
	if verb != 'v' || !f.Flag('+') {
		fmt.Fprintf(f, fmt.FormatString(f, verb), e.Error())
		return
	}
	e.printTrace(f, "", map[*Exception]bool{})
}

// printTrace follows the layout of Throwable.printStackTrace.
func (e *Exception) printTrace(w io.Writer, indent string, printed map[*Exception]bool) {
	if printed[e] {
		fmt.Fprintf(w, "[CIRCULAR REFERENCE: %s]", e.Error())
		return
	}
	printed[e] = true
	fmt.Fprint(w, e.Error())
	for _, frame := range e.Stack {
		fmt.Fprint(w, "\n", indent, "\tat ", frame)
	}
	for _, suppressed := range e.Suppressed {
		fmt.Fprint(w, "\n", indent, "\tSuppressed: ")
		suppressed.printTrace(w, indent+"\t", printed)
	}
	cause := e.Unwrap()
	if cause == nil {
		return
	}
	fmt.Fprint(w, "\n", indent, "Caused by: ")
	if thrown, ok := cause.(*Exception); ok { //nolint:errorlint // an error that wraps one prints itself
		thrown.printTrace(w, indent, printed)
	} else {
		fmt.Fprint(w, strings.ReplaceAll(strings.TrimSpace(fmt.Sprintf("%+v", cause)), "\n", "\n"+indent))
	}
}
