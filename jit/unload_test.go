package jit

import (
	"testing"

	"github.com/troupe-vm/troupe/internal/model"
)

func TestUnloadingForgetsABodyThatHasNoCode(t *testing.T) {
	m := newMachine(t)
	body := m.body(returnLocal)
	m.attemptAt(body, 0)
	m.Stale(body, 1)
	m.space.Unload([]*model.LoaderData{m.object.LoaderData()})
	if len(m.histories)+len(m.stale) > 0 {
		t.Errorf("%d histories and %d counts of exits are left", len(m.histories), len(m.stale))
	}
}
