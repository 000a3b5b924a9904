package jvmti

import (
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// owned returns the monitors that a thread holds, newest frame first, and the depth of
// the frame that holds each. That is -1 for one that was entered through JNI.
func (c *call) owned(s stack) (objects []model.Ref, depths []int32) {
	add := func(object model.Ref, depth int32) {
		if object != model.Null && c.t.Owns(s.object, s.carrier, object) && !slices.Contains(objects, object) {
			objects, depths = append(objects, object), append(depths, depth)
		}
	}
	var depth int32
	for f := range s.frames {
		if in := f.Instr(); depth == 0 && in.Op == ir.MonitorEnter { // it may have the monitor, and be in the event that says so
			add(c.Engine.ReadSlot(f, in.A, layout.Ref).Ref(), depth)
		}
		for _, object := range slices.Backward(c.Engine.Locks(f)) {
			add(object, depth)
		}
		depth++
	}
	if s.carrier != nil {
		for _, h := range c.JNI.Monitors(s.carrier) {
			add(h.Get(), -1)
		}
	}
	return objects, depths
}

func (c *call) getOwnedMonitorInfo() status {
	return c.inspect(func(s stack) status {
		objects, _ := c.owned(s)
		return c.putObjects(2, objects)
	})
}

func (c *call) getOwnedMonitorStackDepthInfo() status {
	type depthInfo struct {
		monitor model.Handle
		depth   int32
	}
	return c.inspect(func(s stack) status {
		objects, depths := c.owned(s)
		for i, infos := 0, putArray[depthInfo](c, 2, len(objects)); i < len(infos); i++ {
			infos[i].depth = depths[i]
			c.putReference(&infos[i].monitor, objects[i])
		}
		return ok
	})
}

func (c *call) getCurrentContendedMonitor() status {
	return c.inspect(func(s stack) status { return c.putObject(2, c.t.Wanted(s.object, s.carrier)) })
}

func (c *call) getObjectMonitorUsage() status {
	type monitorUsage struct {
		owner         model.Handle
		holds         int32
		enteringCount int32
		entering      mem.Addr
		waitingCount  int32
		waiting       mem.Addr
	}
	c.t.StopTheWorld(func() {
		u, info := c.Threads.Usage(c.ref(1)), mem.At[monitorUsage](c.addr(2))
		*info = monitorUsage{0, u.Holds, int32(len(u.Entering)), c.objectArray(u.Entering), int32(len(u.Waiting)), c.objectArray(u.Waiting)}
		c.putReference(&info.owner, u.Owner)
	})
	return ok
}

func (a *Agents) postMonitor(t *thread.Thread, ev event, object model.Ref, more ...argument) {
	if a.wants(ev) {
		defer t.CloseScope(t.OpenScope())
		a.post(t, ev, append([]argument{objectArgument(t.Hold(object))}, more...)...)
	}
}

// Contending implements thread.MonitorWatcher.
func (a *Agents) Contending(t *thread.Thread, object model.Ref) {
	a.postMonitor(t, monitorContendedEnter, object)
}

// Contended implements thread.MonitorWatcher.
func (a *Agents) Contended(t *thread.Thread, object model.Ref) {
	a.postMonitor(t, monitorContendedEntered, object)
}

// Waiting implements thread.MonitorWatcher.
func (a *Agents) Waiting(t *thread.Thread, object model.Ref, timeout time.Duration) {
	a.postMonitor(t, monitorWait, object, word(timeout.Milliseconds())) // which is zero for Forever
}

// Waited implements thread.MonitorWatcher.
func (a *Agents) Waited(t *thread.Thread, object model.Ref, timedOut bool) {
	a.postMonitor(t, monitorWaited, object, word(model.Bool(timedOut)))
}
