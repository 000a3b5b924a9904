package gc

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// internTable is a hash set of weak handles, with linear probing. It keeps no text of
// its own, so a dead string costs only its entry, whatever its length. Entries leave
// only when the table is rebuilt: as it fills, and after a full collection.
type internTable struct {
	mu       invariant.Mutex[invariant.Collector] // never held across a safepoint
	seed     maphash.Seed
	restored model.Index   // has a snapshot's strings, which are not among the entries
	entries  []internEntry // a power of two of them, at most three quarters used
	used     int           // with those whose strings have died
	cached   atomic.Bool   // the layout.InternCache has entries
}

// internEntry is empty if its handle is zero.
type internEntry struct {
	hash   uint64
	handle model.Handle
}

const minInternEntries = 1 << 8

func newInternTable() internTable {
	return internTable{seed: maphash.MakeSeed(), entries: make([]internEntry, minInternEntries)}
}

// Intern returns the one interned string with text, which is in modified UTF-8.
func (h *Heap) Intern(t *thread.Thread, text string) (model.Ref, error) {
	if mutf8.IsASCII(text) { // it is then the string's own bytes, and a hit allocates nothing
		if s := h.findInterned([]byte(text), latin1); s != model.Null {
			return s, nil
		}
	}
	s, err := h.NewString(t, text)
	if err != nil {
		return model.Null, err
	}
	return h.addInterned(s)
}

// InternString is String.intern.
func (h *Heap) InternString(_ *thread.Thread, s model.Handle) (model.Ref, error) {
	interned, err := h.addInterned(s.Get())
	if value, _ := h.contents(interned); err == nil && len(value) <= layout.LongestCachedIntern {
		h.internCache()[layout.InternSlot(value)].Store(uint32(interned.Narrow()))
		if !h.interned.cached.Load() {
			h.interned.cached.Store(true)
		}
	}
	return interned, err
}

func (h *Heap) internCache() []atomic.Uint32 {
	return mem.Slice[atomic.Uint32](h.space.At(layout.InternCache), 1<<layout.InternCacheBits)
}

// emptyInternCache must be called before strings move or die.
func (h *Heap) emptyInternCache() {
	invariant.WorldStopped()
	if h.interned.cached.Swap(false) {
		clear(h.internCache())
	}
}

func (h *Heap) findInterned(value []byte, coder uint8) model.Ref {
	if s := h.findRestored(value, coder); s != model.Null {
		return s
	}
	table := &h.interned
	hash := maphash.Bytes(table.seed, value)
	table.mu.Lock()
	defer table.mu.Unlock()
	return h.probeInterned(hash, value, coder).handle.Get()
}

// addInterned returns the live string that equals s, which is s if there was none.
func (h *Heap) addInterned(s model.Ref) (model.Ref, error) {
	table := &h.interned
	value, coder := h.contents(s)
	hash := maphash.Bytes(table.seed, value)
	table.mu.Lock()
	defer table.mu.Unlock()
	entry := h.probeInterned(hash, value, coder)
	if earlier := entry.handle.Get(); earlier != model.Null {
		return earlier, nil
	}
	if earlier := h.findRestored(value, coder); earlier != model.Null {
		return earlier, nil
	}
	if entry.handle != 0 {
		h.space.Weak.Set(entry.handle, s)
		return s, nil
	}
	handle, err := h.space.Weak.New(s)
	if err != nil { // dead strings may have the handles
		table.rehash(&h.space.Weak)
		handle, err = h.space.Weak.New(s)
	}
	if err != nil {
		return model.Null, err
	}
	table.insert(internEntry{hash, handle})
	if table.used > len(table.entries)/4*3 {
		table.rehash(&h.space.Weak)
	}
	return s, nil
}

// probeInterned returns the entry of the string with those contents. Failing that, it
// returns where one can go: a dead string's entry with the same hash, or an empty one.
func (h *Heap) probeInterned(hash uint64, value []byte, coder uint8) (spare *internEntry) {
	entries := h.interned.entries
	for i := hash; ; i++ {
		switch entry := &entries[i&uint64(len(entries)-1)]; {
		case entry.handle == 0 && spare != nil:
			return spare
		case entry.handle == 0:
			return entry
		case entry.hash != hash:
		case entry.handle.Get() == model.Null:
			spare = entry
		default:
			if other, otherCoder := h.contents(entry.handle.Get()); otherCoder == coder && bytes.Equal(other, value) {
				return entry
			}
		}
	}
}

// live yields the entries of the strings that have not died.
func (table *internTable) live(yield func(internEntry) bool) {
	for _, entry := range table.entries {
		if entry.handle.Get() != model.Null && !yield(entry) {
			return
		}
	}
}

func (table *internTable) countLive() (count int) {
	for range table.live {
		count++
	}
	return count
}

// shrink rebuilds the table if most of its strings have died. The world is stopped.
func (table *internTable) shrink(weak *model.HandlePool) {
	invariant.WorldStopped()
	table.mu.Lock()
	defer table.mu.Unlock()
	if table.countLive() < table.used/2 {
		table.rehash(weak)
	}
}

// rehash drops the dead strings.
func (table *internTable) rehash(weak *model.HandlePool) {
	entries := table.entries
	table.clear(table.countLive())
	for _, entry := range entries {
		if entry.handle.Get() != model.Null {
			table.insert(entry)
		} else if entry.handle != 0 {
			weak.Delete(entry.handle)
		}
	}
}

// clear leaves an empty table that count strings will at most half fill.
func (table *internTable) clear(count int) {
	table.entries, table.used = make([]internEntry, max(1<<bits.Len(uint(2*count)), minInternEntries)), 0
}

// insert adds a string that the table lacks, and has room for.
func (table *internTable) insert(entry internEntry) {
	mask := uint64(len(table.entries) - 1)
	i := entry.hash & mask
	for table.entries[i].handle != 0 {
		i = (i + 1) & mask
	}
	table.entries[i] = entry
	table.used++
}
