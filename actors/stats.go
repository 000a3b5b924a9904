package actors

import "time"

// Stats are a VM's current statistics. Sizes are in bytes.
type Stats struct {
	// Heap is all of Java's objects, as Runtime's freeMemory, totalMemory and maxMemory count them.
	Heap                Memory
	Eden, Survivor, Old Memory
	// Metadata is what generated code reads of classes. The rest of a class is in Go's heap.
	Metadata Memory
	Code     Memory

	Young, Full Effort // collections, and their pauses
	// Cycles collect old objects while the program runs, so their time is no pause. CyclePauses
	// are the young collections that also advance a cycle; Young leaves those out.
	Cycles, CyclePauses Effort
	Compilations        Effort

	ClassesLoaded, ClassesUnloaded int64 // since the VM started

	// These count platform threads.
	Threads, DaemonThreads, PeakThreads, StartedThreads int64

	// AbandonedCalls have been cancelled, and are still running.
	AbandonedCalls int64
	// DroppedEvents found a subscriber's channel full. It counts since the VM started.
	DroppedEvents int64
}

// Memory describes one pool.
type Memory struct {
	Used, Committed int64
	Max             int64 // 0 if it has no limit of its own
}

// Effort is how often something has been done, and how long that took in all.
type Effort struct {
	Count int64
	Time  time.Duration
}
