package jni

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
)

const quarantinedReferences = 1 << 12

// quarantine keeps deleted global and weak references out of use for a while, so
// that -Xcheck:jni can tell them from live ones.
type quarantine struct {
	mu      invariant.Mutex[invariant.NativeTable]
	order   []model.Handle
	members map[model.Handle]*model.HandlePool
}

func (q *quarantine) add(pool *model.HandlePool, h model.Handle) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.members == nil {
		q.members = map[model.Handle]*model.HandlePool{}
	}
	h.Set(model.Null)
	q.order, q.members[h] = append(q.order, h), pool
	if oldest := q.order[0]; len(q.order) > quarantinedReferences {
		q.members[oldest].Delete(oldest)
		delete(q.members, oldest)
		q.order = q.order[1:]
	}
}

func (q *quarantine) holds(h model.Handle) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.members[h] != nil
}
