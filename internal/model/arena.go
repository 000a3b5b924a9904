package model

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Arena hands out zeroed metadata that lives as long as its owner.
type Arena struct {
	space    *Space
	mu       invariant.Mutex[invariant.Arena]
	top, end mem.Addr
	capacity int
	chunks   []mem.Region
	spare    map[int][]mem.Addr // what has been freed, by size
}

// NewArena returns an empty arena.
func (s *Space) NewArena() *Arena { return &Arena{space: s} }

// An arena grows by an eighth, since most have few classes, and all that they do not use shares pages with what others do.
const (
	leastChunk    = 256
	mostChunk     = 64 << 10
	chunkShare    = 8
	metadataAlign = 16
	metadataStep  = 4 << 20
)

// Allocate returns size bytes.
func (a *Arena) Allocate(size int) (mem.Addr, error) {
	size = mem.AlignUp(size, metadataAlign)
	a.mu.Lock()
	defer a.mu.Unlock()
	if blocks := a.spare[size]; len(blocks) > 0 {
		start := blocks[len(blocks)-1]
		a.spare[size] = blocks[:len(blocks)-1]
		clear(start.Bytes(size))
		return start, nil
	}
	if size > int(a.end-a.top) {
		if err := a.grow(size); err != nil {
			return 0, err
		}
	}
	start := a.top
	a.top += mem.Addr(size)
	return start, nil
}

func (a *Arena) grow(size int) error {
	chunk, err := a.space.takeMetadata(mem.AlignUp(max(size, min(a.capacity/chunkShare, mostChunk)), leastChunk))
	if err != nil {
		return err
	}
	if chunk.Start == a.end {
		a.chunks[len(a.chunks)-1].Size += chunk.Size
	} else {
		a.chunks, a.top = append(a.chunks, chunk), chunk.Start
	}
	a.end, a.capacity = chunk.End(), a.capacity+chunk.Size
	return nil
}

// Free keeps what Allocate has returned for a later request of that size. It ignores the zero Region.
func (a *Arena) Free(block mem.Region) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if size := mem.AlignUp(block.Size, metadataAlign); size > 0 {
		if a.spare == nil {
			a.spare = map[int][]mem.Addr{}
		}
		a.spare[size] = append(a.spare[size], block.Start)
	}
}

// ErrMetadataFull is the error of a class that would pass the limit, or of an arena that cannot grow.
var ErrMetadataFull = OutOfMemoryError.With("Metaspace")

// MetadataUsed is the bytes that arenas hold, and MetadataInGo.
func (s *Space) MetadataUsed() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.metadataUsed + s.MetadataInGo()
}

// MetadataInGo is the bytes of Go's heap that count as metadata.
func (s *Space) MetadataInGo() int64 { return s.charged.Load() }

// MetadataLimit is the use beyond which no class is defined. Arenas can go further, as
// a first call or a contended lock has no chance to collect, and must not fail.
func (s *Space) MetadataLimit() int64 { return s.metadataLimit }

// maxMetadataLimit is the default limit, which leaves arenas room to go further.
const maxMetadataLimit = (layout.Heap - layout.Metadata) * 7 / 8

// MetadataEnd is the end of all the metadata that has ever been in use.
func (s *Space) MetadataEnd() layout.Offset {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.metadataTop
}

func (s *Space) takeMetadata(size int) (mem.Region, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	chunk := mem.Region{Start: s.At(s.metadataTop), Size: size}
	if i := s.findFree(size); i >= 0 {
		hole := &s.free[i]
		hole.Size -= size
		chunk.Start = hole.End()
		if hole.Size == 0 {
			s.free = slices.Delete(s.free, i, i+1)
		}
		clear(chunk.Start.Bytes(size))
	} else if size <= int(layout.Heap-s.metadataTop) && s.metadata.CommitTo(chunk.End(), metadataStep) == nil {
		s.metadataTop += layout.Offset(size)
		s.bodiesEnd.Store(uint32(s.metadataTop))
		s.populate(chunk)
	} else {
		return mem.Region{}, ErrMetadataFull
	}
	s.metadataUsed += int64(size)
	return chunk, nil
}

// populate maps the pages of a new chunk, and the next few, in one system call. That costs less than half as much as a fault for each.
func (s *Space) populate(chunk mem.Region) {
	const step = 64 << 10
	if end := mem.AlignUp(chunk.End(), step); end > s.populated && chunk.Size <= mostChunk {
		start := max(s.populated, chunk.Start&^(mem.PageSize-1))
		mem.Region{Start: start, Size: int(end - start)}.Populate()
		s.populated = end
	}
}

// MapMetadata maps a part of a file privately, after all other metadata, and returns where. It is never freed.
// Like HotSpot's archives, it does not count against MetadataLimit.
func (s *Space) MapMetadata(part mem.FilePart) (layout.Offset, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, size := mem.AlignUp(s.metadataTop, mem.PageSize), mem.AlignUp(part.Size, mem.PageSize)
	if size > int(layout.Heap-start)/2 {
		return 0, ErrMetadataFull
	}
	if err := s.metadata.MapFile(s.At(start), part); err != nil {
		return 0, err
	}
	s.metadataTop, s.mappedMetadata = start+layout.Offset(size), s.mappedMetadata+int64(size)
	s.bodiesEnd.Store(uint32(s.metadataTop))
	return start, nil
}

// MetadataMapped is the bytes that MapMetadata has mapped.
func (s *Space) MetadataMapped() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mappedMetadata
}

// findFree looks from the end, where removing a hole costs least.
func (s *Space) findFree(size int) int {
	i := len(s.free) - 1
	for i >= 0 && s.free[i].Size < size {
		i--
	}
	return i
}

func (s *Space) freeMetadata(arenas []*Arena) {
	s.mu.Lock()
	defer s.mu.Unlock()
	holes := s.free
	for _, a := range arenas {
		for _, chunk := range a.chunks {
			holes, s.metadataUsed = append(holes, chunk), s.metadataUsed-int64(chunk.Size)
		}
	}
	slices.SortFunc(holes, func(a, b mem.Region) int { return cmp.Compare(a.Start, b.Start) })
	s.free = holes[:0]
	for _, hole := range holes {
		if n := len(s.free); n > 0 && s.free[n-1].End() == hole.Start {
			s.free[n-1].Size += hole.Size
		} else {
			s.free = append(s.free, hole)
		}
	}
}
