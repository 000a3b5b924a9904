package library

import (
	"cmp"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Redirect points the imports of the JDK's libraries, those that are loaded and
// those to come, at whatever wrapper returns for them. It returns 0 to leave one alone.
func (s *Set) Redirect(wrapper func(library, function string) mem.Addr) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wrapper = wrapper
	for name, handle := range s.jdk {
		if err := s.redirect(name, handle); err != nil {
			return err
		}
	}
	return nil
}

// linkMap is the public start of what a dlopen handle points to.
type linkMap struct{ base, _, dynamic mem.Addr }

type dynamicEntry struct{ tag, value mem.Addr }

type relocation struct {
	offset       mem.Addr
	kind, symbol uint32
	_            int64
}

// Tags of the dynamic section that lead to relocations.
const (
	dtPltRelSize = 2
	dtRela       = 7
	dtRelaSize   = 8
	dtJmpRel     = 23
)

// redirect rewrites a loaded library's global offset table.
func (s *Set) redirect(name string, handle mem.Addr) error {
	if s.wrapper == nil || name == jvmName {
		return nil
	}
	library, tags := mem.At[linkMap](handle), map[mem.Addr]mem.Addr{}
	for at := library.dynamic; mem.At[dynamicEntry](at).tag != dtNull; at += dynamicEntrySize {
		tags[mem.At[dynamicEntry](at).tag] = mem.At[dynamicEntry](at).value // glibc has made the addresses absolute
	}
	for table, size := range map[mem.Addr]mem.Addr{dtJmpRel: dtPltRelSize, dtRela: dtRelaSize} {
		for _, r := range mem.Slice[relocation](tags[table], int(tags[size])/mem.SizeOf[relocation]()) {
			if r.kind != relocateJumpSlot && r.kind != relocateGlobalData {
				continue
			}
			function := (tags[dtStrtab] + mem.Addr(*(tags[dtSymtab] + mem.Addr(r.symbol)*symbolSize).U32())).CString()
			wrapper, err := spawnWrapper(name, function)
			if err != nil {
				return err
			}
			if wrapper = cmp.Or(wrapper, s.wrapper(name, function)); wrapper != 0 {
				slot := library.base + r.offset
				// The page stays writable, since the library's own data may share it.
				if err := unix.Mprotect((slot &^ (mem.PageSize - 1)).Bytes(mem.PageSize), unix.PROT_READ|unix.PROT_WRITE); err != nil {
					return fmt.Errorf("redirect %s in %s: %w", function, name, err)
				}
				slot.Atomic64().Store(uint64(wrapper))
			}
		}
	}
	return nil
}
