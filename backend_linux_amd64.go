package troupe

import (
	"context"

	"github.com/troupe-vm/troupe/internal/bundle"
	"github.com/troupe-vm/troupe/internal/embed"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

func start(ctx context.Context, vm *api.VM, c *api.Config) (api.Backend, error) {
	return embed.Start(ctx, vm, c, publicTypes{})
}

func sourceDigest() string { return bundle.Source() }
