package jit

import (
	"testing"

	"github.com/troupe-vm/troupe/internal/model"
)

func TestUnloadingForgetsABodyThatHasNoCode(t *testing.T) {
	m := newMachine(t)
	body := m.body(returnLocal)
	m.object.LoaderData = m.space.NewLoaderData(true) // no collection has found it live
	m.attemptAt(body, 0)
	m.Stale(body, 1)
	m.forget(model.Unloading{})
	if len(m.histories)+len(m.stale) > 0 {
		t.Errorf("%d histories and %d counts of exits are left", len(m.histories), len(m.stale))
	}
}
