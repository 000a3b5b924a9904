package nativebridge

import "github.com/troupe-vm/troupe/thread"

// BeginEarlyStartPhase tells the agents that have asked for it that JNI works.
func (b *Bridge) BeginEarlyStartPhase(t *thread.Thread) error { return b.agents.StartEarly(t) }
