package jvmti

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

func (c *call) allocateMemory() status {
	size := c.long(1)
	if size < 0 {
		return illegalArgument
	}
	var at mem.Addr
	if size > 0 {
		if at = gate.Malloc(int(size)); at == 0 {
			return outOfMemory
		}
	}
	return put(c, 2, at)
}

func (c *call) deallocate() status {
	gate.Free(c.addr(1))
	return ok
}

func (c *call) getSystemProperties() status {
	var keys []string
	for _, p := range vm.Properties(c.Options) {
		if !slices.Contains(keys, p.Key) {
			keys = append(keys, p.Key)
		}
	}
	for i, texts := 0, putArray[mem.Addr](c, 1, len(keys)); i < len(keys); i++ {
		texts[i] = newText(keys[i])
	}
	return ok
}

func (c *call) getSystemProperty() status {
	for _, p := range slices.Backward(vm.Properties(c.Options)) {
		if p.Key == c.text(1) {
			return put(c, 2, newText(p.Value))
		}
	}
	return notAvailable
}

func (c *call) setSystemProperty() status {
	key := c.text(1)
	if !slices.ContainsFunc(vm.Properties(c.Options), func(p options.Property) bool { return p.Key == key }) {
		return notAvailable
	}
	if c.addr(2) == 0 {
		return nullPointer
	}
	c.Options.Properties = append(c.Options.Properties, options.Property{Key: key, Value: c.text(2)})
	return ok
}

// timerInfo is a jvmtiTimerInfo.
type timerInfo struct {
	limit int64
	_     [2]bool // it skips neither forward nor backward
	kind  int32
	_     [2]int64
}

// The kinds of timer.
const totalCPUTimer, elapsedTimer = 31, 32

func (c *call) getTimerInfo() status    { return put(c, 1, timerInfo{limit: -1, kind: elapsedTimer}) }
func (c *call) getCPUTimerInfo() status { return put(c, 1, timerInfo{limit: -1, kind: totalCPUTimer}) }
func (c *call) getTime() status         { return put(c, 1, clock.Now()) }

func (c *call) getCurrentThreadCPUTime() status {
	if caller := c.JNI.Current(); caller != nil {
		if caller.Thread().CarriesVirtual() {
			return unsupportedOperation
		}
		if stopwatch := c.Threads.Live.Stopwatch(caller.Thread()); stopwatch != nil {
			return put(c, 1, stopwatch.CPUTime())
		}
	}
	return put(c, 1, clock.OwnCPU.Read())
}

func (c *call) getThreadCPUTime() status {
	object := c.thread(1)
	if c.isVirtual(object) {
		return unsupportedOperation
	}
	nanos := c.Threads.Live.Measure(c.threadID(object), (*thread.LiveThread).CPUTime)
	if nanos < 0 {
		return threadNotAlive
	}
	return put(c, 2, nanos)
}

func (c *call) getAvailableProcessors() status {
	return put(c, 1, int32(c.Options.AvailableProcessors()))
}

func (c *call) getJLocationFormat() status {
	const bytecodeIndexes = 1
	return put[int32](c, 1, bytecodeIndexes)
}

// setVerboseFlag cannot turn a log on, since logs are chosen on the command line.
func (c *call) setVerboseFlag() status {
	const other, gc, class, jni = 0, 1, 2, 4
	switch flag, on := c.int(1), uint8(c.int(2)) != 0; {
	case flag != other && flag != gc && flag != class && flag != jni:
		return illegalArgument
	case on && flag != other:
		return notAvailable
	}
	return ok
}

func (c *call) getJNIFunctionTable() status {
	functions := c.JNI.Functions()
	at := allocate(len(functions) * mem.SizeOf[mem.Addr]())
	copy(mem.Slice[mem.Addr](at, len(functions)), functions)
	return put(c, 1, at)
}

func (c *call) setJNIFunctionTable() status {
	functions := c.JNI.Functions()
	copy(functions, mem.Slice[mem.Addr](c.addr(1), len(functions)))
	return ok
}

// setHeapSamplingInterval needs a capability that is absent, so no call gets this far.
func (c *call) setHeapSamplingInterval() status { return mustPossessCapability }
