package counters

import (
	"errors"
	"os"
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/service/attach"
	"github.com/troupe-vm/troupe/internal/service/perfdata"
	"github.com/troupe-vm/troupe/thread"
)

// Find returns the implementation of m, or nil if it is not one of this package's natives.
func (p *Publisher) Find(m *model.Method) thread.Native {
	if m.Class().Loader().IsBoot() && m.Class().Name() == "jdk/internal/perf/Perf" {
		return p.perfNatives()[m.Name()]
	}
	return nil
}

// perfNatives let Java code read any VM's counters, as jps does, and publish texts, as the JMX agent does its address.
func (p *Publisher) perfNatives() map[string]thread.Native {
	return map[string]thread.Native{"attach0": p.mapCounters, "detach": p.unmapCounters, "createByteArray": p.publishText}
}

func (p *Publisher) directBuffer(t *thread.Thread, bytes []byte) (model.Value, error) {
	build := p.Build(t)
	return build.Result(build.New("java/nio/DirectByteBuffer", "(JJ)V", model.Value(mem.Of(&bytes[0])), model.Value(len(bytes))))
}

func (p *Publisher) mapCounters(t *thread.Thread, a thread.Args) (_ model.Value, err error) {
	pid := int(a.Int(1))
	if pid == 0 {
		pid = os.Getpid()
	}
	var view []byte
	t.Blocking(func() {
		p.updateCounters(func(*perfdata.Counters) {}) // this VM's own may be yet to be made
		view, err = perfdata.Map(attach.Directory, pid)
	})
	if err != nil {
		return 0, model.IllegalArgumentException.With("%s", mutf8.FromGo(err.Error()))
	}
	p.viewsMu.Lock()
	if p.views == nil {
		p.views = map[uint64][]byte{}
	}
	p.views[uint64(mem.Of(&view[0]))] = view
	p.viewsMu.Unlock()
	return p.directBuffer(t, view)
}

func (p *Publisher) unmapCounters(_ *thread.Thread, a thread.Args) (_ model.Value, err error) {
	address := uint64(p.Get(a.Ref(1), "address"))
	p.viewsMu.Lock()
	defer p.viewsMu.Unlock()
	if view := p.views[address]; view != nil {
		delete(p.views, address)
		err = osfile.Unmap(view)
	}
	return 0, err
}

func (p *Publisher) unmapViews() (err error) {
	for _, view := range p.views {
		err = errors.Join(err, osfile.Unmap(view))
	}
	p.views = nil
	return err
}

// publishText publishes the value that the text starts with. The JDK changes none later.
func (p *Publisher) publishText(t *thread.Thread, a thread.Args) (model.Value, error) {
	if a.Ref(1) == model.Null || a.Ref(4) == model.Null {
		return 0, model.NullPointerException.New()
	}
	name, size := p.Heap.Text(a.Ref(1)), max(int(a.Int(5)), 0)+1
	buffer, err := p.Classes.Boot.Arena.Allocate(size)
	if err != nil {
		return 0, err
	}
	bytes := buffer.Bytes(size)
	copy(bytes[:size-1], model.Elements[byte](a.Ref(4)))
	text, _, _ := strings.Cut(string(bytes), "\x00")
	t.Blocking(func() {
		p.updateCounters(func(c *perfdata.Counters) {
			if c.Has(name) {
				err = model.IllegalArgumentException.With("PerfByteArray name already exists")
			} else {
				c.SetText(name, text, size-1)
			}
		})
	})
	if err != nil {
		return 0, err
	}
	return p.directBuffer(t, bytes)
}
