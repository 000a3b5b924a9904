package server

import (
	"bytes"
	"container/list"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

const (
	cacheName = "cache"
	// mostVariants is how many entries one key has: for other profiles, values or classes.
	mostVariants = 6
	// claimTime is how long others wait for a compilation of their key that has begun.
	claimTime = time.Second
)

// cache is the actor that keeps code. It evicts the least recently requested entry.
type cache struct {
	limit, size int64
	variants    map[replay.Key][]*list.Element // newest first
	recency     list.List                      // of *variant
	claims      map[replay.Key]*claim
	files       *files // nil if there are none
	metrics     *metrics
}

type variant struct {
	key  replay.Key
	code *protocol.Code
}

// claim says that a key is being compiled.
type claim struct {
	key     replay.Key
	expiry  *time.Timer
	waiters []waiter
}

type waiter struct {
	pid   *actor.PID
	spent [][]byte
}

func (s *Server) startCache() (err error) {
	c := &cache{limit: s.CacheSize, variants: map[replay.Key][]*list.Element{}, claims: map[replay.Key]*claim{}, metrics: s.metrics}
	if s.CacheDir != "" && s.Cache != options.No {
		if c.files, err = openFiles(s.CacheDir, s.Log); err != nil {
			return err
		}
		c.files.load(func(key replay.Key, entry []byte) { c.add(key, entry) })
	}
	s.cache, err = s.system.Root.SpawnNamed(actor.PropsFromProducer(func() actor.Actor { return c }), cacheName)
	return err
}

// lookUp has a Found sent to the asker, or an error if the key's owner does not answer.
func (s *Server) lookUp(asker *actor.PID, key replay.Key, spent [][]byte) {
	s.system.Root.RequestFuture(s.ownerOf(key), &protocol.Lookup{Key: key[:], Spent: spent}, claimTime*3/2).PipeTo(asker)
}

func (c *cache) Receive(ctx actor.Context) {
	var key replay.Key
	switch message := ctx.Message().(type) {
	case *protocol.Lookup:
		copy(key[:], message.GetKey())
		found := c.find(key, message.GetSpent())
		if len(found.Entries) == 0 && c.claims[key] != nil {
			c.claims[key].waiters = append(c.claims[key].waiters, waiter{ctx.Sender(), message.GetSpent()})
			return
		}
		ctx.Respond(found)
		if len(found.Entries) == 0 {
			made, root, self := &claim{key: key}, ctx.ActorSystem().Root, ctx.Self()
			c.claims[key], made.expiry = made, time.AfterFunc(claimTime, func() { root.Send(self, made) })
		}
	case *protocol.Store:
		copy(key[:], message.GetKey())
		if added := c.add(key, message.GetEntry()); added != nil && c.files != nil {
			c.files.write(added)
		}
		c.releaseClaim(ctx, c.claims[key])
	case *claim:
		c.releaseClaim(ctx, message)
	}
}

func (c *cache) releaseClaim(ctx actor.Context, ended *claim) {
	if ended == nil || c.claims[ended.key] != ended {
		return
	}
	ended.expiry.Stop()
	delete(c.claims, ended.key)
	for _, w := range ended.waiters {
		ctx.Send(w.pid, c.find(ended.key, w.spent))
	}
}

func (c *cache) find(key replay.Key, spent [][]byte) *protocol.Found {
	// It must fit in one message between servers.
	const mostBytes = 3 << 20
	found, size := new(protocol.Found), 0
	for _, e := range c.variants[key] {
		code := e.Value.(*variant).code
		if size += len(code.Entry); size <= mostBytes && !slices.ContainsFunc(spent, func(id []byte) bool { return bytes.Equal(id, code.Id) }) {
			found.Entries = append(found.Entries, code)
			c.recency.MoveToFront(e)
		}
	}
	return found
}

// add returns nil unless the entry is new, and is kept.
func (c *cache) add(key replay.Key, entry []byte) *variant {
	v := &variant{key, &protocol.Code{Id: protocol.IDOf(entry), Entry: entry, Cached: true}}
	if len(entry) == 0 || slices.ContainsFunc(c.variants[key], func(e *list.Element) bool { return bytes.Equal(e.Value.(*variant).code.Id, v.code.Id) }) {
		return nil
	}
	c.variants[key], c.size = slices.Insert(c.variants[key], 0, c.recency.PushFront(v)), c.size+int64(len(entry))
	if len(c.variants[key]) > mostVariants {
		c.remove(c.variants[key][mostVariants])
	}
	for c.size > c.limit {
		c.remove(c.recency.Back())
	}
	c.metrics.cacheBytes.Set(float64(c.size))
	if c.recency.Len() == 0 {
		return nil
	}
	return v
}

func (c *cache) remove(e *list.Element) {
	v := c.recency.Remove(e).(*variant)
	c.size -= int64(len(v.code.Entry))
	if c.variants[v.key] = slices.DeleteFunc(c.variants[v.key], func(other *list.Element) bool { return other == e }); len(c.variants[v.key]) == 0 {
		delete(c.variants, v.key)
	}
	if c.files != nil {
		c.files.remove(v)
	}
}
