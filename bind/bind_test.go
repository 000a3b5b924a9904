package bind_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/bind"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
)

func TestMain(m *testing.M) { os.Exit(faulttest.Main(m)) }

func TestExceptionNeedsNoPoolThread(t *testing.T) {
	vm, err := troupe.New(t.Context(), troupe.WithPoolSize(1))
	if err != nil {
		t.Fatal(err)
	}
	defer vm.Close(t.Context())
	// Close ends a deadlock, and the message is then missing.
	defer time.AfterFunc(time.Minute, func() { _ = vm.Close(t.Context()) }).Stop()
	for _, ctx := range []context.Context{context.Background(), t.Context()} {
		err := vm.Do(ctx, func(ctx context.Context) error {
			made, err := vm.NewObject(ctx, "java.io.IOException", "made")
			if err == nil && bind.Exception(made).Error() != "java.io.IOException: made" {
				t.Errorf("got %v", bind.Exception(made))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
