package gohost

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/snapshot"
	"github.com/troupe-vm/troupe/thread"
)

// Capture is a boot.Capture. It boots a VM that runs no program, so that nothing of any run gets into the snapshot.
func Capture(ctx context.Context, recipe *snapshot.Recipe) (contents []byte, err error) {
	o, err := recipe.Options()
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	scratch, err := New(Config{
		Options: o, Stdout: &output, Stderr: &output, PoolSize: 1, MaxAbandoned: 1,
		Bind:           func(*thread.Thread, *model.Method) (thread.Native, error) { return nil, nil },
		ExplainUnbound: func(err error) error { return err }, Handles: noHandles{},
		afterBoot: func(m *boot.Machine, t *thread.Thread) { m.CaptureSnapshot(t, recipe, &contents) },
	})
	if err != nil {
		return nil, err
	}
	err = scratch.Boot(ctx)
	scratch.Kill()
	switch {
	case output.Len() > 0: // a VM that starts from the snapshot would not print it
		return nil, fmt.Errorf("the boot has something to say: %s", bytes.TrimSpace(output.Bytes()))
	case !errors.Is(err, ErrEnded) || contents == nil:
		return nil, cmp.Or(err, ErrEnded)
	}
	return contents, nil
}

// noHandles is for a VM that Go code never calls.
type noHandles struct{}

func (noHandles) Collecting(_, _ bool)         {}
func (noHandles) Collected(_ bool, _, _ int64) {}
func (noHandles) FindDropped()                 {}
