package api

import (
	"sync"
	"sync/atomic"
)

// Scope owns the handles, streams and callbacks that one troupe.VM.Do has made. A handle refers
// to its scope, and not the reverse, so Go can still collect one that is dropped earlier.
type Scope struct {
	Outer *Scope

	ended atomic.Bool // written under mu
	mu    sync.Mutex
	peers map[int32]bool // the IDs of the Go values behind its streams and callbacks
}

// AddHandle gives s a handle that the host has not yet seen. If Go implements the object, peer is not 0.
func (s *Scope) AddHandle(h *Handle, peer int32) {
	h.peer = peer
	h.scope.Store(s)
}

// AddPeer reports false if the scope has ended, as it may have for a call that was abandoned.
func (s *Scope) AddPeer(id int32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.peers == nil {
		s.peers = map[int32]bool{}
	}
	s.peers[id] = true
	return !s.ended.Load()
}

// End releases the handles, and returns the peers that are to be released.
func (s *Scope) End() (peers map[int32]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended.Store(true)
	peers, s.peers = s.peers, nil
	return peers
}

// Ended reports whether End has been called.
func (s *Scope) Ended() bool { return s.ended.Load() }

// Keep implements troupe.Object.Keep.
func (h *Handle) Keep() {
	for s := h.scope.Load(); s != nil && s.keep(h); {
		s = s.Outer // which may have made the peer
	}
}

func (s *Scope) keep(h *Handle) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended.Load() {
		return false
	}
	h.scope.Store(nil)
	delete(s.peers, h.peer)
	return true
}
