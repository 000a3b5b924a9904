package jni

import "github.com/troupe-vm/troupe/internal/model"

// checkReference accepts null.
func (e *Env) checkReference(h model.Handle) {
	if h != 0 && e.refTypeOf(h) == invalidRef {
		e.fatal("Bad global or local ref passed to JNI")
	}
}
