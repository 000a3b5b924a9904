package options

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/platform/host"
)

// LargestHeap is as much heap as 32-bit compressed references can reach, less
// room for what else they point to.
const LargestHeap = 30 << 30

// These are HotSpot's figures, so that a command line that works there works here.
const (
	smallestHeap  = 2 << 20
	modestHeap    = 126 << 20 // the default is less only when memory is short
	smallestStack = 136 << 10
	defaultStack  = 1 << 20
	largestStack  = 1 << 30
)

// ramShares size the heap when no flag gives it in bytes.
type ramShares struct {
	total          int64   // the memory to take shares of; 0 asks the machine
	maxPercent     float64 // for the largest heap
	smallPercent   float64 // the same, when this share is less than modestHeap
	initialPercent float64
	limit          int64 // of the largest heap, unless it is 0
}

// AvailableProcessors returns how many processors the VM may use now.
func (o *Options) AvailableProcessors() int {
	if o.followProcessors {
		return o.machineProcessors()
	}
	return o.Processors
}

func (o *Options) machineProcessors() int {
	if o.ContainerSupport {
		return host.Processors()
	}
	return host.AllowedProcessors()
}

// UsableMemory returns the bytes that the machine, its container or -XX:MaxRAM allows.
func (o *Options) UsableMemory() int64 {
	switch {
	case o.ram.total != 0:
		return o.ram.total
	case o.ContainerSupport:
		return host.Memory()
	}
	return host.PhysicalMemory()
}

// shareOfMemory returns a percentage of the usable memory, in whole MiB.
func (o *Options) shareOfMemory(percent float64) int64 {
	return int64(min(float64(o.UsableMemory())*percent/100, LargestHeap)) &^ (1<<20 - 1)
}

func (o *Options) defaultMaxHeap() int64 {
	if small := o.shareOfMemory(o.ram.smallPercent); small < modestHeap {
		return max(small, smallestHeap)
	}
	return max(o.shareOfMemory(o.ram.maxPercent), modestHeap)
}

func (o *Options) finishHeap() error {
	if o.MaxHeap == 0 {
		o.MaxHeap = max(min(o.defaultMaxHeap(), cmp.Or(o.ram.limit, LargestHeap)), o.InitialHeap)
	}
	if o.MaxHeap < smallestHeap {
		return fmt.Errorf("the maximum heap size is too small: give at least -Xmx%dm", smallestHeap>>20)
	}
	if o.InitialHeap > o.MaxHeap {
		return errors.New("the initial heap size (-Xms) is larger than the maximum (-Xmx)")
	}
	if o.MaxHeap > LargestHeap {
		o.warn("the heap is limited to %d GiB, the most that Troupe supports", LargestHeap>>30)
		o.MaxHeap = LargestHeap
	}
	if o.InitialHeap == 0 && o.ram.initialPercent > 0 {
		o.InitialHeap = o.shareOfMemory(o.ram.initialPercent)
	}
	o.InitialHeap = min(o.InitialHeap, o.MaxHeap)
	if o.NurserySize >= o.MaxHeap {
		o.warn("the nursery (-Xmn) would fill the heap, and gets half of it instead")
		o.NurserySize = o.MaxHeap / 2
	}
	return nil
}

func (o *Options) finishStack() error {
	o.StackSize = cmp.Or(o.StackSize, defaultStack)
	if o.StackSize >= smallestStack && o.StackSize <= largestStack {
		return nil
	}
	err := fmt.Errorf("the thread stack size must be from -Xss%dk to -Xss%dg", smallestStack>>10, largestStack>>30)
	if o.StackSize < smallestStack {
		return noticeError{err, fmt.Sprintf("The Java thread stack size specified is too small. Specify at least %dk", smallestStack>>10)}
	}
	return err
}

// setMaxHeap refuses 0, which would otherwise pass for "not given".
func (o *Options) setMaxHeap(value string) (err error) {
	if o.MaxHeap, err = ParseSize(value); err == nil && o.MaxHeap == 0 {
		return errors.New("the heap cannot be empty")
	}
	return err
}

func (o *Options) setStackKilobytes(value string) error {
	kilobytes, err := ParseSize(value)
	o.StackSize = min(kilobytes, largestStack) << 10 // too large either way, but without overflow
	return err
}
