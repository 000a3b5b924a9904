package boot

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/service/hotreload"
	"github.com/troupe-vm/troupe/thread"
)

// watchClassPath starts -XX:+HotReload, which is a Java thread only while it has a build to load.
func (m *machine) watchClassPath(*thread.Thread) (err error) {
	if !m.Options.HotReload {
		return nil
	}
	classPath, _ := m.Options.Property("java.class.path")
	run := func(work func(*thread.Thread)) {
		m.RunAttached("Hot Reload", func(t *thread.Thread) error {
			work(t)
			return nil
		})
	}
	m.reloader, err = hotreload.Start(hotreload.Config{ClassPath: classPath, Log: m.Stderr, Replace: m.bridge.Redefine, Run: run})
	return err
}

// Redefine replaces classes for the host, as agents would have them. It returns nil or a *redefine.Refusal.
func (e *Embedded) Redefine(t *thread.Thread, changes []redefine.Change) error {
	return e.vm.bridge.Redefine(t, changes)
}

// goCollector frees the old versions of redefined classes, which lie in Go's heap. Left
// to itself, Go would let them pile up to twice what is live. Only a VM that owns the
// process has one, since a host's heap is the host's to manage.
type goCollector struct{ busy atomic.Bool }

func (g *goCollector) collectIfWorthIt(struct{}) {
	const worthwhilePart = 4
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	if live := heap[0].Value.Uint64(); heap[1].Value.Uint64() > live+live/worthwhilePart && !g.busy.Swap(true) {
		go func() {
			runtime.GC()
			g.busy.Store(false)
		}()
	}
}
