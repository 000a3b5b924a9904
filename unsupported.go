//go:build !linux || !amd64

package troupe

import "context"

func start(context.Context, *VM, *config) (backend, error) { return nil, ErrUnsupported }
