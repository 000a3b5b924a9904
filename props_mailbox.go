package troupe

import "github.com/asynkron/protoactor-go/actor"

// answeringMailbox answers the requests that it still holds when its actor stops.
// protoactor would drop them without a word. It also gives the actor its PoisonPill,
// for which protoactor would stop it while earlier requests are still running.
type answeringMailbox struct{ actor.Mailbox }

func (m answeringMailbox) RegisterHandlers(invoker actor.MessageInvoker, dispatcher actor.Dispatcher) {
	m.Mailbox.RegisterHandlers(answeringInvoker{invoker, m.Mailbox}, dispatcher)
}

type answeringInvoker struct {
	actor.MessageInvoker
	mailbox actor.Mailbox
}

// actor returns the present life of the actor. The mailbox is used only by Props, so there is one.
func (i answeringInvoker) actor() *vmActor {
	return i.MessageInvoker.(actor.Context).Actor().(*vmActor)
}

func (i answeringInvoker) InvokeSystemMessage(message any) {
	i.MessageInvoker.InvokeSystemMessage(message)
	if i.actor().stopped {
		i.mailbox.PostSystemMessage(&actor.ResumeMailbox{}) // a failure has suspended it
	}
}

func (i answeringInvoker) InvokeUserMessage(message any) {
	_, isPoison := actor.UnwrapEnvelopeMessage(message).(*actor.PoisonPill)
	switch a := i.actor(); {
	case a.stopped:
		a.reply(actor.UnwrapEnvelopeSender(message), nil, ErrClosed)
	case isPoison:
		a.poison()
	default:
		i.MessageInvoker.InvokeUserMessage(message)
	}
}
