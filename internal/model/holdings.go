package model

// Holdings yields the objects in e's roots: the constants and call sites of its classes.
// The world is stopped.
func (e *LoaderData) Holdings(yield func(Ref) bool) {
	for _, block := range e.roots.blocks {
		for _, stored := range block {
			if stored != 0 && !yield(Widen(e.space.Base, stored)) {
				return
			}
		}
	}
}
