package jit

import (
	"sync/atomic"
	"time"
)

// effort counts and times the compilations of both tiers.
type effort struct {
	count, time atomic.Int64
	until       time.Time // when the optimizer last finished
}

func (e *effort) add(start time.Time) {
	e.count.Add(1)
	e.time.Add(int64(time.Since(start)))
}

// addOverlapping is for the one worker of a server's client, which may have begun several tasks. It counts no time twice.
func (e *effort) addOverlapping(start time.Time) {
	if start.Before(e.until) {
		start = e.until
	}
	e.add(start)
	e.until = time.Now()
}

// Effort returns how many compilations there have been, and how long they took.
func (c *Compiler) Effort() (count int64, took time.Duration) {
	return c.effort.count.Load(), time.Duration(c.effort.time.Load())
}

// CacheUsage returns the bytes of the code cache that hold code, and its size.
func (c *Compiler) CacheUsage() (used, size int64) {
	return int64(c.cache.Used()), int64(c.cache.Region().Size)
}
