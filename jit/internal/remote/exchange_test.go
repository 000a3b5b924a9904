package remote

import (
	"errors"
	"testing"

	"github.com/troupe-vm/troupe/jit/internal/ssa"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// A server that is paused in mid-compilation runs out of time. That must not cost the method its code for good.
func TestOutOfTimeIsLeftToTheClient(t *testing.T) {
	err := failureOf(&protocol.Failure{Cause: protocol.Failure_TOO_COSTLY})
	if err == nil || errors.Is(err, ssa.ErrDeclined) || errors.Is(err, ErrUnavailable) {
		t.Errorf("the error is %#v", err)
	}
}

func TestDamagedCodeEndsTheConnection(t *testing.T) {
	_, err := new(Exchange).check(&protocol.Code{Id: protocol.IDOf([]byte("code")), Entry: []byte("coda")})
	if broken, ok := errors.AsType[errBroken](err); !ok || broken.Error() != "its code has arrived damaged" {
		t.Errorf("the error is %v", err)
	}
}
