package jvmti

import (
	"iter"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// stack is the frames of a live java.lang.Thread that agents see, while it cannot change.
type stack struct {
	object  model.Ref
	carrier *thread.Thread // nil if it is unmounted
	frames  iter.Seq[thread.Frame]
}

func isContinuations(m *model.Method) bool {
	return m.Class().Name() == "jdk/internal/vm/Continuation" && m.Class().Loader().IsBoot()
}

// hasNoFrame reports whether HotSpot would show none for a call of body.
func hasNoFrame(body *model.Body) bool {
	return body.Method().Linker != 0 || body.Failure() != nil || body.Flags&classfile.AccAbstract != 0
}

// visibleFrames leaves out the frames of hasNoFrame, and the ones on top that switch between continuations.
func visibleFrames(all iter.Seq[thread.Frame]) iter.Seq[thread.Frame] {
	return func(yield func(thread.Frame) bool) {
		switching := true
		for f := range all {
			m := f.Method()
			switching = switching && (isNotification(m) || isContinuations(m) && slices.Contains([]string{"enterSpecial", "doYield", "yield0", "yield"}, m.Name()))
			if !switching && !hasNoFrame(f.Body) && !yield(f) {
				return
			}
		}
	}
}

// stackOn returns the stack of object, which is t's current Java thread or else its carrier.
func stackOn(t *thread.Thread, object model.Ref) stack {
	isCurrent := object == current(t)
	return stack{object, t, visibleFrames(func(yield func(thread.Frame) bool) {
		f := t.TopOf(isCurrent)
		if isCurrent && t.InTransition {
			f = belowTransition(t, f)
		}
		for f.Body != nil && (!isCurrent || !t.IsCarriers(f)) && yield(f) {
			f = t.Caller(f)
		}
	})}
}

// withStack needs the thread at rest.
func (c *call) withStack(object model.Ref, look func(stack) status) (s status) {
	if object == model.Null || !c.isAlive(object) {
		return threadNotAlive
	}
	if carrier := c.carrierOf(object); carrier != nil {
		mounted := stackOn(carrier, object)
		if top, found := mounted.at(0); found && carrier != c.t && c.isVirtual(object) && startsVirtualThread(top.Method()) {
			mounted.frames = slices.Values([]thread.Frame(nil))
		}
		return look(mounted)
	}
	if c.Engine.InspectFrozen(c.t, c.Get(object, "cont").Ref(), func(frames []thread.Frame) {
		s = look(stack{object, nil, visibleFrames(slices.Values(frames))})
	}) != nil {
		return outOfMemory
	}
	return s
}

// inspect looks at the thread in argument 1.
func (c *call) inspect(look func(stack) status) (s status) {
	c.whileStopped(1, func() { s = c.withStack(c.thread(1), look) })
	return s
}

// height counts the frames. A frame's own height, counted from the bottom, names it for
// as long as it lasts, even if it is deoptimized or moves to another carrier.
func (s stack) height() (n int32) {
	for range s.frames {
		n++
	}
	return n
}

func (s stack) at(depth int32) (thread.Frame, bool) {
	for f := range s.frames {
		depth--
		if depth < 0 {
			return f, true
		}
	}
	return thread.Frame{}, false
}

func isNative(f thread.Frame) bool { return f.Body.Flags&classfile.AccNative != 0 }

// frameInfo is a jvmtiFrameInfo.
type frameInfo struct {
	method   mem.Addr
	location int64
}

func (a *Agents) describe(f thread.Frame) frameInfo {
	info := frameInfo{a.idOf(a.methodOf(f.Body)), int64(f.BCI())}
	if isNative(f) {
		info.location = -1
	} else if f.InCall && isYield(f.Method()) {
		info.location = yieldLocation(f.Body)
	}
	return info
}

func (a *Agents) trace(s stack, skip, most int32) (frames []frameInfo) {
	for f := range s.frames {
		if len(frames) == int(most) {
			break
		}
		skip--
		if skip < 0 {
			frames = append(frames, a.describe(f))
		}
	}
	return frames
}

func (c *call) getFrameCount() status {
	return c.inspect(func(s stack) status { return put(c, 2, s.height()) })
}

func (c *call) getFrameLocation() status {
	return c.inspect(func(s stack) status {
		f, found := s.at(c.int(2))
		if !found {
			return noMoreFrames
		}
		info := c.describe(f)
		put(c, 3, info.method)
		return put(c, 4, info.location)
	})
}

func (c *call) getStackTrace() status {
	return c.inspect(func(s stack) status {
		skip := c.int(2)
		if skip < 0 {
			skip += s.height()
		}
		if _, found := s.at(skip); skip < 0 || skip > 0 && !found {
			return illegalArgument
		}
		frames := c.trace(s, skip, c.int(3))
		copy(mem.Slice[frameInfo](c.addr(4), len(frames)), frames)
		return put(c, 5, int32(len(frames)))
	})
}

// stackInfo is a jvmtiStackInfo.
type stackInfo struct {
	thread model.Handle
	state  int32
	frames mem.Addr
	count  int32
}

// stackInfos returns one block that holds the threads' traces too. The world is stopped.
func (c *call) stackInfos(threads []model.Ref, most int32) mem.Addr {
	invariant.WorldStopped()
	traces, total := make([][]frameInfo, len(threads)), 0
	for i, object := range threads {
		c.withStack(object, func(s stack) status {
			traces[i] = c.trace(s, 0, most)
			return ok
		})
		total += len(traces[i])
	}
	head := len(threads) * mem.SizeOf[stackInfo]()
	block := allocate(head + total*mem.SizeOf[frameInfo]())
	infos, next := mem.Slice[stackInfo](block, len(threads)), block+mem.Addr(head)
	for i, trace := range traces {
		infos[i] = stackInfo{state: c.threadState(threads[i]), frames: next, count: int32(len(trace))}
		c.putReference(&infos[i].thread, threads[i])
		next += mem.Addr(copy(mem.Slice[frameInfo](next, len(trace)), trace) * mem.SizeOf[frameInfo]())
	}
	return block
}

func (c *call) getAllStackTraces() status {
	c.t.StopTheWorld(func() {
		threads := c.platformThreads()
		put(c, 2, c.stackInfos(threads, c.int(1)))
		put(c, 3, int32(len(threads)))
	})
	return ok
}

func (c *call) getThreadListStackTraces() (s status) {
	c.t.StopTheWorld(func() {
		var threads []model.Ref
		for _, h := range list[model.Handle](c, 2) {
			threads = append(threads, h.Get())
			if !c.Space.Known.Thread.IsInstance(h.Get()) {
				s = invalidThread
				return
			}
		}
		put(c, 4, c.stackInfos(threads, c.int(3)))
	})
	return s
}
