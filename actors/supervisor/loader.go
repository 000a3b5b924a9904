package supervisor

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/thread"
)

// The answers to a claim.
const (
	unanswered = iota
	granted
	circular
)

// loader lets one thread at a time define each name in each class loader. The
// thread does the work itself; finding a class that is loaded takes no message.
type loader struct {
	queues  map[className][]*claim // the first holds the name
	waiting map[*thread.Thread]className
}

func newLoader() *loader {
	return &loader{queues: map[className][]*claim{}, waiting: map[*thread.Thread]className{}}
}

func (l *loader) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *claim:
		switch queue := l.queues[m.name]; {
		case len(queue) == 0:
			l.queues[m.name] = []*claim{m}
			m.reply(granted)
		case l.waitsFor(queue[0].thread, m.thread):
			m.reply(circular)
		default:
			l.queues[m.name], l.waiting[m.thread] = append(queue, m), m.name
		}
	case statusRequest:
		m.reply <- l.status(ctx.Self())
	case publish:
		if rivals := l.queues[m.name][1:]; len(rivals) == 0 {
			delete(l.queues, m.name)
		} else {
			l.queues[m.name] = rivals
			delete(l.waiting, rivals[0].thread)
			rivals[0].reply(granted)
		}
	}
}

// waitsFor reports whether t is other, or cannot go on until other does.
func (l *loader) waitsFor(t, other *thread.Thread) bool {
	for t != other {
		name, waits := l.waiting[t]
		if !waits {
			return false
		}
		t = l.queues[name][0].thread
	}
	return true
}

func (c *claim) reply(answer uint32) {
	c.answer.Store(answer)
	c.thread.Signal()
}
