package model

import (
	"sync"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// rootPool allocates roots in blocks of an arena, and reuses those that are freed.
type rootPool struct {
	mu     sync.Mutex
	blocks [][]uint32
	spare  []Root
}

func (p *rootPool) add(arena *Arena, object Ref) (Root, error) {
	const firstBlock, doublings = 16, 6
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.spare); n > 0 {
		root := p.spare[n-1]
		p.spare = p.spare[:n-1]
		root.Set(object)
		return root, nil
	}
	if n := len(p.blocks); n == 0 || len(p.blocks[n-1]) == cap(p.blocks[n-1]) {
		slots := firstBlock << min(n, doublings)
		block, err := arena.Allocate(slots * 4)
		if err != nil {
			return 0, err
		}
		p.blocks = append(p.blocks, mem.Slice[uint32](block, slots)[:0])
	}
	block := &p.blocks[len(p.blocks)-1]
	*block = append(*block, object.Narrow())
	return Root(mem.Of(&(*block)[len(*block)-1])), nil
}

func (p *rootPool) free(roots []Root) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, root := range roots {
		root.Set(Null)
	}
	p.spare = append(p.spare, roots...)
}

func (p *rootPool) visit(visit Visitor) {
	for _, block := range p.blocks {
		for i := range block {
			visit(&block[i])
		}
	}
}
