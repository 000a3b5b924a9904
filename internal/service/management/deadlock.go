package management

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

const exclusiveOwner = "exclusiveOwnerThread"

// ownable returns the class of the locks of java.util.concurrent that have owners, or nil if none has been used.
func (b *Beans) ownable() *model.Class {
	return b.Classes.Boot.Find("java/util/concurrent/locks/AbstractOwnableSynchronizer")
}

func (b *Beans) parkBlocker(javaThread model.Ref) model.Ref {
	return b.Space.Known.Thread.Field("parkBlocker").Get(javaThread).Ref()
}

// ownerOfSynchronizer returns null if blocker is free, or is no such lock.
func (b *Beans) ownerOfSynchronizer(blocker model.Ref) model.Ref {
	if ownable := b.ownable(); ownable != nil && ownable.IsInstance(blocker) {
		return ownable.Field(exclusiveOwner).Get(blocker).Ref()
	}
	return model.Null
}

// deadlocks returns each cycle of platform threads, in which one waits for the next. The world is stopped.
func (b *Beans) deadlocks(withSynchronizers bool) (cycles [][]*thread.Thread) {
	invariant.WorldStopped()
	contention := b.Threads.Contention()
	blocker := func(t *thread.Thread) (owner *thread.Thread) {
		switch status := b.statusOf(t); {
		case status == thread.Blocked:
			owner = contention[t].Owner
		case withSynchronizers && (status == thread.Parked || status == thread.TimedParked):
			if object := b.ownerOfSynchronizer(b.parkBlocker(t.Carrier())); object != model.Null {
				owner = b.Threads.Of(object)
			}
		}
		if owner == nil || owner == t || owner.Carrier() == model.Null || b.Threads.Live.Find(owner.JavaID()) != owner {
			return nil
		}
		return owner
	}
	reachedFrom := map[*thread.Thread]*thread.Thread{}
	for _, start := range b.Threads.Live.Threads() {
		if reachedFrom[start] != nil {
			continue
		}
		t := start
		for ; t != nil && reachedFrom[t] == nil; t = blocker(t) {
			reachedFrom[t] = start
		}
		if t != nil && reachedFrom[t] == start {
			cycle := []*thread.Thread{t}
			for next := blocker(t); next != t; next = blocker(next) {
				cycle = append(cycle, next)
			}
			cycles = append(cycles, cycle)
		}
	}
	return cycles
}
