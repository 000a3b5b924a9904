package diagnose

import (
	"errors"
	"os"
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/service/attach"
	"github.com/troupe-vm/troupe/internal/service/perfdata"
	"github.com/troupe-vm/troupe/thread"
)

// perfNatives let Java code read any VM's counters, as jps does, and publish texts, as the JMX agent does its address.
func (d *Tools) perfNatives() map[string]thread.Native {
	return map[string]thread.Native{"attach0": d.mapCounters, "detach": d.unmapCounters, "createByteArray": d.publishText}
}

func (d *Tools) directBuffer(t *thread.Thread, bytes []byte) (model.Value, error) {
	build := d.Build(t)
	return build.Result(build.New("java/nio/DirectByteBuffer", "(JJ)V", model.Value(mem.Of(&bytes[0])), model.Value(len(bytes))))
}

func (d *Tools) mapCounters(t *thread.Thread, a thread.Args) (_ model.Value, err error) {
	pid := int(a.Int(1))
	if pid == 0 {
		pid = os.Getpid()
	}
	var view []byte
	t.Blocking(func() {
		d.updateCounters(func(*perfdata.Counters) {}) // this VM's own may be yet to be made
		view, err = perfdata.Map(attach.Directory, pid)
	})
	if err != nil {
		return 0, illegal(err.Error())
	}
	d.mu.Lock()
	if d.views == nil {
		d.views = map[uint64][]byte{}
	}
	d.views[uint64(mem.Of(&view[0]))] = view
	d.mu.Unlock()
	return d.directBuffer(t, view)
}

func (d *Tools) unmapCounters(_ *thread.Thread, a thread.Args) (_ model.Value, err error) {
	address := uint64(d.Get(a.Ref(1), "address"))
	d.mu.Lock()
	defer d.mu.Unlock()
	if view := d.views[address]; view != nil {
		delete(d.views, address)
		err = osfile.Unmap(view)
	}
	return 0, err
}

func (d *Tools) unmapViews() (err error) {
	for _, view := range d.views {
		err = errors.Join(err, osfile.Unmap(view))
	}
	d.views = nil
	return err
}

// publishText publishes the value that the text starts with. The JDK changes none later.
func (d *Tools) publishText(t *thread.Thread, a thread.Args) (model.Value, error) {
	if a.Ref(1) == model.Null || a.Ref(4) == model.Null {
		return 0, model.NullPointerException.New()
	}
	name, size := d.Heap.Text(a.Ref(1)), max(int(a.Int(5)), 0)+1
	buffer, err := d.Classes.Boot.Arena.Allocate(size)
	if err != nil {
		return 0, err
	}
	bytes := buffer.Bytes(size)
	copy(bytes[:size-1], model.Elements[byte](a.Ref(4)))
	text, _, _ := strings.Cut(string(bytes), "\x00")
	t.Blocking(func() {
		d.updateCounters(func(c *perfdata.Counters) {
			if c.Has(name) {
				err = illegal("PerfByteArray name already exists")
			} else {
				c.SetText(name, text, size-1)
			}
		})
	})
	if err != nil {
		return 0, err
	}
	return d.directBuffer(t, bytes)
}
