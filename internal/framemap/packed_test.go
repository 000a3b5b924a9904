package framemap

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/troupe-vm/troupe/internal/layout"
)

type maker struct{ *rand.Rand }

// number has every size and sign.
func (m maker) number() int32 { return int32(m.Uint32()) >> m.IntN(32) }

func some[T any](m maker, one func() T) (items []T) {
	for range m.IntN(4) {
		items = append(items, one())
	}
	return items
}

func (m maker) position() Position { return Position{uint32(m.number()), m.number()} }
func (m maker) source() Source     { return Source{Where(m.IntN(4)), layout.Ref, m.number(), m.number()} }
func (m maker) value() Value       { return Value{m.number(), m.source()} }

func (m maker) object() VirtualObject {
	return VirtualObject{layout.Offset(m.number()), m.number(), m.number(), some(m, m.value), m.source()}
}

func TestPackedSafepointsAreTheOriginals(t *testing.T) {
	m := maker{rand.New(rand.NewPCG(1, 2))}
	for range 50 {
		var whole Map
		scopes := []*Scope{nil}
		for i := range int32(m.IntN(30)) {
			scopes = append(scopes, &Scope{m.position(), some(m, m.value), scopes[m.IntN(len(scopes))]})
			whole.Safepoints = append(whole.Safepoints, Safepoint{
				Offset: 2 * i, Action: Action(m.IntN(int(Unlock) + 1)), Result: m.number(), TrapSite: m.position(), Scope: scopes[1+m.IntN(len(scopes)-1)],
				Refs: some(m, m.number), Operands: some(m, m.source), Objects: some(m, m.object),
			})
		}
		packed := whole.Pack()
		for _, want := range whole.Safepoints {
			if got := packed.At(want.Offset); !reflect.DeepEqual(*got, want) || packed.At(want.Offset) != got {
				t.Fatalf("got %+v, want %+v", *got, want)
			}
			action, found := packed.ActionAt(want.Offset)
			if _, between := packed.ActionAt(want.Offset + 1); !found || between || action != want.Action {
				t.Fatalf("the action at %d is %d, %v, and there is one after it: %v", want.Offset, action, found, between)
			}
		}
	}
}
