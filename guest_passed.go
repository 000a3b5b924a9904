//go:build linux && amd64

package troupe

import (
	"reflect"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// passed is what a call must know of its arguments once they have been converted.
type passed struct {
	slices sliceCopies
	// handedOff says that the caller may give up while Java still has the arguments.
	handedOff bool
}

// pass takes note that the argument at index has become an object.
func (g *guest) pass(t *thread.Thread, p passed, index int, arg any, object model.Ref) error {
	if object == model.Null {
		return nil
	}
	if p.handedOff {
		g.tieToCall(t, arg, object)
	}
	return g.watch(t, p.slices, index, object)
}

// tieToCall arranges for the streams and callbacks in an argument to be refused if t's call is
// cancelled. A stream that was made for the call is refused to every thread. A callback is refused
// only to t, because other calls may have the same handle. It is no safepoint.
func (g *guest) tieToCall(t *thread.Thread, arg any, object model.Ref) {
	if object == model.Null {
		return
	}
	if class := g.Space.ClassOf(object); class.IsArray() {
		slice := reflect.ValueOf(arg)
		if slice.Kind() == reflect.Slice && class.Element.Kind() == layout.Ref && class.Element != g.Space.Known.String {
			for i := range slice.Len() {
				g.tieToCall(t, slice.Index(i).Interface(), object.Element(int32(i)))
			}
		}
		return
	}
	switch peer := g.peerOf(object).(type) {
	case *stream:
		if _, earlier := arg.(*Object); !earlier {
			peer.setOwner(g.machine.CallOf(t))
		}
	case implementation:
		call := g.machine.CallOf(t)
		if call.Callbacks == nil {
			call.Callbacks = map[int32]bool{}
		}
		call.Callbacks[g.peerID(object)] = true
	}
}
