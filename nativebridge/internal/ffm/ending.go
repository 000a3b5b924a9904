package ffm

import "github.com/troupe-vm/troupe/thread"

// Used reports whether the program has made any stub.
func (l *Linker) Used() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.used
}

// Disarm makes every upcall stub return zero at once, since C can keep one for longer
// than its VM lives. It reports whether there are any.
func (l *Linker) Disarm() bool {
	p := &l.upcalls
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; p.disarmed < p.made; p.disarmed++ {
		p.stubs.Cache.Patch(p.addressOf(&p.all()[p.disarmed]), thunkSize, disarmThunk)
	}
	if p.made > 0 {
		l.deferred.stop()
	}
	return p.made > 0
}

// recovered hands a thread back to the C code that started it, if its VM ends under an upcall.
func (l *Linker) recovered(reason any, stack []byte) {
	if reason != thread.ErrStopped || l.bridge.OnOwnThread() { //nolint:errorlint // the panic's value is never wrapped
		l.vm.Life.Fail(reason, stack)
	}
	l.Disarm()
}
