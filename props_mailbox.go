package troupe

import "github.com/asynkron/protoactor-go/actor"

// answeringMailbox answers the requests that it still holds when its actor stops.
// protoactor would drop them without a word.
type answeringMailbox struct{ actor.Mailbox }

func (m answeringMailbox) RegisterHandlers(invoker actor.MessageInvoker, dispatcher actor.Dispatcher) {
	m.Mailbox.RegisterHandlers(answeringInvoker{invoker, m.Mailbox}, dispatcher)
}

type answeringInvoker struct {
	actor.MessageInvoker
	mailbox actor.Mailbox
}

// stoppedActor returns nil while the actor lives.
func (i answeringInvoker) stoppedActor() *vmActor {
	if ctx, ok := i.MessageInvoker.(actor.Context); ok {
		if a, ok := ctx.Actor().(*vmActor); ok && a.stopped {
			return a
		}
	}
	return nil
}

func (i answeringInvoker) InvokeSystemMessage(message any) {
	if i.MessageInvoker.InvokeSystemMessage(message); i.stoppedActor() != nil {
		i.mailbox.PostSystemMessage(&actor.ResumeMailbox{}) // a failure has suspended it
	}
}

func (i answeringInvoker) InvokeUserMessage(message any) {
	if a := i.stoppedActor(); a != nil {
		a.reply(actor.UnwrapEnvelopeSender(message), nil, ErrClosed)
	} else {
		i.MessageInvoker.InvokeUserMessage(message)
	}
}
