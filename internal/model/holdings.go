package model

// Holdings yields the objects in e's roots: the constants and call sites of its classes
// and their compiled code. The world is stopped.
func (e *Estate) Holdings(yield func(Ref) bool) {
	for _, block := range e.roots {
		for _, stored := range block {
			if stored != 0 && !yield(Widen(e.space.Base, stored)) {
				return
			}
		}
	}
}
