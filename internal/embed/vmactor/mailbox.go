package vmactor

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

// drainingMailbox answers the requests that it still holds when its actor stops.
// protoactor would drop them silently. It also intercepts the PoisonPill, for which
// protoactor would stop the actor while earlier requests are still running.
type drainingMailbox struct{ actor.Mailbox }

func (m drainingMailbox) RegisterHandlers(invoker actor.MessageInvoker, dispatcher actor.Dispatcher) {
	m.Mailbox.RegisterHandlers(drainingInvoker{invoker, m.Mailbox}, dispatcher)
}

type drainingInvoker struct {
	actor.MessageInvoker
	mailbox actor.Mailbox
}

// actor returns the current incarnation of the actor. The mailbox is used only by Props, so there is one.
func (i drainingInvoker) actor() *vmActor {
	return i.MessageInvoker.(actor.Context).Actor().(*vmActor)
}

func (i drainingInvoker) InvokeSystemMessage(message any) {
	i.MessageInvoker.InvokeSystemMessage(message)
	if i.actor().stopped {
		i.mailbox.PostSystemMessage(&actor.ResumeMailbox{}) // a failure has suspended it
	}
}

func (i drainingInvoker) InvokeUserMessage(message any) {
	_, isPoison := actor.UnwrapEnvelopeMessage(message).(*actor.PoisonPill)
	switch a := i.actor(); {
	case a.stopped:
		a.reply(actor.UnwrapEnvelopeSender(message), nil, api.ErrClosed)
	case isPoison:
		a.poison()
	default:
		i.MessageInvoker.InvokeUserMessage(message)
	}
}
