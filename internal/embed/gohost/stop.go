package gohost

import (
	"context"
	"time"

	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

const (
	// stopRetry is how soon a thread that has found no safe point is asked again.
	stopRetry = 20 * time.Millisecond
	// finallyTime is how long a thread has for its finally blocks, before it is stopped again.
	finallyTime = time.Second
)

// stop unwinds the thread of an abandoned job that outlasts Config.StopAfter.
func (h *Host) stop(pt *poolThread, j *job) {
	thrown := 0
	for wait := *h.config.StopAfter; ; {
		select {
		case <-j.answer:
			return
		case <-h.vm.Done():
			return
		case <-time.After(wait):
		}
		wait = stopRetry
		_ = h.RunUnbounded(context.Background(), func(t *thread.Thread) error { // without a thread now, it tries again
			if target := h.threadOf(pt, j); target != nil {
				t.Handshake(target, "stopping a call", func(target *thread.Thread) {
					switch {
					case pt.call != &j.call: // it has not begun, or has ended
					case target.Stop.Thrown > thrown:
						thrown, wait = target.Stop.Thrown, finallyTime
					default:
						interp.SeekStop(target)
					}
				})
			}
			return nil
		})
	}
}

// threadOf returns the thread that runs a job, or nil if that has finished.
func (h *Host) threadOf(pt *poolThread, j *job) *thread.Thread {
	h.mu.Lock()
	defer h.mu.Unlock()
	if j.finished {
		return nil
	}
	return pt.t
}
