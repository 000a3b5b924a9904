// Package board is the scoreboard: the shared memory in which a VM under test counts calls for troupe-load.
//
// Whatever measures calls in the VM's process counts them here, and troupe-load
// only reads. So progress costs the VM nothing, and the figures outlive a crash.
// All times are nanoseconds of CLOCK_MONOTONIC, which both processes see alike.
package board

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// Descriptor is the file descriptor at which the VM's process finds its board.
const Descriptor = 3

// Slices is the length of the timeline.
const Slices = 1 << 16

// Header begins a board. Its records follow it.
type Header struct {
	Warmup, Measured Phase
	// ClockCost is what one reading of the clock takes, or 0 if that is not yet known.
	ClockCost atomic.Int64
	// Halted is 1 once an observed VM has been ended by its own program.
	Halted atomic.Int64
	// SliceShift is the base 2 logarithm of a slice's length.
	SliceShift int64
	_          [1]int64

	// Timeline has the longest measured call that ended in each slice of time.
	Timeline [Slices]atomic.Int64
}

// Phase is a span of time. Start is 0 until it is known.
type Phase struct{ Start, End atomic.Int64 }

// Record holds the calls of one of the driver's threads, or of one of a program's callbacks.
type Record struct {
	Warmup, Measured Tally
	name             [512]byte
}

// SetName names a callback. A long name is cut short.
func (r *Record) SetName(name string) { copy(r.name[:], name) }

// Name returns what SetName was given.
func (r *Record) Name() string { return string(bytes.TrimRight(r.name[:], "\x00")) }

// Board is one process's view of the shared memory.
type Board struct {
	*Header
	Records []Record
	File    *os.File
	mapping []byte
}

// Size returns the bytes in a board. Only the pages that are used take memory.
func Size(records int) int { return mem.SizeOf[Header]() + records*mem.SizeOf[Record]() }

// New returns an empty board whose timeline covers at least span.
func New(records int, span time.Duration) (*Board, error) {
	file, err := namelessFile()
	if err != nil {
		return nil, fmt.Errorf("make shared memory: %w", err)
	}
	if err := file.Truncate(int64(Size(records))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	b, err := Open(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	const aboutMillisecond = 20
	b.SliceShift = int64(max(aboutMillisecond, bits.Len64(uint64(span/Slices))))
	return b, nil
}

// namelessFile does without memfd_create where a sandbox denies it. A file on a disk comes last, since writing its pages back can stall a call.
func namelessFile() (*os.File, error) {
	var failures error
	for _, dir := range []string{osfile.InMemory, osfile.SharedMemoryDir, os.TempDir()} {
		file, err := osfile.CreateUnnamed(dir, "troupe-load")
		if err == nil {
			return file, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}

// Open maps a board that another process has made.
func Open(file *os.File) (*Board, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	records := (int(info.Size()) - Size(0)) / mem.SizeOf[Record]()
	if records < 1 || Size(records) != int(info.Size()) {
		return nil, errors.New("the file is not troupe-load's shared memory")
	}
	mapping, err := osfile.Of(file).Map(Size(records), osfile.Shared)
	if err != nil {
		return nil, fmt.Errorf("map shared memory: %w", err)
	}
	return &Board{
		Header:  mem.At[Header](mem.Of(&mapping[0])),
		Records: mem.Slice[Record](mem.Of(&mapping[Size(0)]), records),
		File:    file,
		mapping: mapping,
	}, nil
}

// Close unmaps the board and closes its file.
func (b *Board) Close() error { return errors.Join(osfile.Unmap(b.mapping), b.File.Close()) }

// Plot puts a measured call on the timeline.
func (h *Header) Plot(end, latency int64) {
	slice := uint64(end-h.Measured.Start.Load()) >> h.SliceShift
	raise(&h.Timeline[min(slice, Slices-1)], latency)
}

// Now reads the board's clock.
func Now() int64 { return clock.Now() }

func raise(maximum *atomic.Int64, value int64) {
	for old := maximum.Load(); value > old && !maximum.CompareAndSwap(old, value); {
		old = maximum.Load()
	}
}
