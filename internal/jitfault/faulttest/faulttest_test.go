package faulttest

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jitfault"
)

type method string

func (m method) String() string { return string(m) }

// observed keeps the errors that would have failed a test.
type observed struct {
	*testing.T
	errors *string
}

func (o observed) Error(args ...any) { *o.errors += fmt.Sprint(args...) }

func errorsOf(t *testing.T, test func(testing.TB)) (errors string) {
	t.Run("observed", func(t *testing.T) { test(observed{t, &errors}) })
	return errors
}

func TestWatchBlamesOnlyTheTestThatMeetsAFault(t *testing.T) {
	t.Setenv(jitfault.Variable, filepath.Join(t.TempDir(), "faults"))
	got := errorsOf(t, func(t testing.TB) {
		Watch(t)
		jitfault.Record(method("A.run"), errors.New("no such block"))
	})
	if !strings.Contains(got, "A.run: no such block") {
		t.Errorf("the test has failed with %q", got)
	}
	if got := errorsOf(t, Watch); got != "" {
		t.Errorf("a later test has failed with %q", got)
	}
}

func TestEnvironmentLeadsBackToTheTest(t *testing.T) {
	got := errorsOf(t, func(t testing.TB) {
		name, value, _ := strings.Cut(Environment(t), "=")
		t.Setenv(name, value)
		jitfault.Record(method("A.run"), errors.New("no such block"))
	})
	if !strings.Contains(got, "A.run: no such block") {
		t.Errorf("the test has failed with %q", got)
	}
}
