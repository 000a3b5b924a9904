package embed

import (
	"fmt"
	"reflect"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// library calls the public methods that conversions need. It holds each result in the thread's
// current scope. After a failure it does nothing more, and err is that failure.
type library struct {
	b   *backend
	t   *thread.Thread
	err error
}

func (b *backend) library(t *thread.Thread) *library { return &library{b: b, t: t} }

func (l *library) class(name string) (c *model.Class) {
	if l.err == nil {
		c, l.err = l.b.findClass(l.t, name)
	}
	return c
}

// method finds a member, which is named with its parameters' descriptors, or else has no overloads.
func (l *library) method(class, member string, virtual bool) *model.Method {
	c := l.class(class)
	if l.err != nil {
		return nil
	}
	found, err := l.b.findOverloads(l.t, c, member, virtual)
	if l.err = err; err != nil {
		return nil
	} else if len(found.candidates) != 1 {
		l.err = fmt.Errorf("this JDK has no %s", found.title)
		return nil
	}
	return found.candidates[0].Method
}

func (l *library) invoke(m *model.Method, receiver javaValue, args ...javaValue) javaValue {
	if l.err != nil {
		return javaValue{}
	}
	value, kind, err := l.b.invoke(l.t, m, receiver.held, args)
	if l.err = err; err != nil {
		return javaValue{}
	}
	return hold(l.t, value, kind)
}

// static calls a static method or a constructor.
func (l *library) static(class, member string, args ...javaValue) javaValue {
	return l.invoke(l.method(class, member, false), javaValue{}, args...)
}

// virtual calls a method that class declares or inherits.
func (l *library) virtual(receiver javaValue, class, member string, args ...javaValue) javaValue {
	return l.invoke(l.method(class, member, true), receiver, args...)
}

// value converts a string or a []byte.
func (l *library) value(value any) (v javaValue) {
	if l.err == nil {
		v, l.err = l.b.toJava(l.t, value, l.b.Space.Known.Object)
	}
	return v
}

func longValue(n int64) javaValue { return javaValue{bits: model.Long(n)} }
func intValue(n int) javaValue    { return javaValue{bits: model.Int(int32(n))} }

// The classes that each kind of Go value can become, with the preferred one first.
var (
	collectionClasses = []string{"java.util.ArrayList", "java.util.LinkedHashSet", "java.util.TreeSet", "java.util.LinkedList"}
	mapClasses        = []string{"java.util.LinkedHashMap", "java.util.TreeMap", "java.util.Properties", "java.util.concurrent.ConcurrentHashMap"}
	valueClasses      = map[reflect.Type][]string{
		timeType: {
			instant, "java.time.ZonedDateTime", "java.time.OffsetDateTime", "java.time.LocalDateTime", localDate, "java.time.LocalTime", date,
		},
		durationType: {duration},
		bigIntType:   {bigInteger},
		loanType:     {"java.nio.ByteBuffer", memorySegment},
	}
)

// classesFor returns one of those lists, or nil.
func classesFor(typ reflect.Type) []string {
	switch {
	case typ.Kind() == reflect.Map:
		return mapClasses
	case isList(typ):
		return collectionClasses
	}
	return valueClasses[typ]
}

// choose returns the first of the classes that a variable of type to can hold, or else the first of all.
func (l *library) choose(classes []string, to *model.Class) string {
	for _, name := range classes {
		if c := l.class(name); c != nil && to.Primitive == 0 && c.IsSubtypeOf(to) {
			return name
		}
	}
	return classes[0]
}
