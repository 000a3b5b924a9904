package thread

import "github.com/troupe-vm/troupe/internal/model"

// RunsScheduler reports whether t is in the JDK's code that parks, wakes and schedules
// virtual threads, where an exception would lose one.
func (t *Thread) RunsScheduler() bool {
	if t.Group.virtuals.fields.Load() == nil {
		return false
	}
	if carrier := t.Carrier(); carrier != model.Null && !t.CarriesVirtual() && t.Space.ClassOf(carrier).Name() == "jdk/internal/misc/CarrierThread" {
		return true
	}
	for f := t.Top(); f.Body != nil && !t.IsCarriers(f); f = t.Caller(f) {
		if isScheduler(f.Method()) {
			return true
		}
	}
	return false
}

func isScheduler(m *model.Method) bool {
	switch m.Class().Name() {
	case "java/lang/VirtualThread":
		switch m.Name() {
		case "runContinuation", "submitRunContinuation", "lazySubmitRunContinuation", "parkOnCarrierThread":
			return true
		}
	case "jdk/internal/vm/Continuation":
		return m.Name() == "onPinned0" // it initializes a class, which would be unusable for good
	case "java/util/concurrent/DelayScheduler":
		return m.Name() == "run"
	case "sun/nio/ch/Poller":
		return m.Name() == "pollerLoop" || m.Name() == "subPollerLoop"
	}
	return false
}

// ParksWithTimeout reports whether t's current thread is a virtual one that is yielding for a timed park.
func (t *Thread) ParksWithTimeout() bool {
	return t.virtual() != nil && t.Object().Int(t.Group.virtuals.fields.Load().state) == virtualTimedParking
}
