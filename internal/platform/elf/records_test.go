package elf

import (
	reference "debug/elf"
	"encoding/binary"
	"testing"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func TestRecordsHaveTheSizesOfTheABI(t *testing.T) {
	for name, size := range map[string][2]int{
		"fileHeader":    {mem.SizeOf[fileHeader](), binary.Size(reference.Header64{})},
		"segmentHeader": {mem.SizeOf[segmentHeader](), binary.Size(reference.Prog64{})},
		"sectionHeader": {mem.SizeOf[sectionHeader](), binary.Size(reference.Section64{})},
		"dynamicEntry":  {mem.SizeOf[dynamicEntry](), binary.Size(reference.Dyn64{})},
		"relocation":    {mem.SizeOf[relocation](), binary.Size(reference.Rela64{})},
		"Symbol":        {mem.SizeOf[Symbol](), binary.Size(reference.Sym64{})},
	} {
		if size[0] != size[1] {
			t.Errorf("%s has %d bytes, want %d", name, size[0], size[1])
		}
	}
}
