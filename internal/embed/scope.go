package embed

import (
	"context"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/thread"
)

// scopeKey is the key of a context's *api.Scope.
type scopeKey struct{ b *backend }

// runScope is troupe.VM.Do. Package gohost supplies the thread.
func (b *backend) runScope(ctx context.Context, body func(context.Context) error) error {
	s := new(api.Scope)
	s.Outer, _ = ctx.Value(scopeKey{b}).(*api.Scope)
	b.scopes.Add(1)
	defer func() {
		for id := range s.End() {
			b.peers.release(id)
		}
		b.scopes.Add(-1)
	}()
	result, refusal := b.host.RunScope(context.WithValue(ctx, scopeKey{b}, s), body)
	if refusal != nil {
		return b.publicError(refusal)
	}
	return result
}

// scopeOf returns the innermost scope that t's call is part of, and that has not ended, or nil.
func (b *backend) scopeOf(t *thread.Thread) *api.Scope {
	if b.scopes.Load() == 0 || t.HostContext == nil {
		return nil
	}
	s, _ := t.HostContext.Value(scopeKey{b}).(*api.Scope)
	for s != nil && s.Ended() {
		s = s.Outer
	}
	return s
}
