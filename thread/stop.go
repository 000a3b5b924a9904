package thread

// Stop is the state of a request to unwind a thread. Package interp carries it out.
type Stop struct {
	// Steps is how many more instructions the thread may interpret in search of a safe point.
	Steps int
	// Thrown counts the times that it has found one.
	Thrown int
}

// stopping is a bit of Thread.attention, apart from a debugger's Attention.
const stopping = 1 << 31

// SeekStop has t, which is at rest, look for a point at which to be unwound. It ends a sleep, a wait or a park as an interrupt does.
func (t *Thread) SeekStop(steps int) {
	t.Stop.Steps = steps
	t.attention.Or(stopping)
	t.RaisePoll()
	known := &t.Space.Known
	// A thread that is not waiting keeps a clear flag, which would close the next channel that it uses.
	if status := Status(t.Carrier().Ref(known.ThreadHolder).Int(known.HolderStatus)); status != Runnable && status != Blocked {
		*t.Carrier().At(known.ThreadInterrupted).U8() = 1
		t.Interrupt()
	}
}

// IsStopping reports whether SeekStop is in force.
func (t *Thread) IsStopping() bool { return t.attention.Load()&stopping != 0 }

// PauseStop lets t run compiled code until the next SeekStop.
func (t *Thread) PauseStop() { t.attention.And(^uint32(stopping)) }

// EndStop forgets that t was to be unwound.
func (t *Thread) EndStop() {
	t.Stop = Stop{}
	t.PauseStop()
}
