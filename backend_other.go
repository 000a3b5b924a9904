//go:build !linux || !amd64

package troupe

import (
	"context"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

func start(context.Context, *api.VM, *api.Config) (api.Backend, error) { return nil, ErrUnsupported }

func sourceDigest() string { return "" }
