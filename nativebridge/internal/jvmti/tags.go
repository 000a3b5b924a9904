package jvmti

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// tagTable holds one environment's tags. Its user has VM access.
type tagTable struct {
	mu      invariant.Mutex[invariant.AgentTable]
	entries []tagged
	// index finds an entry by its object's address. A collection drops it, and the next lookup makes it again.
	index map[model.Ref]int
}

type tagged struct {
	object model.Handle // a weak one
	tag    int64        // zero once it has been removed
}

func (table *tagTable) find(object model.Ref) (int, bool) {
	if table.index == nil {
		table.index = make(map[model.Ref]int, len(table.entries))
		for i, entry := range table.entries {
			table.index[entry.object.Get()] = i
		}
	}
	i, found := table.index[object]
	return i, found
}

func (table *tagTable) get(object model.Ref) int64 {
	table.mu.Lock()
	defer table.mu.Unlock()
	if i, found := table.find(object); found {
		return table.entries[i].tag
	}
	return 0
}

func (table *tagTable) set(weak *model.HandlePool, object model.Ref, tag int64) status {
	table.mu.Lock()
	defer table.mu.Unlock()
	if i, found := table.find(object); found {
		table.entries[i].tag = tag
	} else if tag != 0 {
		h, err := weak.New(object)
		if err != nil {
			return outOfMemory
		}
		table.index[object], table.entries = len(table.entries), append(table.entries, tagged{h, tag})
	}
	return ok
}

// sweep follows a collection, and returns the tags of the objects that have died.
func (table *tagTable) sweep(weak *model.HandlePool) (freed []int64) {
	table.drop(weak, func(entry tagged) bool {
		died := entry.object.Get() == model.Null
		if died && entry.tag != 0 {
			freed = append(freed, entry.tag)
		}
		return died || entry.tag == 0
	})
	return freed
}

func (table *tagTable) drop(weak *model.HandlePool, chosen func(tagged) bool) {
	table.mu.Lock()
	defer table.mu.Unlock()
	table.index, table.entries = nil, slices.DeleteFunc(table.entries, func(entry tagged) bool {
		if !chosen(entry) {
			return false
		}
		weak.Delete(entry.object)
		return true
	})
}

func (c *call) getTag() status { return put(c, 2, c.env.tags.get(c.ref(1))) }
func (c *call) setTag() status { return c.env.tags.set(&c.Space.Weak, c.ref(1), c.long(2)) }

func (c *call) getObjectsWithTags() status {
	wanted := map[int64]bool{}
	for _, tag := range list[int64](c, 2) {
		wanted[tag] = true
		if tag == 0 {
			return illegalArgument
		}
	}
	var objects []model.Ref
	var tags []int64
	table := &c.env.tags
	table.mu.Lock()
	defer table.mu.Unlock()
	for _, entry := range table.entries {
		if wanted[entry.tag] {
			objects, tags = append(objects, entry.object.Get()), append(tags, entry.tag)
		}
	}
	if c.addr(4) != 0 {
		put(c, 4, c.objectArray(objects))
	}
	if c.addr(5) != 0 {
		at := allocate(len(tags) * mem.SizeOf[int64]())
		copy(mem.Slice[int64](at, len(tags)), tags)
		put(c, 5, at)
	}
	return put(c, 3, int32(len(objects)))
}

func (c *call) forceGarbageCollection() status {
	c.Heap.Collect(c.t, "JvmtiEnv ForceGarbageCollection")
	c.flush(c.t)
	return ok
}
