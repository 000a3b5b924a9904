package model

import "github.com/troupe-vm/troupe/internal/layout"

// Contents is the Go side of a space that has no compiled code, and has unloaded nothing.
// A snapshot saves it with the bytes of the metadata, and another space adopts it.
type Contents struct {
	classes    *Table[Class]
	methods    *Table[Method]
	bodies     *Table[Body]
	loaders    *Table[Loader]
	loaderData *Table[LoaderData]
	known      Known

	metadataTop  layout.Offset
	metadataUsed int64
	charged      int64
}

// Contents shares its memory with s, so the world must be stopped while it is used.
func (s *Space) Contents() *Contents {
	return &Contents{&s.Classes, &s.Methods, &s.Bodies, &s.Loaders, &s.loaderData, s.Known, s.metadataTop, s.metadataUsed, s.charged.Load()}
}

// MetadataOf returns where c's metadata lies in s, or is to lie.
func (s *Space) MetadataOf(c *Contents) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.At(layout.Metadata).Bytes(int(c.metadataTop - layout.Metadata)), s.metadata.CommitTo(s.At(c.metadataTop), metadataStep)
}

// Adopt replaces all that s holds. It must not have defined a class yet.
func (s *Space) Adopt(c *Contents) {
	s.Classes.Adopt(c.classes)
	s.Methods.Adopt(c.methods)
	s.Bodies.Adopt(c.bodies)
	s.Loaders.Adopt(c.loaders)
	s.loaderData.Adopt(c.loaderData)
	s.charged.Store(c.charged)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Known, s.metadataTop, s.metadataUsed = c.known, c.metadataTop, c.metadataUsed
}
