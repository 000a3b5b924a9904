// Package embedding tests the Go API as a host uses it.
package embedding

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
)

// classes holds what testdata/java compiles to.
var classes string

// background never ends, so calls with it stay on the test's goroutine.
var background = context.Background()

func TestMain(m *testing.M) {
	if err := compileClasses(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := faulttest.Main(m)
	_ = os.RemoveAll(classes)
	os.Exit(status)
}

func compileClasses() error {
	home, err := jdk.Find()
	if err != nil {
		return err
	}
	if classes, err = os.MkdirTemp("", "troupe-embedding"); err != nil {
		return err
	}
	sources, _ := filepath.Glob("testdata/java/*.java")
	return jdktest.Javac(home, append([]string{"-g", "-d", classes}, sources...)...)
}

func newVM(t testing.TB, options ...troupe.Option) *troupe.VM {
	t.Helper()
	faulttest.Watch(t)
	vm, err := troupe.New(t.Context(), append([]troupe.Option{troupe.WithClassPath(classes), troupe.WithMaxHeap(64 << 20)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := vm.Close(within(t, 10*time.Second)); err != nil {
			t.Error("Close:", err)
		}
	})
	return vm
}

func within(t testing.TB, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(background, limit)
	t.Cleanup(cancel)
	return ctx
}

// outcome is what a call has returned.
type outcome struct {
	value any
	err   error
}

func got[T any](value T, err error) outcome { return outcome{value, err} }

func (o outcome) is(t testing.TB, want any) {
	t.Helper()
	if o.err != nil || !reflect.DeepEqual(o.value, want) {
		t.Errorf("got %#v, %+v; want %#v", o.value, o.err, want)
	}
}

func (o outcome) object(t testing.TB) *troupe.Object {
	t.Helper()
	object, _ := o.value.(*troupe.Object)
	if o.err != nil || object == nil {
		t.Fatalf("got %#v, %+v; want an object", o.value, o.err)
	}
	return object
}

func (o outcome) fails(t testing.TB, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if o.err == nil || !strings.Contains(o.err.Error(), part) {
			t.Errorf("got %#v, %v; want an error with %q", o.value, o.err, part)
		}
	}
}

func (o outcome) failsWith(t testing.TB, want error) {
	t.Helper()
	if !errors.Is(o.err, want) {
		t.Errorf("got %#v, %v; want %v", o.value, o.err, want)
	}
}

func (o outcome) throws(t testing.TB, class string) {
	t.Helper()
	_ = o.exception(t, class)
}

func (o outcome) exception(t testing.TB, class string) *troupe.Exception {
	t.Helper()
	exception, ok := errors.AsType[*troupe.Exception](o.err)
	if !ok || !exception.InstanceOf(class) {
		t.Fatalf("got %#v, %+v; want a %s", o.value, o.err, class)
	}
	return exception
}

func (o outcome) exits(t testing.TB, code int) {
	t.Helper()
	if exit, ok := errors.AsType[*troupe.ExitError](o.err); !ok || exit.Code != code {
		t.Errorf("got %#v, %v; want exit status %d", o.value, o.err, code)
	}
}

func must[F any](f F, err error) F {
	if err != nil {
		panic(err)
	}
	return f
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("gave up waiting until", what)
		}
	}
}
