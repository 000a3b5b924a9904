package jcmd

import (
	"cmp"
	"fmt"

	"github.com/troupe-vm/troupe/internal/bytesize"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/service/dump"
)

// metadataUsage is that of some classes.
type metadataUsage struct {
	classes               int
	capacity, free, files int64
}

func (u *metadataUsage) add(other metadataUsage) {
	*u = metadataUsage{u.classes + other.classes, u.capacity + other.capacity, u.free + other.free, u.files + other.files}
}

func (u metadataUsage) text(scale bytesize.Scale) string {
	return fmt.Sprintf("%d classes, %s capacity, %s used, %s free, %s of class files",
		u.classes, scale.Format(u.capacity), scale.Format(u.capacity-u.free), scale.Format(u.free), scale.Format(u.files))
}

// usageOf counts with a loader the hidden classes that have arenas of their own.
func usageOf(l *dump.Loader) (u metadataUsage) {
	counted := map[*model.LoaderData]bool{}
	for _, c := range l.Classes {
		u.add(metadataUsage{classes: 1, files: int64(c.File().Size())})
		if !counted[c.LoaderData()] {
			counted[c.LoaderData()] = true
			capacity, free := c.LoaderData().Arena.Usage()
			u.add(metadataUsage{capacity: capacity, free: free})
		}
	}
	return u
}

func (s *session) printMetaspace(a arguments) error {
	scale := bytesize.Dynamic
	if name := cmp.Or(a["scale"], "dynamic"); name != "dynamic" {
		var known bool
		if scale, known = bytesize.ParseScale(name); !known {
			s.printf("Invalid scale: \"%s\". Will use dynamic scaling.\n", name)
		}
	}
	if !a.on("basic") {
		s.t.StopTheWorld(func() { s.printLoaderUsage(a, scale) })
	}
	used, committed, reserved := s.Space.MetadataUsed()+s.Space.MetadataMapped(), s.Space.MetadataCommitted(), int64(s.Space.MetadataRegion().Size)
	s.printf("Metaspace        used %dK, committed %dK, reserved %dK\n\n", used>>10, committed>>10, reserved>>10)
	s.printf("Usage:\n  %s used.\n\nVirtual space:\n  %s reserved, %s committed.\n\nChunk freelists:\n  %s\n\nMaxMetaspaceSize: %s\n",
		scale.Format(used), scale.Format(reserved), scale.Format(committed), scale.Format(committed-used), scale.Format(s.Space.MetadataLimit()))
	return nil
}

func (s *session) printLoaderUsage(a arguments, scale bytesize.Scale) {
	var boot, others metadataUsage
	loaders := s.Dumps.Loaders()
	if a.on("show-loaders") {
		s.printf("Usage per loader:\n\n")
	}
	for i, l := range loaders {
		usage := usageOf(l)
		if l.Object == model.Null {
			boot.add(usage)
		} else {
			others.add(usage)
		}
		if !a.on("show-loaders") {
			continue
		}
		s.printf("%4d: %q instance of %s\n      %s\n", i+1, l.Name, l.Class, usage.text(scale))
		for n := 0; n < len(l.Classes) && a.on("show-classes"); n++ {
			s.printf("      %4d: %s\n", n+1, dump.ClassName(l.Classes[n]))
		}
		s.printf("\n")
	}
	if a.on("by-spacetype") {
		s.printf("Usage per space type:\n  Boot - %s\n  Standard - %s\n\n", boot.text(scale), others.text(scale))
	}
	boot.add(others)
	s.printf("Total Usage - %d loaders, %s\n\n", len(loaders), boot.text(scale))
}
